# The pod with which a new replica warms up. It has the parts that most GPU pods have after
# admission, so that the code which reads them gets compiled. It is never sent to the API server.
apiVersion: v1
kind: Pod
metadata:
  namespace: default
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels: {app.kubernetes.io/name: warm-up, pod-template-hash: 5d8f7c6b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: warm-up, uid: warm-up, controller: true}]
  managedFields:
    - manager: kube-controller-manager
      operation: Update
      time: "2026-01-01T00:00:00Z"
      fieldsV1: {"f:metadata": {"f:labels": {".": {}}}, "f:spec": {"f:containers": {".": {}}, "f:volumes": {".": {}}}}
spec:
  priority: 0
  preemptionPolicy: PreemptLowerPriority
  tolerations:
    - {operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: nvidia.com/gpu.compute.major, operator: NotIn, values: ["3", "5"]}]
  containers:
    - name: main
      image: nvidia/cuda:12.0.0-runtime-ubuntu22.04
      command: [python3, serve.py]
      args: [--model=/models/current, --port, "8000"]
      env:
        - {name: HF_HOME, value: /models}
        - {name: LOG_LEVEL, value: info}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      ports: [{containerPort: 8000, protocol: TCP}]
      resources:
        requests: {cpu: 500m, memory: 2Gi}
        limits: {memory: 2Gi}
      readinessProbe: {httpGet: {path: /health, port: 8000}}
      volumeMounts: [{name: models, mountPath: /models}]
  volumes: [{name: models, emptyDir: {}}]
status:
  phase: Pending
