{{- /*
Usher learns of a missing runtime handler only from the kubelet's Event, and then keeps every namespace's
GPU pods off that node. This policy stops tenants from forging such an Event.
*/ -}}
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
