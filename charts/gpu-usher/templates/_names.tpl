{{/*
The prefix of every object's name. It is cut to leave room for the longest suffix, and for a StatefulSet's
revision label.
*/}}
{{- define "usher.name" -}}
{{- $release := ternary .Release.Name (printf "%s-gpu-usher" .Release.Name) (contains "gpu-usher" .Release.Name) -}}
{{- .Values.fullnameOverride | default $release | trunc 47 | trimSuffix "-" -}}
{{- end -}}

{{/* Labels of one component, such as (list $ "service"). */}}
{{- define "usher.selector" -}}
app.kubernetes.io/name: gpu-usher
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "usher.labels" -}}
{{- $ := first . -}}
{{ include "usher.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Metadata of a cluster-wide object: (list $ "-suffix"). */}}
{{- define "usher.clusterMetadata" -}}
{{- $components := dict "-agent" "agent" "-scheduler" "scheduler" "-started" "started" -}}
name: {{ include "usher.name" (first .) }}{{ last . }}
labels:
  {{- include "usher.labels" (list (first .) (get $components (last .) | default "service")) | nindent 2 }}
{{- end -}}

{{/* Metadata of an object in the release's namespace. Labels come last, so more may follow. */}}
{{- define "usher.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "usher.clusterMetadata" . }}
{{- end -}}

{{- define "usher.image" -}}
{{- with .Values.image -}}
{{- $repository := required "image.repository is required: no image is published, and docs/getting-started/install.md shows how to build one" .repository -}}
{{- if .digest }}{{ $repository }}@{{ .digest }}{{ else }}{{ $repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "usher.priorityClass" -}}
{{- .Values.priorityClassName | default (include "usher.name" .) -}}
{{- end -}}

{{- define "usher.agentNamespace" -}}
{{- .Values.agent.namespace | default .Release.Namespace -}}
{{- end -}}

{{/* A ServiceAccount of the release's namespace as the subject of a binding: (list $ "-suffix"). */}}
{{- define "usher.subject" -}}
- kind: ServiceAccount
  name: {{ include "usher.name" (first .) }}{{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end -}}

{{/* The user name of such a ServiceAccount, as an admission policy sees it: (list $ "-suffix"). */}}
{{- define "usher.username" -}}
system:serviceaccount:{{ (first .).Release.Namespace }}:{{ include "usher.name" (first .) }}{{ last . }}
{{- end -}}

{{/* Puts the ValidatingAdmissionPolicy of the same name into force: (list $ "-suffix"). */}}
{{- define "usher.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "usher.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "usher.name" (first .) }}{{ last . }}
  validationActions: [Deny]
{{- end -}}

{{- define "usher.agentSubject" -}}
- kind: ServiceAccount
  name: {{ include "usher.name" . }}-agent
  namespace: {{ include "usher.agentNamespace" . | quote }}
{{- end -}}
