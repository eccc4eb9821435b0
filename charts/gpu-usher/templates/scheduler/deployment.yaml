{{- if eq .Values.scheduler.mode "bundled" }}
{{- $name := include "usher.name" . }}
{{- $bundled := .Values.scheduler.bundled -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "usher.metadata" (list . "-scheduler") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "usher.selector" (list . "scheduler") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "usher.labels" (list . "scheduler") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "usher.bundledScheduler" . | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}-scheduler
      {{- include "usher.podSettings" . | nindent 6 }}
      {{- /*
      Only nodeAffinity is copied. The user's pod affinity and anti-affinity were written for the replicas,
      and could keep the scheduler off every node.
      */}}
      {{- with pick .Values.affinity "nodeAffinity" }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints: {{- include "usher.spreadOverNodes" (list . "scheduler") | nindent 8 }}
      containers:
        - name: scheduler
          image: {{ $bundled.image.repository }}:{{ include "usher.schedulerTag" . }}
          command: [kube-scheduler]
          args:
            - --config=/etc/usher/config/scheduler.yaml
            - --bind-address=0.0.0.0
            - --secure-port={{ .Values.ports.scheduler }}
            # This spares a RoleBinding in kube-system. Probes need no client certificate.
            - --authentication-skip-lookup
            {{- with include "usher.schedulerEmulates" . }}
            - --emulated-version={{ . }}
            {{- end }}
            {{- if .Capabilities.APIVersions.Has "resource.k8s.io/v1" }}
            {{- if or (hasPrefix "35" .Capabilities.KubeVersion.Minor) (lookup "resource.k8s.io/v1" "DeviceClass" "" "gpu.nvidia.com" | dig "spec" "extendedResourceName" "") }}
            # Pods may ask for a GPU class as an extended resource, which needs this gate before 1.36.
            - --feature-gates=DRAExtendedResource=true
            {{- end }}
            {{- end }}
            {{- with $bundled.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: scheduler, containerPort: {{ .Values.ports.scheduler }}}
          livenessProbe:
            httpGet: {path: /healthz, port: scheduler, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: scheduler, scheme: HTTPS}
            timeoutSeconds: 5
          resources: {{- toYaml $bundled.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/usher/config, readOnly: true}
            - {name: extender, mountPath: /etc/usher/extender, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        # The kubelet starts the container only once a replica has stored these keys.
        - name: extender
          secret:
            secretName: {{ include "usher.extenderSecret" . }}
            items: [{key: ca.crt, path: ca.crt}, {key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
{{- end }}
