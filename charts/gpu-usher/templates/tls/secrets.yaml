{{- /* The Secrets are empty, so that every render is the same. The replicas fill them. */}}
{{- range include "usher.generatedSecrets" . | fromJsonArray }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "usher.metadata" (list $ (trimPrefix (include "usher.name" $) .)) | nindent 2 }}
{{- $stored := lookup "v1" "Secret" $.Release.Namespace . }}
{{- /* Chart 0.1.0 made its Secrets of this type, which can neither change nor be empty. */}}
{{- if eq ($stored.type | default "") "kubernetes.io/tls" }}
type: kubernetes.io/tls
data: {{- toYaml $stored.data | nindent 2 }}
{{- end }}
{{- end }}
