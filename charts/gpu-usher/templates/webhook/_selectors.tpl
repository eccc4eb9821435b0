{{/* The user's label selector, ANDed with expressions of ours: (list selector expressions). */}}
{{- define "usher.narrowed" -}}
{{- $selector := deepCopy (first . | default dict) -}}
{{- with concat (last .) ($selector.matchExpressions | default list) }}{{ $_ := set $selector "matchExpressions" . }}{{ end -}}
{{- toJson $selector -}}
{{- end -}}

{{/* The namespaces whose objects are sent to the webhook. */}}
{{- define "usher.namespaceSelector" -}}
{{- $excluded := concat (list "kube-system" .Release.Namespace) .Values.webhook.excludedNamespaces | uniq -}}
{{- $exclusion := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $excluded -}}
{{- include "usher.narrowed" (list .Values.webhook.namespaceSelector (list $exclusion)) -}}
{{- end -}}

{{/* The pods that are sent to the webhook. */}}
{{- define "usher.podSelector" -}}
{{- include "usher.narrowed" (list .Values.webhook.objectSelector list) -}}
{{- end -}}

{{/*
Leaves out the pods whose runtime class Usher added, since the webhook has answered for them.
A selector costs the API server far less than CEL.
*/}}
{{- define "usher.withoutOurClassSelector" -}}
{{- $unlabelled := dict "key" "status.gpu-usher.io/runtime-class" "operator" "DoesNotExist" -}}
{{- include "usher.narrowed" (list .Values.webhook.objectSelector (list $unlabelled)) -}}
{{- end -}}

{{/* Selects those of the webhook's pods whose runtime class Usher added. */}}
{{- define "usher.ourClassSelector" -}}
{{- $added := dict "key" "status.gpu-usher.io/runtime-class" "operator" "Exists" -}}
{{- include "usher.narrowed" (list .Values.webhook.objectSelector (list $added)) -}}
{{- end -}}
