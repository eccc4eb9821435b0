{{- /*
The chart has its own class, because GKE admits the system-… classes outside kube-system only with a
ResourceQuota.
*/}}
{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {{- include "usher.clusterMetadata" (list . "") | nindent 2 }}
value: 1000000000
description: For GPU Usher's own pods, which GPU pods depend on.
{{- end }}
