apiVersion: v1
kind: Pod
metadata:
  generateName: gpu-usher-probe-
  # A node that has been closed is to be tried too.
  annotations: {gpu-usher.io/mode: warn}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  tolerations: [{operator: Exists}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: []}]}]
  containers:
    - name: probe
      command: [python3, -c]
      terminationMessagePolicy: FallbackToLogsOnError
      # As in NVIDIA's images. GKE mounts the driver there.
      env:
        - {name: LD_LIBRARY_PATH, value: "/usr/local/nvidia/lib:/usr/local/nvidia/lib64"}
        - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
