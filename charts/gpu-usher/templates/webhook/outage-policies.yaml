{{- if ne .Values.webhook.failurePolicy "Ignore" -}}
# Refuses a new GPU pod that the webhook has not answered for.
{{ include "usher.outagePolicy" (list . "-pods") }}
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
    namespaceSelector: {{ include "usher.namespaceSelector" . }}
    objectSelector: {{ include "usher.withoutOurClassSelector" . }}
  matchConditions:
    - name: asks-for-a-gpu
      expression: |-
        {{- include "usher.podAsksForGpus" . | nindent 8 }}
    {{- include "usher.notAMirrorPod" . | nindent 4 }}
  variables:
    {{- include "usher.failsClosed" . | nindent 4 }}
    - name: answered
      expression: |-
        'status.gpu-usher.io/needs' in variables.annotations ||
        object.metadata.?labels[?'status.gpu-usher.io/needs-omitted'].hasValue() ||
        object.metadata.?labels[?'status.gpu-usher.io/reviewed'].hasValue()
    # The API server never sends Usher a pod that gets its GPU only from a later webhook, so refusing
    # such a pod would last for ever. managedFields lists what the pod's creator wrote.
    - name: gpuCameFromAnotherWebhook
      expression: |-
        has(dyn(object).metadata.managedFields) &&
        !dyn(object).metadata.managedFields.exists(manager,
          ['f:containers', 'f:initContainers'].exists(list,
            manager.?fieldsV1[?'f:spec'][?list].orValue({}).exists(container,
              ['f:limits', 'f:requests'].exists(amounts,
                manager.fieldsV1['f:spec'][list][container][?'f:resources'][?amounts].orValue({}).exists(name,
                  name.matches(r'^f:{{ include "usher.gpuNames" . }}$'))))))
  validations:
    - expression: variables.answered || !variables.failsClosed || variables.gpuCameFromAnotherWebhook
      {{- include "usher.outageMessage" (list . "GPU pod" "annotate the pod or ") | nindent 6 }}
{{- if dig "hideGpusFromSidecars" true .Values.config }}
---
# Refuses a container of `kubectl debug` from which the webhook has not hidden the node's GPUs.
{{ include "usher.outagePolicy" (list . "-debug") }}
  matchConstraints:
    resourceRules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers]}
    namespaceSelector: {{ include "usher.namespaceSelector" . }}
    objectSelector: {{ include "usher.ourClassSelector" . }}
  matchConditions:
    - name: has-a-runtime-class
      expression: has(object.spec.runtimeClassName)
    - name: asks-for-a-gpu
      expression: |-
        {{- include "usher.podAsksForGpus" . | nindent 8 }}
  variables:
    {{- include "usher.failsClosed" . | nindent 4 }}
    - name: answered
      expression: |-
        object.spec.?ephemeralContainers.orValue([]).all(container,
          oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == container.name) ||
          container.?env.orValue([]).filter(variable, variable.name == 'NVIDIA_VISIBLE_DEVICES')
            .map(variable, variable.?value.orValue('')) == ['void'])
  validations:
    - expression: variables.answered || !variables.failsClosed
      {{- include "usher.outageMessage" (list . "debug container" "annotate the pod or ") | nindent 6 }}
{{- end }}
{{- if .Values.config.deviceClasses }}
---
# Refuses a generated GPU claim that the webhook has not answered for. The claim controller tries again.
{{ include "usher.outagePolicy" (list . "-claims") }}
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims]}
    namespaceSelector: {{ include "usher.namespaceSelector" . }}
  matchConditions: {{- include "usher.generatedGpuClaim" . | nindent 4 }}
  variables:
    {{- include "usher.failsClosed" . | nindent 4 }}
    - name: answered
      expression: object.metadata.?labels[?'status.gpu-usher.io/reviewed'].hasValue()
  validations:
    - expression: variables.answered || !variables.failsClosed
      {{- include "usher.outageMessage" (list . "GPU claim" "") | nindent 6 }}
{{- end }}
{{- end }}
