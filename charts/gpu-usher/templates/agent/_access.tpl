{{/* The value of agent.gpuAccess, with `auto` replaced by the method that suits this cluster. */}}
{{- define "usher.agentAccess" -}}
{{- $agent := .Values.agent -}}
{{- $version := .Capabilities.KubeVersion.Version -}}
{{- if ne $agent.gpuAccess "auto" -}}
  {{- $agent.gpuAccess -}}
{{- else if .Capabilities.APIVersions.Has "nvidia.com/v1/ClusterPolicy" -}}
  {{- $policies := (lookup "nvidia.com/v1" "ClusterPolicy" "" "").items | default list -}}
  {{- first $policies | default dict | dig "spec" "cdi" "nriPluginEnabled" false | ternary "nri" "runtimeClass" -}}
{{- else if or .Values.runtimeClass.create (not (has $agent.runtimeClassName (list "nvidia" ""))) -}}
  runtimeClass
{{- else if contains "-gke." $version -}}
  gke
{{- else if include "usher.hasBottlerocketGpus" . -}}
  bottlerocket
{{- else if contains "-eks-" $version -}}
  eks
{{- else -}}
  runtimeClass
{{- end -}}
{{- end -}}

{{/* Non-empty if a node runs an NVIDIA variant of Bottlerocket. `helm template` sees no nodes. */}}
{{- define "usher.hasBottlerocketGpus" -}}
{{- range (lookup "v1" "Node" "" "").items -}}
  {{- if regexMatch "(?i)bottlerocket.*nvidia" (dig "status" "nodeInfo" "osImage" "" .) }}true{{ end -}}
{{- end -}}
{{- end -}}

{{/* agent.securityContext, extended with the privileges that the chosen agent.gpuAccess requires. */}}
{{- define "usher.agentSecurityContext" -}}
{{- $access := include "usher.agentAccess" . -}}
{{- $context := deepCopy .Values.agent.securityContext -}}
{{- if eq $access "gke" -}}
  {{- $_ := set $context "privileged" true -}}
{{- else if eq $access "bottlerocket" -}}
  {{- /* Bottlerocket's toolkit ignores NVIDIA_VISIBLE_DEVICES in a container without this capability. */ -}}
  {{- $added := append (dig "capabilities" "add" list $context) "SYS_ADMIN" | uniq -}}
  {{- $_ := mergeOverwrite $context (dict "capabilities" (dict "add" $added)) -}}
{{- end -}}
{{- /* The API server rejects allowPrivilegeEscalation: false on a privileged or SYS_ADMIN container. */ -}}
{{- has $access (list "gke" "bottlerocket") | ternary (omit $context "allowPrivilegeEscalation") $context | toYaml -}}
{{- end -}}
