{{/*
The start of a policy that applies while the release has started, after its binding: (list $ "-suffix").
An error of the policy itself admits the request, since some errors would hit pods without GPUs too.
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
Policy variables, of which `failsClosed` tells whether the object has to wait for a replica. Under
`auto` they find the mode as the service does: the annotation, the namespace's label, then the setting.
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
