apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "usher.clusterMetadata" (list . "") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, pods], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  # The nodes that Karpenter may add.
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  # The flavors among which Kueue chooses for a workload, and the quota that its queue has of each.
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues, localqueues, resourceflavors], verbs: [list, watch]}
  {{- if .Values.config.deviceClasses }}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices], verbs: [list, watch]}
  {{- end }}
  {{- if include "usher.readsConfigMaps" . }}
  # A ConfigMap that a GPU pod names may hold its model and its engine's flags.
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  # A Ray Serve worker's model is named only in its RayService.
  - {apiGroups: [ray.io], resources: [rayservices], verbs: [get]}
  {{- end }}
  # Tells a waiting pod's author the real reason.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # A missing runtime handler shows only in the kubelet's Events.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  {{- if dig "failures" "readLogs" true .Values.config }}
  # The end of a failed GPU container's log tells why it failed.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
  {{- if eq (dig "failures" "action" "avoid" .Values.config) "move" }}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- end }}
  {{- if ne .Values.scheduler.mode "none" }}
  # A pod with a volume is nominated only for a node that can mount it.
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  {{- end }}
  {{- if or (ne .Values.scheduler.mode "none") .Values.kafka.bootstrapServers }}
  # Nominates nodes, and wakes a pod that the extender refused, which would wait five minutes.
  # With Kafka, records a pod's failure, so that every replica derives its event.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [{{ include "usher.name" . }}]
    {{- if eq .Values.tls.source "generated" }}
    # The replicas tell the API server which CA to trust. An admission policy holds the patch to the caBundle.
    verbs: [get, list, watch, patch]
    {{- else }}
    verbs: [get]
    {{- end }}
