{{/* The pod template of a replica, for the Deployment or the StatefulSet. */}}
{{- define "usher.pod" -}}
{{- $name := include "usher.name" . -}}
{{- $secrets := include "usher.secretMounts" . | fromYaml -}}
{{- $generated := include "usher.generatedSecrets" . | fromJsonArray -}}
{{- $libraries := include "usher.librariesImage" . -}}
{{- $helpers := (.Values.registryCredentialHelpers | default dict).image -}}
metadata:
  labels:
    {{- merge (include "usher.labels" (list . "service") | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  annotations:
    checksum/config: {{ include "usher.config" . | sha256sum }}
    {{- with .Values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  serviceAccountName: {{ $name }}
  {{- include "usher.podSettings" . | nindent 2 }}
  terminationGracePeriodSeconds: {{ add .Values.config.shutdownDelay 30 }}
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  {{- with .Values.affinity }}
  affinity: {{- toYaml . | nindent 4 }}
  {{- end }}
  topologySpreadConstraints:
    {{- with .Values.topologySpreadConstraints }}{{ toYaml . | nindent 4 }}
    {{- else }}{{ include "usher.spreadOverNodes" (list . "service") | nindent 4 }}{{ end }}
  {{- if or $libraries $helpers }}
  initContainers:
    {{- if $libraries }}
    {{- include "usher.copier" (list . "libraries" $libraries (.Values.kafka.libraries.path | default "/libraries")) | nindent 4 }}
    {{- end }}
    {{- if $helpers }}
    {{- include "usher.copier" (list . "credential-helpers" $helpers (.Values.registryCredentialHelpers.path | default "/helpers")) | nindent 4 }}
    {{- end }}
  {{- end }}
  containers:
    - name: usher
      image: {{ include "usher.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - serve
        - --config=/etc/usher/config/usher.yaml
        - --started-account={{ $name }}-started
        - --started-account-owner={{ $name }}
        {{- if $generated }}{{ include "usher.certificateArgs" . | trim | nindent 8 }}{{ end }}
        {{- if .Values.kafka.bootstrapServers }}
        - --outbox-claim=data-$(POD_NAME)
        - --outbox-claim-size={{ .Values.kafka.outbox.size }}
        {{- end }}
      env:
        - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        {{- if $helpers }}
        # The credential helpers cache their tokens under the home folder.
        - {name: HOME, value: /tmp}
        {{- end }}
        {{- with .Values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
        - {name: ops, containerPort: {{ .Values.ports.ops }}}
        {{- if ne .Values.scheduler.mode "none" }}
        - {name: extender, containerPort: {{ .Values.ports.extender }}}
        {{- end }}
      startupProbe:
        httpGet: {path: /livez, port: ops}
        periodSeconds: 2
        failureThreshold: 90
      livenessProbe:
        httpGet: {path: /livez, port: ops}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: ops}
        periodSeconds: 2
        timeoutSeconds: 2
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext: {{- toYaml .Values.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: config, mountPath: /etc/usher/config, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- range $folder, $secret := $secrets }}
        - {name: {{ $folder }}, mountPath: /etc/usher/{{ $folder }}{{ if not (has $secret.secretName $generated) }}, readOnly: true{{ end }}}
        {{- end }}
        {{- if .Values.kafka.bootstrapServers }}
        - {name: data, mountPath: /var/lib/usher}
        {{- end }}
        {{- if $libraries }}
        - {name: libraries, mountPath: /etc/usher/libraries, readOnly: true}
        {{- end }}
        {{- if $helpers }}
        # This folder is on the PATH of every common base image, and empty there.
        - {name: credential-helpers, mountPath: /usr/local/sbin, readOnly: true}
        {{- end }}
        {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - {name: config, configMap: {name: {{ $name }}}}
    - {name: tmp, emptyDir: {sizeLimit: 128Mi}}
    {{- range $folder, $secret := $secrets }}
    {{- if has $secret.secretName $generated }}
    # The replica writes these itself: the kubelet would take a minute to show a filled Secret.
    - {name: {{ $folder }}, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
    {{- else }}
    - {name: {{ $folder }}, secret: {{ toJson $secret }}}
    {{- end }}
    {{- end }}
    {{- if $libraries }}
    - {name: libraries, emptyDir: {sizeLimit: 512Mi}}
    {{- end }}
    {{- if $helpers }}
    - {name: credential-helpers, emptyDir: {sizeLimit: 256Mi}}
    {{- end }}
    {{- with .Values.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* The part of a pod spec that the replicas and the bundled scheduler share. */}}
{{- define "usher.podSettings" -}}
priorityClassName: {{ include "usher.priorityClass" . }}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end -}}

{{/* A constraint that spreads the pods of a component where it can: (list $ "component"). */}}
{{- define "usher.spreadOverNodes" -}}
- topologyKey: kubernetes.io/hostname
  maxSkew: 1
  whenUnsatisfiable: ScheduleAnyway
  labelSelector:
    matchLabels: {{- include "usher.selector" . | nindent 6 }}
{{- end -}}

{{/* An init container that copies a folder of an image into the volume of its name: (list $ name image folder). */}}
{{- define "usher.copier" -}}
{{- $name := index . 1 -}}
- name: {{ $name }}
  image: {{ index . 2 | quote }}
  command: [cp, -RL, {{ print (last .) "/." | quote }}, /etc/usher/{{ $name }}]
  resources: {{- toYaml (first .).Values.resources | nindent 4 }}
  securityContext: {{- toYaml (first .).Values.securityContext | nindent 4 }}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - {name: {{ $name }}, mountPath: /etc/usher/{{ $name }}}
{{- end -}}
