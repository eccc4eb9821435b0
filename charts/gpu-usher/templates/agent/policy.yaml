{{- if .Values.agent.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" (list . "-agent") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes], operations: [UPDATE]}
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: from-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ include "usher.agentNamespace" . }}:{{ include "usher.name" . }}-agent'
  variables:
    # The API server vouches for this: it is the node of the pod that the token is bound to.
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: isNode
      expression: request.resource.resource == 'nodes'
    # A name that would be too long ends in a hash instead.
    - name: isItsLease
      expression: >-
        size(variables.node) <= 237
        ? object.metadata.name == 'gpu-usher-agent-' + variables.node
        : object.metadata.name.startsWith('gpu-usher-agent-') &&
          (oldObject == null || oldObject.spec.?holderIdentity.orValue('') == variables.node)
    - name: ours
      expression: "['gpu-usher.io/topology', 'gpu-usher.io/devices']"
    - name: before
      expression: dyn(oldObject).metadata.?annotations.orValue({})
    - name: after
      expression: dyn(object).metadata.?annotations.orValue({})
    - name: ourLabels
      expression: "['gpu-usher.io/health', 'gpu-usher.io/links', 'gpu-usher.io/driver']"
    - name: labelsBefore
      expression: dyn(oldObject).metadata.?labels.orValue({})
    - name: labelsAfter
      expression: dyn(object).metadata.?labels.orValue({})
  validations:
    - message: the agent may write only its own node and its own Lease, with its pod's token
      reason: Forbidden
      expression: >-
        variables.node != '' && (variables.isNode
        ? object.metadata.name == variables.node
        : object.spec.?holderIdentity.orValue('') == variables.node && variables.isItsLease)
    - message: the agent may change only its own annotations and labels
      reason: Forbidden
      expression: >-
        !variables.isNode || (
        object.spec == oldObject.spec &&
        variables.labelsBefore.all(key, key in variables.ourLabels || key in variables.labelsAfter) &&
        variables.labelsAfter.all(key, key in variables.ourLabels ||
          key in variables.labelsBefore && variables.labelsBefore[key] == variables.labelsAfter[key]) &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        dyn(object).metadata.?ownerReferences == dyn(oldObject).metadata.?ownerReferences &&
        variables.before.all(key, key in variables.ours || key in variables.after) &&
        variables.after.all(key, key in variables.ours ||
          key in variables.before && variables.before[key] == variables.after[key]))
---
{{ include "usher.policyBinding" (list . "-agent") }}
{{- end }}
