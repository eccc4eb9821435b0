{{- if ne .Values.scheduler.mode "none" }}
apiVersion: v1
kind: Service
metadata: {{- include "usher.metadata" (list . "-extender") | nindent 2 }}
spec:
  {{- with and (eq .Values.scheduler.mode "external") .Values.scheduler.external.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  # One replica has to see all of a scheduler's calls to know which pods are in flight.
  sessionAffinity: ClientIP
  selector: {{- include "usher.selector" (list . "service") | nindent 4 }}
  ports:
    - {name: extender, port: {{ .Values.ports.extender }}, targetPort: extender}
{{- end }}
