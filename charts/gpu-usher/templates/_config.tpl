{{/*
The service's settings file: the user's `config`, overridden by the settings that the chart decides.
ChartValues.java mirrors this for commands that are given a values file.
*/}}
{{- define "usher.config" -}}
{{- $ports := .Values.ports -}}
{{- $certificate := dict "certFile" "/etc/usher/tls/tls.crt" "keyFile" "/etc/usher/tls/tls.key" -}}
{{- $config := mergeOverwrite (deepCopy .Values.config) (dict
      "namespace" .Release.Namespace
      "webhook" (merge (dict "address" "0.0.0.0" "port" $ports.webhook) $certificate)
      "extender" (dict "address" "127.0.0.1" "port" $ports.extender)
      "ops" (dict "address" "0.0.0.0" "port" $ports.ops)
      "console" (dict "address" "127.0.0.1" "port" $ports.console)) -}}
{{- $_ := set $config "runtimeClass" .Values.runtimeClass.name -}}
{{- if not (include "usher.readsConfigMaps" .) }}{{ $_ := set $config "readConfigMaps" false }}{{ end -}}
{{- if eq .Values.scheduler.mode "bundled" -}}
  {{- $_ := set $config "schedulerName" .Values.scheduler.bundled.name -}}
  {{- $_ := set $config "schedulerLease" (include "usher.schedulerLease" .) -}}
  {{- $_ := mergeOverwrite $config.extender (dict "address" "0.0.0.0" "certFile" "/etc/usher/extender/tls.crt"
        "keyFile" "/etc/usher/extender/tls.key" "clientCaFile" "/etc/usher/extender/ca.crt") -}}
  {{- if not (hasKey $config.extender "alwaysPack") }}{{ $_ := set $config.extender "alwaysPack" true }}{{ end -}}
  {{- /* Only here does the chart know the timeout that the scheduler really has. */ -}}
  {{- if not (or .Values.scheduler.httpTimeout (hasKey $config.extender "maxWaitMillis")) }}{{ $_ := set $config.extender "maxWaitMillis" 4000 }}{{ end -}}
  {{- if not (hasKey $config "routePodsWithClaims") }}{{ $_ := set $config "routePodsWithClaims" (include "usher.schedulerAllocatesClaims" . | eq "true") }}{{ end -}}
{{- else if eq .Values.scheduler.mode "none" -}}
  {{- if not (hasKey $config "extenderSchedulers") }}{{ $_ := set $config "extenderSchedulers" list }}{{ end -}}
{{- else -}}
  {{- $_ := mergeOverwrite $config.extender $certificate (dict "address" "0.0.0.0" "clientCaFile" "/etc/usher/client-ca/ca.crt") -}}
{{- end -}}
{{- if .Values.registryCredentialsSecret -}}
  {{- $_ := mergeOverwrite $config (dict "images" (dict "credentialsFile" "/etc/usher/registry/config.json")) -}}
{{- end -}}
{{- if .Values.registryCaSecret -}}
  {{- $_ := mergeOverwrite $config (dict "images" (dict "caFile" "/etc/usher/registry-ca/ca.crt")) -}}
{{- end -}}
{{- if .Values.hubTokenSecret -}}
  {{- $_ := mergeOverwrite $config (dict "models" (dict "tokenFile" "/etc/usher/hub/token")) -}}
{{- end -}}
{{- if .Values.kafka.bootstrapServers -}}
  {{- $_ := mergeOverwrite $config (dict "events" (dict
        "topic" .Values.kafka.topic
        "dataDir" "/var/lib/usher/outbox"
        "kafka" (merge (deepCopy .Values.kafka.properties) (include "usher.kafka" .Values.kafka | fromYaml)))) -}}
  {{- with .Values.kafka.topicConfig }}{{ $_ := mergeOverwrite $config.events (dict "topicConfig" .) }}{{ end -}}
  {{- if include "usher.librariesImage" . }}{{ $_ := set $config.events "libraries" "/etc/usher/libraries" }}{{ end -}}
  {{- if not (hasKey $config.events "outboxMiB") }}{{ $_ := set $config.events "outboxMiB" (include "usher.outboxMiB" . | int) }}{{ end -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Non-empty unless the value, or the setting of the same name under config, is false. */}}
{{- define "usher.readsConfigMaps" -}}
{{ if not (has false (list .Values.readConfigMaps .Values.config.readConfigMaps)) }}true{{ end }}
{{- end -}}

{{/* The Kafka producer's properties. Credentials appear only as references to mounted files. */}}
{{- define "usher.kafka" -}}
{{- $tls := or .tls.enabled .tls.caSecret .tls.clientSecret -}}
bootstrap.servers: {{ .bootstrapServers | quote }}
security.protocol: {{ if .sasl.secret }}SASL_{{ end }}{{ if $tls }}SSL{{ else }}PLAINTEXT{{ end }}
{{- if .tls.caSecret }}
ssl.truststore.type: PEM
ssl.truststore.location: /etc/usher/kafka-ca/{{ .tls.caKey }}
{{- end }}
{{- if .tls.clientSecret }}
ssl.keystore.type: PEM
ssl.keystore.certificate.chain: ${file:/etc/usher/kafka-client/tls.crt}
ssl.keystore.key: ${file:/etc/usher/kafka-client/tls.key}
{{- end }}
{{- if .sasl.secret }}
sasl.mechanism: {{ .sasl.mechanism }}
sasl.username: {{ .sasl.username | default (printf "${file:/etc/usher/kafka-sasl/%s}" .sasl.usernameKey) | quote }}
sasl.password: ${file:/etc/usher/kafka-sasl/{{ .sasl.passwordKey }}}
{{- if eq .sasl.mechanism "OAUTHBEARER" }}
sasl.oauthbearer.token.endpoint.url: {{ required "kafka.sasl.mechanism=OAUTHBEARER needs kafka.sasl.tokenUrl" .sasl.tokenUrl | quote }}
{{- with .sasl.scope }}
sasl.oauthbearer.scope: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The image with Kafka libraries, if the event stream is on and needs any. */}}
{{- define "usher.librariesImage" -}}
{{ if .Values.kafka.bootstrapServers }}{{ .Values.kafka.libraries.image }}{{ end }}
{{- end -}}

{{/*
The Secrets that a replica mounts under /etc/usher, by folder. None uses subPath, because the kubelet does
not update such a mount.
*/}}
{{- define "usher.secretMounts" -}}
tls: {secretName: {{ include "usher.tlsSecret" . | quote }}}
{{- if eq .Values.scheduler.mode "bundled" }}
extender: {secretName: {{ include "usher.extenderSecret" . | quote }}}
{{- else if eq .Values.scheduler.mode "external" }}
client-ca: {secretName: {{ include "usher.clientCaSecret" . | quote }}, items: [{key: ca.crt, path: ca.crt}]}
{{- end }}
{{- with .Values.registryCredentialsSecret }}
registry: {secretName: {{ quote . }}, items: [{key: .dockerconfigjson, path: config.json}]}
{{- end }}
{{- with .Values.registryCaSecret }}
registry-ca: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
{{- end }}
{{- with .Values.hubTokenSecret }}
hub: {secretName: {{ quote . }}, items: [{key: token, path: token}]}
{{- end }}
{{- if .Values.kafka.bootstrapServers }}
{{- with .Values.kafka.tls }}
{{- if .caSecret }}
kafka-ca: {secretName: {{ quote .caSecret }}, items: [{key: {{ quote .caKey }}, path: {{ quote .caKey }}}]}
{{- end }}
{{- if .clientSecret }}
kafka-client: {secretName: {{ quote .clientSecret }}}
{{- end }}
{{- end }}
{{- with .Values.kafka.sasl.secret }}
kafka-sasl: {secretName: {{ quote . }}}
{{- end }}
{{- end }}
{{- end -}}
