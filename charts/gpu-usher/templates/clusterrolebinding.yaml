apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "usher.clusterMetadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "usher.name" . }}}
subjects: {{- include "usher.subject" (list . "") | nindent 2 }}
