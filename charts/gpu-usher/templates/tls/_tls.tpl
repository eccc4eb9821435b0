{{/*
cert-manager's Secrets have a suffix, so that a change of tls.source never takes over a Secret that another
source manages.
*/}}
{{- define "usher.secretSuffix" -}}
{{ if eq .Values.tls.source "certManager" }}-issued{{ end }}
{{- end -}}

{{- define "usher.tlsSecret" -}}
{{- if eq .Values.tls.source "secret" -}}
{{ required "tls.source=secret needs tls.secret.name" .Values.tls.secret.name }}
{{- else -}}
{{ include "usher.name" . }}-tls{{ include "usher.secretSuffix" . }}
{{- end -}}
{{- end -}}

{{/* Non-empty when the chart issues the external scheduler's certificate. */}}
{{- define "usher.issuesClient" -}}
{{ if and (eq .Values.scheduler.mode "external") (not .Values.scheduler.external.clientCaSecret) (ne .Values.tls.source "secret") }}true{{ end }}
{{- end -}}

{{- define "usher.clientCaSecret" -}}
{{- if include "usher.issuesClient" . -}}
{{ include "usher.name" . }}-client{{ include "usher.secretSuffix" . }}
{{- else -}}
{{ required "tls.source=secret with scheduler.mode=external needs scheduler.external.clientCaSecret" .Values.scheduler.external.clientCaSecret }}
{{- end -}}
{{- end -}}

{{/*
The certificate that the bundled scheduler and the extender show each other. The replicas make it under
every tls.source, with a CA of its own: kube-scheduler reads its CA only when it starts, so a new CA
for the webhook would otherwise cut it off.
*/}}
{{- define "usher.extenderSecret" -}}
{{ include "usher.name" . }}-extender-tls
{{- end -}}

{{- define "usher.certificateNames" -}}
{{- $dns := list (printf "%s.%s.svc" (include "usher.name" .) .Release.Namespace) -}}
{{- $ips := list -}}
{{- range .Values.tls.extraNames -}}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $ips = append $ips . }}{{ else }}{{ $dns = append $dns . }}{{ end -}}
{{- end -}}
{{- toYaml (dict "dnsNames" $dns "ipAddresses" $ips) -}}
{{- end -}}

{{/* The Secrets in which the replicas keep the certificates that they make. */}}
{{- define "usher.generatedSecrets" -}}
{{- $secrets := list -}}
{{- if eq .Values.tls.source "generated" -}}
  {{- $secrets = list (include "usher.tlsSecret" .) -}}
  {{- if include "usher.issuesClient" . }}{{ $secrets = append $secrets (include "usher.clientCaSecret" .) }}{{ end -}}
{{- end -}}
{{- if eq .Values.scheduler.mode "bundled" }}{{ $secrets = append $secrets (include "usher.extenderSecret" .) }}{{ end -}}
{{- toJson $secrets -}}
{{- end -}}

{{/* The arguments that make a replica generate and renew the certificates itself. */}}
{{- define "usher.certificateArgs" -}}
{{- if eq .Values.tls.source "generated" }}
{{- $names := include "usher.certificateNames" . | fromYaml }}
- --webhook-configuration={{ include "usher.name" . }}
- --tls-secret={{ include "usher.tlsSecret" . }}
- --tls-folder=/etc/usher/tls
{{- range concat $names.dnsNames $names.ipAddresses }}
- {{ print "--tls-name=" . | quote }}
{{- end }}
{{- if eq .Values.scheduler.mode "external" }}
- --tls-pinned
{{- end }}
{{- if include "usher.issuesClient" . }}
- --client-secret={{ include "usher.clientCaSecret" . }}
- --client-folder=/etc/usher/client-ca
{{- end }}
{{- end }}
{{- if eq .Values.scheduler.mode "bundled" }}
- --extender-secret={{ include "usher.extenderSecret" . }}
- --extender-folder=/etc/usher/extender
- --extender-name={{ include "usher.extenderHost" . }}
{{- end }}
{{- end -}}

{{/*
The webhook's caBundle: (list $ namesOfEntries). It is empty where cert-manager or the replicas inject it.
But an upgrade removes a field that the last revision had and this one lacks, and a new webhook entry starts
without a bundle. Either would stop admissions, so in those two cases the bundle is copied from the live
object.
*/}}
{{- define "usher.caBundle" -}}
{{- $ := first . -}}
{{- if eq $.Values.tls.source "secret" -}}
  {{- required "tls.source=secret needs tls.secret.caBundle" $.Values.tls.secret.caBundle | b64enc -}}
{{- else if eq $.Values.tls.source "generated" -}}
  {{- $stored := lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" (include "usher.name" $) -}}
  {{- $new := last . -}}
  {{- range $stored.webhooks }}{{ $new = without $new (trimSuffix ".gpu-usher.io" .name) }}{{ end -}}
  {{- if and $stored.webhooks (or $new (not (dig "metadata" "annotations" "gpu-usher.io/ca-bundle" "" $stored))) -}}
    {{- dig "clientConfig" "caBundle" "" (first $stored.webhooks) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
