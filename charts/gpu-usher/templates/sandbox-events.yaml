{{- /* A missing runtime handler shows only in this Event, and closes the node to every namespace. */ -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" (list . "-events") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: ["", events.k8s.io], apiVersions: [v1], resources: [events], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: of-a-failed-sandbox
      expression: object.?reason.orValue('') == 'FailedCreatePodSandBox'
  validations:
    # A kubelet may, whatever it is called. The roles edit and admin may not.
    - message: only those who may write a pod's status may report that its sandbox failed
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('pods').subresource('status').namespace(request.namespace).check('patch').allowed()
---
{{ include "usher.policyBinding" (list . "-events") }}
