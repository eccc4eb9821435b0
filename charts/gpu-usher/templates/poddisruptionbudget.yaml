{{- with .Values.disruptionBudget }}
{{- if .enabled }}
{{- $hasMin := not (kindIs "invalid" .minAvailable) }}
{{- $hasMax := not (kindIs "invalid" .maxUnavailable) }}
{{- if and $hasMin $hasMax }}{{ fail "set disruptionBudget.minAvailable or disruptionBudget.maxUnavailable, not both" }}{{ end }}
{{- $budget := . }}
{{- $suffixes := dict "service" "" }}
{{- if eq $.Values.scheduler.mode "bundled" }}{{ $_ := set $suffixes "scheduler" "-scheduler" }}{{ end }}
{{- range $component, $suffix := $suffixes }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "usher.metadata" (list $ $suffix) | nindent 2 }}
spec:
  {{- if $hasMin }}
  minAvailable: {{ $budget.minAvailable }}
  {{- else }}
  maxUnavailable: {{ ternary $budget.maxUnavailable 1 $hasMax }}
  {{- end }}
  unhealthyPodEvictionPolicy: {{ $budget.unhealthyPodEvictionPolicy }}
  selector:
    matchLabels: {{- include "usher.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
