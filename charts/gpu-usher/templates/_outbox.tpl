{{/*
Converts a quantity to MiB. The suffix m is needed because the API server may write 1.1Gi in thousandths of
a byte.
*/}}
{{- define "usher.mebibytes" -}}
{{- $units := dict "m" 1e-3 "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- divf (mulf (regexFind "^[0-9.]+" .) (get $units (regexFind "[A-Za-z]*$" .))) 1048576 | int64 -}}
{{- end -}}

{{/*
The outbox's size limit: a quarter of the volume, which also holds SQLite's indexes and journal, but at
least the service's default of 256 MiB.
*/}}
{{- define "usher.outboxMiB" -}}
{{- div (include "usher.mebibytes" .Values.kafka.outbox.size) 4 | max 256 | min 1048576 -}}
{{- end -}}

{{/*
The size in the volume claim template. That template is immutable, so an existing StatefulSet keeps its
size, and each replica enlarges its own claim instead.
*/}}
{{- define "usher.claimTemplateSize" -}}
{{- $wanted := .Values.kafka.outbox.size -}}
{{- $name := include "usher.name" . -}}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name -}}
  {{- $size := (first .spec.volumeClaimTemplates).spec.resources.requests.storage -}}
  {{- $claim := lookup "v1" "PersistentVolumeClaim" $.Release.Namespace (printf "data-%s-0" $name) -}}
  {{- $class := dig "spec" "storageClassName" "" $claim -}}
  {{- if and $class (lt (include "usher.mebibytes" $claim.spec.resources.requests.storage | int64) (include "usher.mebibytes" $wanted | int64)) -}}
    {{- if not (lookup "storage.k8s.io/v1" "StorageClass" "" $class).allowVolumeExpansion -}}
      {{- fail (printf "kafka.outbox.size: the StorageClass %s does not allow volume expansion, so the claims cannot grow to %s; see docs/tasks/operations.md#enlarge-the-outbox" $class $wanted) -}}
    {{- end -}}
  {{- end -}}
  {{- $size -}}
{{- else -}}
  {{- $wanted -}}
{{- end -}}
{{- end -}}
