{{- $version := "" }}
{{- range list "v1beta1" "v1" }}
  {{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $version = . }}{{ end }}
{{- end }}
{{- if $version -}}
# The webhook appends to the tolerations and the node affinity of a Job or StatefulSet that Kueue
# manages. Applying the manifest again replaces those lists with the author's, which is refused as a
# change to an immutable field. This policy puts the stored lists back inside the API server, so that
# it also works while no replica answers. Kubernetes serves this kind by default from 1.36 on.
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata: {{- include "usher.clusterMetadata" (list . "-reapply") | nindent 2 }}
spec:
  policyName: {{ include "usher.name" . }}-reapply
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata: {{- include "usher.clusterMetadata" (list . "-reapply") | nindent 2 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {operations: [UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs]}
      - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [statefulsets]}
    namespaceSelector: {{ include "usher.namespaceSelector" . }}
    objectSelector: {matchExpressions: [{key: kueue.x-k8s.io/queue-name, operator: Exists}]}
  matchConditions:
    - name: has-lists-that-were-extended
      expression: oldObject.metadata.?annotations[?'status.gpu-usher.io/own-list-sizes'].hasValue()
    # Whoever changes the record, as usher reschedule does, means to take the additions out.
    - name: keeps-the-record
      expression: |-
        object.metadata.?annotations[?'status.gpu-usher.io/added-affinity'] ==
        oldObject.metadata.?annotations[?'status.gpu-usher.io/added-affinity']
  variables:
    {{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
    - name: ownSizes
      expression: oldObject.metadata.annotations['status.gpu-usher.io/own-list-sizes'].split(',').map(size, int(size))
    {{- range $name, $object := dict "new" "object" "old" "oldObject" }}
    - name: {{ $name }}Tolerations
      expression: dyn({{ $object }}).spec.template.spec.?tolerations.orValue([])
    - name: {{ $name }}Terms
      expression: dyn({{ $object }}).spec.template.spec.?affinity.?nodeAffinity.?{{ $required }}.?nodeSelectorTerms.orValue([])
    {{- end }}
    # A list is the author's own, unchanged, if it has its first size and the stored list starts with it.
    - name: restoresTolerations
      expression: |-
        variables.ownSizes[0] > 0 && size(variables.newTolerations) == variables.ownSizes[0] &&
        size(variables.oldTolerations) > variables.ownSizes[0] &&
        variables.newTolerations.all(at, toleration, toleration == variables.oldTolerations[at])
    - name: restoresTerms
      expression: |-
        variables.ownSizes[1] > 0 && size(variables.newTerms) <= size(variables.oldTerms) &&
        variables.newTerms.map(term, size(term.?matchExpressions.orValue([])) + size(term.?matchFields.orValue([]))).sum() == variables.ownSizes[1] &&
        variables.newTerms.all(at, term,
          {{- range list "matchExpressions" "matchFields" }}
          term.?{{ . }}.orValue([]).all(index, requirement,
            variables.oldTerms[at].?{{ . }}[?index] == optional.of(requirement)) &&
          {{- end }}
          true)
  # As the webhook does, each mutation also takes the list from a client that applies on its own side,
  # which would otherwise conflict with a later server-side apply.
  mutations:
    {{- range list (list "Tolerations" (list "tolerations") "") (list "Terms" (list "affinity" "nodeAffinity" $required) "/nodeSelectorTerms") }}
    {{- $path := concat (list "spec" "template" "spec") (index . 1) }}
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          !variables.restores{{ first . }} ? [] :
          [JSONPatch{op: 'replace', path: '/{{ join "/" $path }}{{ last . }}', value: variables.old{{ first . }}}] +
          dyn(object).metadata.?managedFields.orValue([]).transformList(at, manager,
            manager.operation == 'Update' && manager.?fieldsV1[?'f:{{ join "'][?'f:" $path }}'].hasValue(),
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(at) + '/fieldsV1/f:{{ join "/f:" $path }}'})
    {{- end }}
{{- end }}
