{{/* CEL that the webhook and the admission policies share, so that both match the same objects. */}}

{{/* A regular expression for the names of the resources that count as GPUs. */}}
{{- define "usher.gpuNames" -}}
{{- $patterns := list -}}
{{- range .Values.config.resources }}{{ $patterns = append $patterns (regexQuoteMeta . | replace "\\*" ".*") }}{{ end -}}
{{- range .Values.config.deviceClasses -}}
  {{- $patterns = append $patterns (regexQuoteMeta (print "deviceclass.resource.kubernetes.io/" .)) -}}
{{- end -}}
({{ join "|" $patterns }})
{{- end -}}

{{/*
Whether a pod spec asks for a GPU: (list $ spec "requests" or "limits"). The API server copies a pod's
limits to its requests, but not a template's. It writes every form of zero as '0'. Validation has
not run yet, so even `containers` may be null.
*/}}
{{- define "usher.asksForGpus" -}}
{{- $spec := index . 1 -}}
[{{ $spec }}.?containers.orValue(null), {{ $spec }}.?initContainers.orValue(null)].exists(containers,
  containers != null && containers.exists(container,
    container.?resources.?{{ last . }}.orValue({}).exists(name,
      name.matches(r'^{{ include "usher.gpuNames" (first .) }}$') &&
      container.resources.{{ last . }}[name] != '0')))
{{- end -}}

{{- define "usher.podAsksForGpus" -}}
{{ include "usher.asksForGpus" (list . "object.spec" "requests") }}
{{- end -}}

{{/*
Whether a pod's claim is named like a GPU. A pod does not show the device class of its claims, so their
names are the only hint.
*/}}
{{- define "usher.claimIsNamedLikeAGpu" -}}
object.spec.?resourceClaims.orValue([]).exists(claim,
  [claim.?name, claim.?resourceClaimName, claim.?resourceClaimTemplateName].exists(name,
    name.orValue('').matches('gpu|mig|nvidia|cuda')))
{{- end -}}

{{/* A match condition that skips mirror pods, which only reflect what a kubelet already runs. */}}
{{- define "usher.notAMirrorPod" -}}
- name: not-a-mirror-pod
  expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
{{- end -}}

{{/* The match conditions for a GPU claim that Kubernetes generates from a pod's template. */}}
{{- define "usher.generatedGpuClaim" -}}
- name: is-generated-for-a-pod
  expression: "object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()"
- name: asks-for-a-gpu
  expression: |-
    object.spec.?devices.?requests.orValue([]).exists(request,
      (has(request.exactly) ? [request.exactly] : request.?firstAvailable.orValue([])).exists(choice,
        choice.?deviceClassName.orValue('') in {{ toJson .Values.config.deviceClasses }} &&
        !choice.?adminAccess.orValue(false)))
{{- end -}}

{{/* A CEL expression for whether this label selector matches the CEL variable `labels`. */}}
{{- define "usher.selects" -}}
true
{{- range $key, $value := .matchLabels }} && labels[?{{ toJson $key }}] == optional.of({{ toJson $value }}){{ end -}}
{{- range .matchExpressions }} && {{ if has .operator (list "NotIn" "DoesNotExist") }}!{{ end -}}
({{ toJson .key }} in labels{{ if .values }} && labels[{{ toJson .key }}] in {{ toJson .values }}{{ end }})
{{- end -}}
{{- end -}}
