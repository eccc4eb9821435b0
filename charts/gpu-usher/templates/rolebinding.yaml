apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "usher.metadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "usher.name" . }}}
subjects: {{- include "usher.subject" (list . "") | nindent 2 }}
