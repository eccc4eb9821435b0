{{- /* The Secrets are empty, so that every render is the same. The replicas fill them. */}}
{{- range include "usher.generatedSecrets" . | fromJsonArray }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "usher.metadata" (list $ (trimPrefix (include "usher.name" $) .)) | nindent 2 }}
{{- $stored := lookup "v1" "Secret" $.Release.Namespace . }}
{{- /*
Chart 0.1.0 gave its Secrets this type. A Secret's type is immutable, and this one requires data, so an
upgrade repeats both.
*/}}
{{- if eq ($stored.type | default "") "kubernetes.io/tls" }}
type: kubernetes.io/tls
data: {{- toYaml $stored.data | nindent 2 }}
{{- end }}
{{- end }}
