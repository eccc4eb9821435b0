{{- define "usher.schedulerLease" -}}
{{ include "usher.name" . }}-scheduler
{{- end -}}

{{- define "usher.extenderHost" -}}
{{ include "usher.name" . }}-extender.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "usher.schedulerTag" -}}
{{- $cluster := semver .Capabilities.KubeVersion.Version -}}
{{ .Values.scheduler.bundled.image.tag | default (printf "v%d.%d.%d" $cluster.Major $cluster.Minor $cluster.Patch) }}
{{- end -}}

{{/*
The version that the bundled scheduler has to emulate, if any. An API server that emulates 1.33, as during
GKE's upgrades, lacks the DRA API that a later scheduler would wait for without end. The check for
Deployment skips offline renders, in which Helm knows no kinds at all.
*/}}
{{- define "usher.schedulerEmulates" -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- if and ($apis.Has "apps/v1/Deployment") (not ($apis.Has "resource.k8s.io/v1/ResourceClaim")) -}}
{{- with regexFind "^v?[0-9]+\\.[0-9]+" (include "usher.schedulerTag" .) }}{{ if semverCompare ">=1.34" . }}1.33{{ end }}{{ end -}}
{{- end -}}
{{- end -}}

{{/*
Whether the bundled scheduler supports DRA. Before 1.34, kube-scheduler binds a pod without allocating its
resource claims.
*/}}
{{- define "usher.schedulerAllocatesClaims" -}}
{{- with regexFind "^v?[0-9]+\\.[0-9]+" (include "usher.schedulerTag" .) }}{{ and (semverCompare ">=1.34" .) (not (include "usher.schedulerEmulates" $)) }}{{ end -}}
{{- end -}}

{{- define "usher.extenderVerbs" -}}
filterVerb: filter
prioritizeVerb: prioritize
preemptVerb: preempt
nodeCacheCapable: true
httpTimeout: {{ .Values.scheduler.httpTimeout | default (eq .Values.scheduler.mode "bundled" | ternary "5s" "2s") }}
{{- end -}}

{{- define "usher.bundledScheduler" -}}
{{- $bundled := .Values.scheduler.bundled -}}
{{- $profile := mergeOverwrite (.Files.Get "files/bundled-profile.yaml" | fromYaml) $bundled.profile -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {qps: {{ $bundled.qps }}, burst: {{ mul $bundled.qps 2 }}}
leaderElection:
  leaderElect: true
  resourceNamespace: {{ .Release.Namespace | quote }}
  resourceName: {{ include "usher.schedulerLease" . }}
# If the extender refuses a whole sample of nodes, the scheduler looks no further.
percentageOfNodesToScore: 100
profiles: {{- set $profile "schedulerName" $bundled.name | list | toYaml | nindent 2 }}
extenders:
  # No managedResources: only GPU pods are routed here, and MIG names cannot be listed in full.
  - urlPrefix: https://{{ include "usher.extenderHost" . }}:{{ .Values.ports.extender }}
    {{- include "usher.extenderVerbs" . | nindent 4 }}
    weight: {{ $bundled.weight }}
    ignorable: false
    enableHTTPS: true
    tlsConfig:
      serverName: {{ include "usher.extenderHost" . }}
      caFile: /etc/usher/extender/ca.crt
      certFile: /etc/usher/extender/tls.crt
      keyFile: /etc/usher/extender/tls.key
{{- end -}}

{{- define "usher.externalScheduler" -}}
{{- $external := .Values.scheduler.external -}}
{{- $address := $external.clusterIP | default "EXTENDER_IP" -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}
percentageOfNodesToScore: 100
profiles:
  - schedulerName: default-scheduler
    pluginConfig:
      - name: DefaultPreemption
        args: {minCandidateNodesPercentage: 100}
extenders:
  - urlPrefix: https://{{ ternary (printf "[%s]" $address) $address (contains ":" $address) }}:{{ .Values.ports.extender }}
    {{- include "usher.extenderVerbs" . | nindent 4 }}
    weight: {{ $external.weight }}
    ignorable: {{ $external.ignorable }}
    enableHTTPS: true
    tlsConfig:
      serverName: {{ include "usher.name" . }}.{{ .Release.Namespace }}.svc
      caFile: /etc/kubernetes/gpu-usher/ca.crt
      certFile: /etc/kubernetes/gpu-usher/tls.crt
      keyFile: /etc/kubernetes/gpu-usher/tls.key
    # Never empty: that sends every pod here, and an outage would then stop them all.
    managedResources:
      # The webhook gives it, with an amount of zero, to pods whose GPUs come through DRA claims.
      - name: gpu-usher.io/claims
      {{- range .Values.config.resources }}
      {{- if eq . "nvidia.com/mig-*" }}
      {{- range $external.migProfiles }}
      - name: nvidia.com/mig-{{ . }}
      - name: nvidia.com/mig-{{ . }}.shared
      {{- else }}
      {{- fail "scheduler.external.migProfiles is empty: fill it, or take nvidia.com/mig-* out of config.resources" }}
      {{- end }}
      {{- else if contains "*" . }}
      {{- fail (printf "config.resources: kube-scheduler takes no wildcards, so list every name in place of %s" .) }}
      {{- else }}
      - name: {{ . }}
      {{- end }}
      {{- end }}
{{- end -}}
