{{- with include "usher.generatedSecrets" . | fromJsonArray -}}
# RBAC grants whole objects. This policy holds the replicas to what their certificates need.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" (list $ "-certificates") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations]
        resourceNames: [{{ include "usher.name" $ }}]
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets], resourceNames: {{ toJson . }}}
  matchConditions:
    - name: from-a-replica
      expression: request.userInfo.username == '{{ include "usher.username" (list $ "") }}'
  variables:
    - name: isSecret
      expression: request.resource.resource == 'secrets'
    # Every field but clientConfig.caBundle, of the configuration as it was and as it would be.
    - name: fixedFields
      expression: |-
        [dyn(oldObject), dyn(object)].map(configuration, [
          dyn([
            configuration.metadata.?labels, configuration.metadata.?annotations,
            configuration.metadata.?finalizers, configuration.metadata.?ownerReferences]),
          dyn(configuration.?webhooks.orValue([]).map(entry, [
            entry.?name, entry.?rules, entry.?matchPolicy, entry.?matchConditions,
            entry.?namespaceSelector, entry.?objectSelector, entry.?failurePolicy,
            entry.?timeoutSeconds, entry.?reinvocationPolicy, entry.?sideEffects,
            entry.?admissionReviewVersions, entry.clientConfig.?service, entry.clientConfig.?url]))])
  validations:
    - expression: variables.isSecret || variables.fixedFields[0] == variables.fixedFields[1]
      reason: Forbidden
      message: GPU Usher may change only the caBundle of its webhook configuration
    # Kubernetes would fill a Secret of another type with the token of any account in the namespace.
    - expression: "!variables.isSecret || dyn(object).type == 'Opaque'"
      reason: Forbidden
      message: GPU Usher may create its Secrets only with the type Opaque
---
{{ include "usher.policyBinding" (list $ "-certificates") }}
{{- end }}
