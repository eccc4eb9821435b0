{{- $owned := list "gpu-usher-learned" }}
{{- if .Values.kafka.bootstrapServers }}{{ $owned = append $owned "gpu-usher-events" }}{{ end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "usher.metadata" (list . "") | nindent 2 }}
rules:
  # Whether the scheduler and the agents are alive.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  # What failures teach, and the elections. RBAC cannot hold a create to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: {{ toJson $owned }}}
  # A replica has the webhook label this account, which turns the policies for an outage on.
  # Some clusters demand the right to delete an object from whoever gives it an owner.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, patch, delete], resourceNames: [{{ include "usher.name" . }}-started]}
  {{- with include "usher.generatedSecrets" . | fromJsonArray }}
  # The generated certificates. A deleted Secret is created again by server-side apply, which RBAC can hold to a name.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, patch, create], resourceNames: {{ toJson . }}}
  {{- end }}
  {{- if and .Values.kafka.bootstrapServers .Values.replicas }}
  # Each replica enlarges its own outbox.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, patch]
    resourceNames:
      {{- range until (int .Values.replicas) }}
      - data-{{ include "usher.name" $ }}-{{ . }}
      {{- end }}
  {{- end }}
