{{- if eq .Values.scheduler.mode "bundled" -}}
# The role system:kube-scheduler includes the Lease of the cluster's own scheduler. Whoever held that
# Lease would stop all scheduling, so this policy takes the right away again.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" (list . "-scheduler") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases]}
      - {operations: [UPDATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases], resourceNames: [kube-scheduler]}
      - {operations: ["*"], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leasecandidates]}
  matchConditions:
    - name: from-the-bundled-scheduler
      expression: request.userInfo.username == '{{ include "usher.username" (list . "-scheduler") }}'
  validations:
    - expression: request.namespace == '{{ .Release.Namespace }}' && request.name == '{{ include "usher.schedulerLease" . }}'
      reason: Forbidden
      message: the bundled scheduler may hold only its own Lease
---
{{ include "usher.policyBinding" (list . "-scheduler") }}
{{- end }}
