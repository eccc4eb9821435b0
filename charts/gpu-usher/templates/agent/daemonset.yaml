{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent -}}
{{- $access := include "usher.agentAccess" . -}}
{{- $gke := eq $access "gke" -}}
{{- $nvidiaSmi := and $gke (eq $agent.nvidiaSmi "nvidia-smi") | ternary "/usr/local/nvidia/bin/nvidia-smi" $agent.nvidiaSmi -}}
{{- $gpuLabels := list
  "{key: nvidia.com/gpu.present, operator: In, values: ['true']}"
  "{key: nvidia.com/gpu.product, operator: Exists}"
  "{key: cloud.google.com/gke-accelerator, operator: Exists}"
  "{key: k8s.amazonaws.com/accelerator, operator: Exists}"
  "{key: karpenter.k8s.aws/instance-gpu-manufacturer, operator: In, values: [nvidia]}"
  "{key: eks.amazonaws.com/instance-gpu-manufacturer, operator: In, values: [nvidia]}"
  "{key: kubernetes.azure.com/accelerator, operator: In, values: [nvidia]}" -}}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "usher.clusterMetadata" (list . "-agent") | nindent 2 }}
  namespace: {{ include "usher.agentNamespace" . | quote }}
spec:
  selector:
    matchLabels: {{- include "usher.selector" (list . "agent") | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {{- include "usher.labels" (list . "agent") | nindent 8 }}
      {{- if eq $access "nri" }}
      annotations:
        nvidia.cdi.k8s.io/container.agent: management.nvidia.com/gpu=all
      {{- end }}
    spec:
      serviceAccountName: {{ include "usher.name" . }}-agent
      priorityClassName: {{ include "usher.priorityClass" . }}
      enableServiceLinks: false
      {{- if and (eq $access "runtimeClass") $agent.runtimeClassName }}
      runtimeClassName: {{ quote $agent.runtimeClassName }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations: {{- toYaml $agent.tolerations | nindent 8 }}
      {{- with $agent.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range empty $agent.nodeSelector | ternary $gpuLabels (list "") }}
              {{- $gpuLabel := . }}
              {{- /* The GPU Operator changes this label to evict the pods that hold the driver open. */}}
              {{- range list "operator: DoesNotExist" "operator: In, values: ['true']" }}
              - matchExpressions:
                  - {key: nvidia.com/gpu.deploy.client, {{ . }}}
                  {{- with $gpuLabel }}
                  - {{ . }}
                  {{- end }}
              {{- end }}
              {{- end }}
      containers:
        - name: agent
          image: {{ include "usher.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [java, "@/agent.options", -jar, /gpu-usher.jar]
          args:
            - agent
            - --namespace={{ .Release.Namespace }}
            - {{ print "--nvidia-smi=" $nvidiaSmi | quote }}
            - {{ print "--pod-resources=/var/run/pod-resources/" (base $agent.podResourcesSocket) | quote }}
            {{- with $agent.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            # The runtime shows it every GPU and nvidia-smi, and it takes none from the device plugin.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            {{- if $gke }}
            - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
            {{- end }}
            {{- with $agent.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          resources: {{- toYaml $agent.resources | nindent 12 }}
          securityContext: {{- include "usher.agentSecurityContext" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: pod-resources, mountPath: /var/run/pod-resources, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $gke }}
            - {name: gke-driver, mountPath: /usr/local/nvidia, readOnly: true}
            {{- end }}
            {{- with $agent.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        # The folder, because the kubelet makes a new socket at each start.
        - {name: pod-resources, hostPath: {path: {{ dir $agent.podResourcesSocket | quote }}, type: Directory}}
        - {name: tmp, emptyDir: {sizeLimit: 16Mi}}
        {{- if $gke }}
        - {name: gke-driver, hostPath: {path: /home/kubernetes/bin/nvidia}}
        {{- end }}
        {{- with $agent.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
