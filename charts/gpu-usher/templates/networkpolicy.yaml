{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "usher.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "usher.selector" (list . "service") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: {{ .Values.ports.webhook }}
        {{- if eq .Values.scheduler.mode "external" }}
        - port: {{ .Values.ports.extender }}
        {{- end }}
      {{- with .Values.networkPolicy.controlPlaneFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if eq .Values.scheduler.mode "bundled" }}
    - ports:
        - port: {{ .Values.ports.extender }}
      from:
        - podSelector:
            matchLabels: {{- include "usher.selector" (list . "scheduler") | nindent 14 }}
    {{- end }}
    - ports:
        - port: {{ .Values.ports.ops }}
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
