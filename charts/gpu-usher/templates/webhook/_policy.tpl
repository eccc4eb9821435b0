{{/*
The namespaces that share a failure policy, since an entry of the webhook has only one. `auto` divides
them as the service finds their mode: by their label, then the setting.
*/}}
{{- define "usher.namespaceGroups" -}}
{{- if ne .Values.webhook.failurePolicy "auto" -}}
- {prefix: "", policy: {{ .Values.webhook.failurePolicy }}}
{{- else -}}
{{- $enforce := include "usher.everyCase" "enforce" -}}
- prefix: ""
  policy: {{ ternary "Fail" "Ignore" (eq .Values.config.mode "enforce") }}
  label: [{key: gpu-usher.io/mode, operator: DoesNotExist}]
- prefix: enforced-namespace.
  policy: Fail
  label: [{key: gpu-usher.io/mode, operator: In, values: {{ $enforce }}}]
- prefix: unenforced-namespace.
  policy: Ignore
  label: [{key: gpu-usher.io/mode, operator: Exists}, {key: gpu-usher.io/mode, operator: NotIn, values: {{ $enforce }}}]
{{- end -}}
{{- end -}}

{{/*
The pods that share a failure policy, each with the CEL that takes them. Under `auto` a pod's annotation
overrules its namespace. A pod names its DRA claims but not their classes, so one with no GPU limit fails open.

The API server converts every new pod for each entry that selects its namespace, twice if it is mutated.
So no namespace has more than two: one for each policy.
*/}}
{{- define "usher.podGroups" -}}
{{- $limit := include "usher.asksForGpus" (list . "object.spec") | replace "\n" " " -}}
{{- $claims := include "usher.deviceClasses" . | fromJsonArray -}}
{{- range $namespaces := include "usher.namespaceGroups" . | fromYamlArray }}
{{- $fails := eq .policy "Fail" }}
{{- $other := ternary "Ignore" "Fail" $fails }}
{{- $takes := dict .policy (list $limit) $other list }}
{{- if eq $.Values.webhook.failurePolicy "auto" }}
{{- $overrules := include "usher.annotatedAs" (ternary "warn|audit" "enforce" $fails) }}
{{- $takes = dict .policy (list (printf "%s && !%s" $limit $overrules)) $other (list (printf "%s && %s" $limit $overrules)) }}
{{- end }}
{{- if $claims }}
{{- $_ := set $takes "Ignore" (append $takes.Ignore (printf "has(object.spec.resourceClaims) && !%s" $limit)) }}
{{- end }}
{{- range $policy := list .policy $other }}
{{- with get $takes $policy }}
- prefix: {{ print $namespaces.prefix (ternary "" (ternary "unenforced-pod." "enforced-pod." $fails) (ne $policy $other)) | quote }}
  policy: {{ $policy }}
  label: {{ toJson $namespaces.label }}
  conditions:
    - {name: asks-for-a-gpu-under-this-policy, expression: {{ join " || " . | quote }}}
    - {name: not-a-mirror-pod, expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/*
CEL: whether the pod's annotation is one of these modes, whatever its case and the space around it.
The API server takes quadratic time over a loop, so among very many keys only the exact one is tried.
*/}}
{{- define "usher.annotatedAs" -}}
[object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn(['gpu-usher.io/mode']) : all).exists(key, key.lowerAscii() == 'gpu-usher.io/mode' && key in all && all[key].matches(r'(?i)^[\s\pZ]*({{ . }})[\s\pZ]*$')))
{{- end -}}

{{/* A word in every mix of upper and lower case: a selector compares exactly, and CEL cannot see the namespace. */}}
{{- define "usher.everyCase" -}}
{{- $words := list "" -}}
{{- range $letter := splitList "" . -}}
  {{- $longer := list -}}
  {{- range $words }}{{ $longer = concat $longer (list (print . $letter) (print . (upper $letter))) }}{{ end -}}
  {{- $words = $longer -}}
{{- end -}}
{{- toJson $words -}}
{{- end -}}
