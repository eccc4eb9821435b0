{{- if eq .Values.scheduler.mode "bundled" -}}
# Only the stock kube-scheduler runs as this account, which can bind and delete any pod.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "usher.metadata" (list . "-scheduler") | nindent 2 }}
{{- range list "kube-scheduler" "volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "usher.clusterMetadata" (list $ (print "-" .)) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:{{ . }}"}
subjects: {{- include "usher.subject" (list $ "-scheduler") | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "usher.metadata" (list . "-scheduler") | nindent 2 }}
rules:
  # The stock role already allows creating a Lease.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: [{{ include "usher.schedulerLease" . }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "usher.metadata" (list . "-scheduler") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "usher.name" . }}-scheduler}
subjects: {{- include "usher.subject" (list . "-scheduler") | nindent 2 }}
{{- end }}
