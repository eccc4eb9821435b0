{{/* As JSON. After --reuse-values from an earlier chart, the value is absent. */}}
{{- define "usher.deviceClasses" -}}
{{ dig "deviceClasses" (list "gpu.nvidia.com" "mig.nvidia.com") .Values.config | toJson }}
{{- end -}}

{{/* The webhook's entries for generated claims. A claim does not name its pod's mode, so it fails by its namespace's. */}}
{{- define "usher.claimEntries" -}}
{{- $classes := include "usher.deviceClasses" . -}}
{{- if fromJsonArray $classes }}
{{- range include "usher.namespaceGroups" . | fromYamlArray }}
- name: {{ .prefix }}claims.gpu-usher.io
  policy: {{ .policy }}
  label: {{ toJson .label }}
  request: {operation: CREATE, group: resource.k8s.io, resource: resourceclaims}
  conditions:
    - name: is-generated-for-a-pod
      expression: "object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()"
    - name: asks-for-a-gpu
      expression: >-
        object.spec.?devices.?requests.orValue([]).exists(request,
        (has(request.exactly) ? [request.exactly] : request.?firstAvailable.orValue([])).exists(way,
        way.?deviceClassName.orValue('') in {{ $classes }} && !way.?adminAccess.orValue(false)))
{{- end }}
{{- end }}
{{- end -}}
