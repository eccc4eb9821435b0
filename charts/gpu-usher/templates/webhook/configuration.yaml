{{- $name := include "usher.name" . }}
{{- $excluded := concat (list "kube-system" .Release.Namespace) .Values.webhook.excludedNamespaces | uniq }}
{{- $exclusion := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $excluded }}
{{- /* Under the runtime class that we add, a container of `kubectl debug` would see every GPU. */}}
{{- $requests := list
      (dict "name" "pods" "operation" "CREATE" "resource" "pods" "labels" list)
      (dict "name" "ephemeral-containers" "operation" "UPDATE" "resource" "pods/ephemeralcontainers"
        "labels" (list (dict "key" "status.gpu-usher.io/runtime-class" "operator" "Exists"))) }}
{{- $entries := list }}
{{- $names := list "workloads.gpu-usher.io" }}
{{- range $request := $requests }}
{{- range include "usher.podGroups" $ | fromYamlArray }}
{{- $entry := printf "%s%s.gpu-usher.io" .prefix $request.name }}
{{- $entries = append $entries (merge (dict "name" $entry "request" $request) .) }}
{{- $names = append $names $entry }}
{{- end }}
{{- end }}
{{- range include "usher.claimEntries" . | fromYamlArray }}
{{- $entries = append $entries . }}
{{- $names = append $names .name }}
{{- end }}
{{- $caBundle := include "usher.caBundle" (list . $names) }}
{{- $client := dict "service" (dict "namespace" .Release.Namespace "name" $name "port" .Values.webhook.servicePort "path" "/mutate") }}
{{- with $caBundle }}{{ $_ := set $client "caBundle" . }}{{ end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "usher.clusterMetadata" (list . "") | nindent 2 }}
  {{- if eq .Values.tls.source "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- else if not $caBundle }}
  annotations:
    gpu-usher.io/ca-bundle: left-to-the-replicas
  {{- end }}
webhooks:
  {{- range $entries }}
  - name: {{ .name }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ .policy }}
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {{ toJson $client }}
    rules:
      - {operations: [{{ .request.operation }}], apiGroups: [{{ .request.group | default "" | quote }}], apiVersions: [v1], resources: [{{ .request.resource }}], scope: Namespaced}
    namespaceSelector: {{ include "usher.narrowed" (list $.Values.webhook.namespaceSelector (prepend (.label | default list) $exclusion)) }}
    {{- if and (not .request.group) (or $.Values.webhook.objectSelector .request.labels) }}
    objectSelector: {{ include "usher.narrowed" (list $.Values.webhook.objectSelector (.request.labels | default list)) }}
    {{- end }}
    matchConditions: {{- toYaml .conditions | nindent 6 }}
  {{- end }}
  # It only warns, and adds affinity for Kueue, so no workload ever depends on it.
  {{- $template := "(has(%[1]s.spec.jobTemplate) ? %[1]s.spec.jobTemplate.spec : %[1]s.spec).template" }}
  - name: workloads.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ min 3 .Values.webhook.timeoutSeconds }}
    # Kueue may add its default queue's label after us.
    reinvocationPolicy: IfNeeded
    clientConfig: {{ toJson $client }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], scope: Namespaced}
    namespaceSelector: {{ include "usher.narrowed" (list .Values.webhook.namespaceSelector (list $exclusion)) }}
    matchConditions:
      - name: asks-for-a-gpu
        expression: >-
          has({{ printf $template "object" }}.spec.resourceClaims) ||
          {{- include "usher.asksForGpus" (list . (printf (print $template ".spec") "object")) | nindent 10 }}
      - name: has-a-new-template
        expression: >-
          oldObject == null || {{ printf $template "object" }} != {{ printf $template "oldObject" }}
      {{- with .Values.webhook.objectSelector }}
      - name: its-pods-are-selected
        expression: >-
          [{{ printf $template "object" }}.?metadata.?labels.orValue({})].all(labels, {{ include "usher.selects" . }})
      {{- end }}
