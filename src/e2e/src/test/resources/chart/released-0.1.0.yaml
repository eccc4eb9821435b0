# What chart 0.1.0 (commit dcc1f27) renders, but for its keys, which Helm generates here as it did there:
#   helm template gpu-usher charts/gpu-usher -n usher-system --kube-version 1.34.3 --set-json 'config.images.registries=[]' \
#     --set image.repository=example.test/gpu-usher,config.shutdownDelay=2,webhook.timeoutSeconds=30,scheduler.mode=external
{{- $serverCa := genCA "gpu-usher-ca" 3650 }}
{{- $server := genSignedCert "gpu-usher" nil (list "gpu-usher.usher-system.svc") 3650 $serverCa }}
{{- $clientCa := genCA "gpu-usher-client-ca" 3650 }}
{{- $client := genSignedCert "kube-scheduler" nil nil 3650 $clientCa }}
---
# Source: gpu-usher/templates/priorityclass.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
value: 1000000000
description: For GPU Usher's own pods, which GPU pods depend on.

---
# Source: gpu-usher/templates/poddisruptionbudget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-usher
      app.kubernetes.io/instance: "gpu-usher"
      app.kubernetes.io/component: service

---
# Source: gpu-usher/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0

---
# Source: gpu-usher/templates/tls/client-secret.yaml
apiVersion: v1
kind: Secret
metadata:
  namespace: "usher-system"
  name: gpu-usher-client
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $clientCa.Cert }}
  names.json: eyJkbnNOYW1lcyI6W10sImlwQWRkcmVzc2VzIjpbXX0=
  tls.crt: {{ b64enc $client.Cert }}
  tls.key: {{ b64enc $client.Key }}

---
# Source: gpu-usher/templates/tls/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  namespace: "usher-system"
  name: gpu-usher-tls
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $serverCa.Cert }}
  names.json: eyJkbnNOYW1lcyI6WyJncHUtdXNoZXIudXNoZXItc3lzdGVtLnN2YyJdLCJpcEFkZHJlc3NlcyI6W119
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}

---
# Source: gpu-usher/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
data:
  usher.yaml: |
    console:
      address: 127.0.0.1
      port: 8081
    extender:
      address: 0.0.0.0
      certFile: /etc/usher/tls/tls.crt
      clientCaFile: /etc/usher/client-ca/ca.crt
      keyFile: /etc/usher/tls/tls.key
      port: 8888
    images:
      registries: []
    mode: enforce
    namespace: usher-system
    ops:
      address: 0.0.0.0
      port: 8080
    resources:
    - nvidia.com/gpu
    - nvidia.com/gpu.shared
    - nvidia.com/mig-*
    runtimeClass: nvidia
    shutdownDelay: 2
    webhook:
      address: 0.0.0.0
      certFile: /etc/usher/tls/tls.crt
      keyFile: /etc/usher/tls/tls.key
      port: 8443
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}
    percentageOfNodesToScore: 100
    profiles:
      - schedulerName: default-scheduler
        pluginConfig:
          - name: DefaultPreemption
            args: {minCandidateNodesPercentage: 100}
    extenders:
      - urlPrefix: https://EXTENDER_IP:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        nodeCacheCapable: true
        httpTimeout: 2s
        weight: 5
        ignorable: false
        enableHTTPS: true
        tlsConfig:
          serverName: gpu-usher.usher-system.svc
          caFile: /etc/kubernetes/gpu-usher/ca.crt
          certFile: /etc/kubernetes/gpu-usher/tls.crt
          keyFile: /etc/kubernetes/gpu-usher/tls.key
        # Never empty: that sends every pod here, and an outage would then stop them all.
        managedResources:
          - name: nvidia.com/gpu
          - name: nvidia.com/gpu.shared
          - name: nvidia.com/mig-1g.5gb
          - name: nvidia.com/mig-1g.5gb.shared
          - name: nvidia.com/mig-1g.5gb.me
          - name: nvidia.com/mig-1g.5gb.me.shared
          - name: nvidia.com/mig-1g.6gb
          - name: nvidia.com/mig-1g.6gb.shared
          - name: nvidia.com/mig-1g.6gb.me
          - name: nvidia.com/mig-1g.6gb.me.shared
          - name: nvidia.com/mig-1g.10gb
          - name: nvidia.com/mig-1g.10gb.shared
          - name: nvidia.com/mig-1g.10gb.me
          - name: nvidia.com/mig-1g.10gb.me.shared
          - name: nvidia.com/mig-1g.12gb
          - name: nvidia.com/mig-1g.12gb.shared
          - name: nvidia.com/mig-1g.12gb.me
          - name: nvidia.com/mig-1g.12gb.me.shared
          - name: nvidia.com/mig-1g.18gb
          - name: nvidia.com/mig-1g.18gb.shared
          - name: nvidia.com/mig-1g.18gb.me
          - name: nvidia.com/mig-1g.18gb.me.shared
          - name: nvidia.com/mig-1g.20gb
          - name: nvidia.com/mig-1g.20gb.shared
          - name: nvidia.com/mig-1g.23gb
          - name: nvidia.com/mig-1g.23gb.shared
          - name: nvidia.com/mig-1g.23gb.me
          - name: nvidia.com/mig-1g.23gb.me.shared
          - name: nvidia.com/mig-1g.24gb
          - name: nvidia.com/mig-1g.24gb.shared
          - name: nvidia.com/mig-1g.35gb
          - name: nvidia.com/mig-1g.35gb.shared
          - name: nvidia.com/mig-1g.45gb
          - name: nvidia.com/mig-1g.45gb.shared
          - name: nvidia.com/mig-1g.47gb
          - name: nvidia.com/mig-1g.47gb.shared
          - name: nvidia.com/mig-2g.10gb
          - name: nvidia.com/mig-2g.10gb.shared
          - name: nvidia.com/mig-2g.12gb
          - name: nvidia.com/mig-2g.12gb.shared
          - name: nvidia.com/mig-2g.12gb.me
          - name: nvidia.com/mig-2g.12gb.me.shared
          - name: nvidia.com/mig-2g.20gb
          - name: nvidia.com/mig-2g.20gb.shared
          - name: nvidia.com/mig-2g.24gb
          - name: nvidia.com/mig-2g.24gb.shared
          - name: nvidia.com/mig-2g.35gb
          - name: nvidia.com/mig-2g.35gb.shared
          - name: nvidia.com/mig-2g.45gb
          - name: nvidia.com/mig-2g.45gb.shared
          - name: nvidia.com/mig-2g.47gb
          - name: nvidia.com/mig-2g.47gb.shared
          - name: nvidia.com/mig-2g.48gb
          - name: nvidia.com/mig-2g.48gb.shared
          - name: nvidia.com/mig-3g.20gb
          - name: nvidia.com/mig-3g.20gb.shared
          - name: nvidia.com/mig-3g.40gb
          - name: nvidia.com/mig-3g.40gb.shared
          - name: nvidia.com/mig-3g.47gb
          - name: nvidia.com/mig-3g.47gb.shared
          - name: nvidia.com/mig-3g.48gb
          - name: nvidia.com/mig-3g.48gb.shared
          - name: nvidia.com/mig-3g.71gb
          - name: nvidia.com/mig-3g.71gb.shared
          - name: nvidia.com/mig-3g.90gb
          - name: nvidia.com/mig-3g.90gb.shared
          - name: nvidia.com/mig-3g.93gb
          - name: nvidia.com/mig-3g.93gb.shared
          - name: nvidia.com/mig-4g.20gb
          - name: nvidia.com/mig-4g.20gb.shared
          - name: nvidia.com/mig-4g.24gb
          - name: nvidia.com/mig-4g.24gb.shared
          - name: nvidia.com/mig-4g.40gb
          - name: nvidia.com/mig-4g.40gb.shared
          - name: nvidia.com/mig-4g.47gb
          - name: nvidia.com/mig-4g.47gb.shared
          - name: nvidia.com/mig-4g.48gb
          - name: nvidia.com/mig-4g.48gb.shared
          - name: nvidia.com/mig-4g.71gb
          - name: nvidia.com/mig-4g.71gb.shared
          - name: nvidia.com/mig-4g.90gb
          - name: nvidia.com/mig-4g.90gb.shared
          - name: nvidia.com/mig-4g.93gb
          - name: nvidia.com/mig-4g.93gb.shared
          - name: nvidia.com/mig-4g.96gb
          - name: nvidia.com/mig-4g.96gb.shared
          - name: nvidia.com/mig-7g.40gb
          - name: nvidia.com/mig-7g.40gb.shared
          - name: nvidia.com/mig-7g.80gb
          - name: nvidia.com/mig-7g.80gb.shared
          - name: nvidia.com/mig-7g.94gb
          - name: nvidia.com/mig-7g.94gb.shared
          - name: nvidia.com/mig-7g.96gb
          - name: nvidia.com/mig-7g.96gb.shared
          - name: nvidia.com/mig-7g.141gb
          - name: nvidia.com/mig-7g.141gb.shared
          - name: nvidia.com/mig-7g.180gb
          - name: nvidia.com/mig-7g.180gb.shared
          - name: nvidia.com/mig-7g.186gb
          - name: nvidia.com/mig-7g.186gb.shared

---
# Source: gpu-usher/templates/clusterrole.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, pods], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  # Tells a waiting pod's author the real reason.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # Wakes a pod that the extender refused, which the scheduler would park for five minutes.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}

---
# Source: gpu-usher/templates/clusterrolebinding.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-usher}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"

---
# Source: gpu-usher/templates/role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
rules:
  # Whether the scheduler and the agents are alive.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}

---
# Source: gpu-usher/templates/rolebinding.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-usher}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"

---
# Source: gpu-usher/templates/monitoring/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "usher-system"
  name: gpu-usher-metrics
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
  ports:
    - {name: ops, port: 8080, targetPort: ops}

---
# Source: gpu-usher/templates/scheduler/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "usher-system"
  name: gpu-usher-extender
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
spec:
  # One replica has to see all of a scheduler's calls to know which pods are in flight.
  sessionAffinity: ClientIP
  selector:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
  ports:
    - {name: extender, port: 8888, targetPort: extender}

---
# Source: gpu-usher/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
spec:
  selector:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
  ports:
    - {name: webhook, port: 443, targetPort: webhook}

---
# Source: gpu-usher/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "usher-system"
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
spec:
  replicas: 2
  strategy:
    # On the host's network, a new replica may need the ports of an old one.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-usher
      app.kubernetes.io/instance: "gpu-usher"
      app.kubernetes.io/component: service
  template:
    metadata:
      labels:
        app.kubernetes.io/component: service
        app.kubernetes.io/instance: gpu-usher
        app.kubernetes.io/managed-by: Helm
        app.kubernetes.io/name: gpu-usher
        app.kubernetes.io/version: 0.1.0
        helm.sh/chart: gpu-usher-0.1.0
      annotations:
        kubectl.kubernetes.io/default-container: usher
        checksum/config: 965cd0690e1ed25530bc783072694f7f3ef261de5a5788d48ab805229785d93d
    spec:
      serviceAccountName: gpu-usher
      priorityClassName: gpu-usher
      enableServiceLinks: false
      terminationGracePeriodSeconds: 32
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gpu-usher
              app.kubernetes.io/instance: "gpu-usher"
              app.kubernetes.io/component: service
      containers:
        - name: usher
          image: "example.test/gpu-usher:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, --config, /etc/usher/config/usher.yaml]
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: ops, containerPort: 8080}
            - {name: extender, containerPort: 8888}
          startupProbe:
            httpGet: {path: /livez, port: ops}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /livez, port: ops}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 768Mi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/usher/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: client-ca, mountPath: /etc/usher/client-ca, readOnly: true}
            - {name: tls, mountPath: /etc/usher/tls, readOnly: true}
      volumes:
        - {name: config, configMap: {name: gpu-usher}}
        - {name: tmp, emptyDir: {sizeLimit: 128Mi}}
        - {name: client-ca, secret: {"items":[{"key":"ca.crt","path":"ca.crt"}],"secretName":"gpu-usher-client"}}
        - {name: tls, secret: {"secretName":"gpu-usher-tls"}}

---
# Source: gpu-usher/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.1.0
webhooks:
  - name: pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig:
      service: {namespace: "usher-system", name: gpu-usher, port: 443, path: /mutate}
      caBundle: {{ b64enc $serverCa.Cert }}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - usher-system
        - gpu-operator
        - gpu-operator-resources
        - nvidia-gpu-operator
        - nvidia-device-plugin
    matchConditions:
      - name: asks-for-a-gpu
        # Validation has not run yet, so even `containers` may be null.
        expression: >-
          [object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c,
          c.?resources.?limits.orValue({}).exists(name, name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$'))))
      - name: not-a-mirror-pod
        expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
