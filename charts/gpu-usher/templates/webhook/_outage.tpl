{{/*
The binding and the first part of a policy that refuses objects which the webhook missed during an outage:
(list $ "-suffix"). The policy applies only once the release has started. An error in the policy itself
admits the request, since some errors would hit pods without GPUs too.
*/}}
{{- define "usher.outagePolicy" -}}
{{- $ := first . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "usher.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "usher.name" $ }}{{ last . }}
  validationActions: [Deny]
  paramRef:
    namespace: {{ quote $.Release.Namespace }}
    selector: {matchLabels: {status.gpu-usher.io/started: "true"}}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" . | nindent 2 }}
spec:
  paramKind: {apiVersion: v1, kind: ServiceAccount}
  failurePolicy: Ignore
{{- end -}}

{{/*
Policy variables, of which `failsClosed` says whether the object is refused while no replica answers. With
webhook.failurePolicy=auto they find the mode as the service does: from the annotation, then the namespace's
label, then the setting.
*/}}
{{- define "usher.failsClosed" -}}
- name: annotations
  expression: object.metadata.?annotations.orValue({})
{{- if eq .Values.webhook.failurePolicy "Fail" }}
- name: failsClosed
  expression: "true"
{{- else }}
# A loop over a map takes quadratic time, so among very many keys only the exact spelling is tried.
- name: annotatedModes
  expression: |-
    (size(variables.annotations) > 200 ? dyn(['gpu-usher.io/mode']) : dyn(variables.annotations))
      .filter(key, key.lowerAscii() == 'gpu-usher.io/mode' && key in variables.annotations)
      .map(key, variables.annotations[key].trim().lowerAscii())
      .filter(mode, mode in ['enforce', 'warn', 'audit'])
- name: namespaceMode
  expression: namespaceObject.metadata.?labels[?'gpu-usher.io/mode'].orValue('{{ .Values.config.mode }}').lowerAscii()
- name: failsClosed
  expression: variables.annotatedModes[?0].orValue(variables.namespaceMode) == 'enforce'
{{- end }}
{{- end -}}

{{/* The reason and message of a refusal: (list $ "what is refused" "one more way in"). */}}
{{- define "usher.outageMessage" -}}
{{- $ := first . -}}
reason: Forbidden
message: >-
  GPU Usher did not answer, so this {{ index . 1 }} is refused. Try again once a replica is ready:
  kubectl -n {{ $.Release.Namespace }} get pods.
  {{- if eq $.Values.webhook.failurePolicy "auto" }}
  To get in unchecked, {{ last . }}label its namespace gpu-usher.io/mode=warn.
  {{- end }}
  An administrator can take GPU Usher out of the path with: usher reschedule --switch-off
{{- end -}}
