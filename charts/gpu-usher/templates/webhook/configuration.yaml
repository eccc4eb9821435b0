{{- $name := include "usher.name" . }}
{{- $dra := .Values.config.deviceClasses }}
{{- $timeout := .Values.webhook.timeoutSeconds }}
{{- $namespaces := include "usher.namespaceSelector" . }}
{{- $entries := list "pods" "ephemeral-containers" "workloads" "started" }}
{{- if $dra }}{{ $entries = concat $entries (list "other-devices.pods" "claims") }}{{ end }}
{{- $caBundle := include "usher.caBundle" (list . $entries) }}
{{- $client := dict "service" (dict "namespace" .Release.Namespace "name" $name "port" .Values.webhook.servicePort "path" "/mutate") }}
{{- with $caBundle }}{{ $_ := set $client "caBundle" . }}{{ end }}
{{- $common := dict "admissionReviewVersions" (list "v1") "sideEffects" "None" "failurePolicy" "Ignore" "clientConfig" $client | toYaml -}}
# Every entry fails open. Under webhook.failurePolicy, a ValidatingAdmissionPolicy then refuses the
# GPU pods that no replica has answered for.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "usher.clusterMetadata" (list . "") | nindent 2 }}
  {{- if eq .Values.tls.source "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- else if not $caBundle }}
  annotations:
    gpu-usher.io/ca-bundle: left-to-the-replicas
  {{- end }}
webhooks:
  # New GPU pods get their runtime class, tolerations, node affinity and scheduler.
  - name: pods.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {{ $namespaces }}
    objectSelector: {{ include "usher.podSelector" . }}
    matchConditions:
      - name: asks-for-a-gpu
        expression: |-
          {{- include "usher.podAsksForGpus" . | nindent 10 }}
          {{- if $dra }} ||{{ include "usher.claimIsNamedLikeAGpu" . | nindent 10 }}{{ end }}
      {{- include "usher.notAMirrorPod" . | nindent 6 }}
    # A second call hides the GPUs from the sidecars that later webhooks inject.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ $timeout }}
    {{- $common | nindent 4 }}
  {{- if $dra }}

  # Any other DRA claim may still ask for a GPU, which only the service can tell. Most ask for a NIC
  # or the like, so the timeout is short: a frozen replica delays these pods by no more than that.
  - name: other-devices.pods.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {{ $namespaces }}
    objectSelector: {{ include "usher.withoutOurClassSelector" . }}
    matchConditions:
      - name: has-only-other-claims
        expression: |-
          has(object.spec.resourceClaims) &&
          !{{ include "usher.claimIsNamedLikeAGpu" . | indent 10 | trim }} &&
          !{{ include "usher.podAsksForGpus" . | indent 10 | trim }}
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ div $timeout 5 | max 1 }}
    {{- $common | nindent 4 }}

  # A generated GPU claim gets a selector for the devices that its pod can use.
  - name: claims.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], scope: Namespaced}
    namespaceSelector: {{ $namespaces }}
    matchConditions: {{- include "usher.generatedGpuClaim" . | nindent 6 }}
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ $timeout }}
    {{- $common | nindent 4 }}
  {{- end }}

  # Under the runtime class that Usher adds, a container of `kubectl debug` would see every GPU.
  - name: ephemeral-containers.gpu-usher.io
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {{ $namespaces }}
    objectSelector: {{ include "usher.ourClassSelector" . }}
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ $timeout }}
    {{- $common | nindent 4 }}

  # A GPU workload gets warnings, and one that Kueue admits by its templates also gets its affinity.
  # No workload is ever refused.
  {{- $custom := "!(request.kind.group in ['apps', 'batch'])" }}
  {{- $template := "(has(%[1]s.spec.jobTemplate) ? %[1]s.spec.jobTemplate.spec : %[1]s.spec).template" }}
  - name: workloads.gpu-usher.io
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], scope: Namespaced}
      # These custom kinds are sent only with Kueue's label. A rule for an API that the cluster lacks matches nothing.
      - {operations: [CREATE, UPDATE], apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], resources: [jobsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [leaderworkerset.x-k8s.io], apiVersions: [v1], resources: [leaderworkersets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [ray.io], apiVersions: [v1], resources: [rayclusters, rayjobs], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [kubeflow.org], apiVersions: [v1, v2beta1], resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], scope: Namespaced}
    namespaceSelector: {{ $namespaces }}
    matchConditions:
      - name: asks-for-a-gpu
        expression: |-
          {{ $custom }} ?
          'kueue.x-k8s.io/queue-name' in object.metadata.?labels.orValue({}) :
          [{{ printf $template "object" }}.spec].exists(pod,
            {{- if $dra }}
            has(pod.resourceClaims) ||
            {{- end }}
            {{- include "usher.asksForGpus" (list . "pod" "limits") | nindent 12 }} ||
            {{- include "usher.asksForGpus" (list . "pod" "requests") | nindent 12 }})
      - name: has-a-new-template
        expression: |-
          oldObject == null ||
          ({{ $custom }} ? object.spec != oldObject.spec :
            {{ printf $template "object" }} !=
            {{ printf $template "oldObject" }})
      {{- with .Values.webhook.objectSelector }}
      {{- $selected := printf "[set.?metadata.?labels.orValue({})].all(labels, %s)" (include "usher.selects" .) }}
      - name: its-pods-are-selected
        expression: |-
          {{ $custom }} ?
          object.spec.?replicatedJobs.orValue([]).all(job, [job.template.spec.template].all(set, {{ $selected }})) &&
          [object.spec.?leaderWorkerTemplate.?workerTemplate].all(it, !it.hasValue() || [it.value()].all(set, {{ $selected }})) &&
          object.spec.?rayClusterSpec.orValue(object.spec).?workerGroupSpecs.orValue([]).all(group, [group.template].all(set, {{ $selected }})) &&
          object.spec.all(key, !key.endsWith('ReplicaSpecs') || object.spec[key].all(role, [object.spec[key][role].template].all(set, {{ $selected }}))) :
          [{{ printf $template "object" }}.?metadata.?labels.orValue({})].all(labels,
            {{ include "usher.selects" . }})
      {{- end }}
    # Kueue may add its default queue's label after the first call.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ min 3 $timeout }}
    {{- $common | nindent 4 }}

  # A replica patches the ServiceAccount {{ $name }}-started, and the webhook answers
  # with a label. The label so proves that the API server has reached a ready replica.
  - name: started.gpu-usher.io
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], scope: Namespaced}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}}
    objectSelector: {matchLabels: {app.kubernetes.io/component: started}}
    matchConditions:
      - name: from-a-replica
        expression: request.userInfo.username == '{{ include "usher.username" (list . "") }}'
    timeoutSeconds: {{ $timeout }}
    {{- $common | nindent 4 }}
