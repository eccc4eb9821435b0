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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
value: 1000000000
description: For GPU Usher's own pods, which GPU pods depend on.

---
# Source: gpu-usher/templates/poddisruptionbudget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "usher-system"
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-usher
      app.kubernetes.io/instance: "gpu-usher"
      app.kubernetes.io/component: scheduler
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-usher
      app.kubernetes.io/instance: "gpu-usher"
      app.kubernetes.io/component: service

---
# Source: gpu-usher/templates/scheduler/account.yaml
# Only the stock kube-scheduler runs as this account, which can bind and delete any pod.
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "usher-system"
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0

---
# Source: gpu-usher/templates/webhook/started.yaml
# No pod runs as this account, and it has no rights. It is the parameter of the policies that refuse
# GPU pods in an outage: they apply only while it exists and has the label status.gpu-usher.io/started.
# So a release that never started, or whose namespace or webhook is gone, blocks nothing.
#
# The API server always watches ServiceAccounts. For a kind such as Lease it would start a watch of
# the whole cluster, stop it at an uninstall, and judge the next install by that stale cache.
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "usher-system"
  name: gpu-usher-started
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: started
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
automountServiceAccountToken: false

---
# Source: gpu-usher/templates/tls/secrets.yaml
apiVersion: v1
kind: Secret
metadata:
  namespace: "usher-system"
  name: gpu-usher-tls
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
---
# Source: gpu-usher/templates/tls/secrets.yaml
apiVersion: v1
kind: Secret
metadata:
  namespace: "usher-system"
  name: gpu-usher-extender-tls
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0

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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
data:
  usher.yaml: |
    console:
      address: 127.0.0.1
      port: 8081
    deviceClasses:
    - gpu.nvidia.com
    - mig.nvidia.com
    extender:
      address: 0.0.0.0
      alwaysPack: true
      certFile: /etc/usher/extender/tls.crt
      clientCaFile: /etc/usher/extender/ca.crt
      keyFile: /etc/usher/extender/tls.key
      maxWaitMillis: 4000
      port: 8888
    failures:
      action: avoid
      forgetAfter: 30d
      readLogs: true
    images:
      inspect: false
    mode: enforce
    models:
      hub: ""
    namespace: usher-system
    ops:
      address: 0.0.0.0
      port: 8080
    resources:
    - nvidia.com/gpu
    - nvidia.com/gpu.shared
    - nvidia.com/mig-*
    routePodsWithClaims: true
    runtimeClass: nvidia
    schedulerLease: gpu-usher-scheduler
    schedulerName: gpu-usher
    shutdownDelay: 5
    webhook:
      address: 0.0.0.0
      certFile: /etc/usher/tls/tls.crt
      keyFile: /etc/usher/tls/tls.key
      port: 8443
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {qps: 200, burst: 400}
    leaderElection:
      leaderElect: true
      resourceNamespace: "usher-system"
      resourceName: gpu-usher-scheduler
    # If the extender refuses a whole sample of nodes, the scheduler looks no further.
    percentageOfNodesToScore: 100
    profiles:
      - pluginConfig:
        - args:
            defaultConstraints: []
            defaultingType: List
          name: PodTopologySpread
        - args:
            minCandidateNodesPercentage: 100
          name: DefaultPreemption
        plugins:
          score:
            disabled:
            - name: NodeResourcesFit
            - name: NodeResourcesBalancedAllocation
            - name: ImageLocality
            enabled:
            - name: NodeAffinity
              weight: 100
            - name: InterPodAffinity
              weight: 100
            - name: PodTopologySpread
              weight: 100
            - name: TaintToleration
              weight: 400
        schedulerName: gpu-usher
    extenders:
      # No managedResources: only GPU pods are routed here, and MIG names cannot be listed in full.
      - urlPrefix: https://gpu-usher-extender.usher-system.svc:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        nodeCacheCapable: true
        httpTimeout: 5s
        weight: 1
        ignorable: false
        enableHTTPS: true
        tlsConfig:
          serverName: gpu-usher-extender.usher-system.svc
          caFile: /etc/usher/extender/ca.crt
          certFile: /etc/usher/extender/tls.crt
          keyFile: /etc/usher/extender/tls.key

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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, pods], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  # The nodes that Karpenter may add.
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  # The flavors among which Kueue chooses for a workload, and the quota that its queue has of each.
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues, localqueues, resourceflavors], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices], verbs: [list, watch]}
  # A ConfigMap that a GPU pod names may hold its model and its engine's flags.
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  # A Ray Serve worker's model is named only in its RayService.
  - {apiGroups: [ray.io], resources: [rayservices], verbs: [get]}
  # Tells a waiting pod's author the real reason.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # A missing runtime handler shows only in the kubelet's Events.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  # The end of a failed GPU container's log tells why it failed.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # A pod with a volume is nominated only for a node that can mount it.
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  # Nominates nodes, and wakes a pod that the extender refused, which would wait five minutes.
  # With Kafka, records a pod's failure, so that every replica derives its event.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [gpu-usher]
    # The replicas tell the API server which CA to trust. An admission policy holds the patch to the caBundle.
    verbs: [get, list, watch, patch]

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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-usher}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"

---
# Source: gpu-usher/templates/scheduler/account.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-usher-kube-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects:
  - kind: ServiceAccount
    name: gpu-usher-scheduler
    namespace: "usher-system"
---
# Source: gpu-usher/templates/scheduler/account.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-usher-volume-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects:
  - kind: ServiceAccount
    name: gpu-usher-scheduler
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
rules:
  # Whether the scheduler and the agents are alive.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  # What failures teach, and the elections. RBAC cannot hold a create to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: ["gpu-usher-learned"]}
  # A replica has the webhook label this account, which turns the policies for an outage on.
  # Some clusters demand the right to delete an object from whoever gives it an owner.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, patch, delete], resourceNames: [gpu-usher-started]}
  # The generated certificates. A deleted Secret is created again by server-side apply, which RBAC can hold to a name.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, patch, create], resourceNames: ["gpu-usher-tls","gpu-usher-extender-tls"]}

---
# Source: gpu-usher/templates/scheduler/account.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "usher-system"
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
rules:
  # The stock role already allows creating a Lease.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: [gpu-usher-scheduler]}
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-usher}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"

---
# Source: gpu-usher/templates/scheduler/account.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "usher-system"
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-usher-scheduler}
subjects:
  - kind: ServiceAccount
    name: gpu-usher-scheduler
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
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
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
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
        app.kubernetes.io/version: 0.3.0
        helm.sh/chart: gpu-usher-0.3.0
      annotations:
        checksum/config: 72cdb5c4e90d17471ab8939b37798ce8e889c297a4a5e6321fe5d5a09cf96393
    spec:
      serviceAccountName: gpu-usher
      priorityClassName: gpu-usher
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      imagePullSecrets: []
      nodeSelector:
        kubernetes.io/os: linux
      tolerations: []
      terminationGracePeriodSeconds: 35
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
          image: "example.test/gpu-usher:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config=/etc/usher/config/usher.yaml
            - --started-account=gpu-usher-started
            - --started-account-owner=gpu-usher
            - --webhook-configuration=gpu-usher
            - --tls-secret=gpu-usher-tls
            - --tls-folder=/etc/usher/tls
            - "--tls-name=gpu-usher.usher-system.svc"
            - --extender-secret=gpu-usher-extender-tls
            - --extender-folder=/etc/usher/extender
            - --extender-name=gpu-usher-extender.usher-system.svc
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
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
            - {name: extender, mountPath: /etc/usher/extender}
            - {name: tls, mountPath: /etc/usher/tls}
      volumes:
        - {name: config, configMap: {name: gpu-usher}}
        - {name: tmp, emptyDir: {sizeLimit: 128Mi}}
        # The replica writes these itself: the kubelet would take a minute to show a filled Secret.
        - {name: extender, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        # The replica writes these itself: the kubelet would take a minute to show a filled Secret.
        - {name: tls, emptyDir: {medium: Memory, sizeLimit: 1Mi}}

---
# Source: gpu-usher/templates/scheduler/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "usher-system"
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-usher
      app.kubernetes.io/instance: "gpu-usher"
      app.kubernetes.io/component: scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/instance: gpu-usher
        app.kubernetes.io/managed-by: Helm
        app.kubernetes.io/name: gpu-usher
        app.kubernetes.io/version: 0.3.0
        helm.sh/chart: gpu-usher-0.3.0
      annotations:
        checksum/config: 03e12075971d423c1044eacf39ee0eb710acbdd9eaac1091d7176fe455bf8600
    spec:
      serviceAccountName: gpu-usher-scheduler
      priorityClassName: gpu-usher
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      imagePullSecrets: []
      nodeSelector:
        kubernetes.io/os: linux
      tolerations: []
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gpu-usher
              app.kubernetes.io/instance: "gpu-usher"
              app.kubernetes.io/component: scheduler
      containers:
        - name: scheduler
          image: registry.k8s.io/kube-scheduler:v1.34.3
          command: [kube-scheduler]
          args:
            - --config=/etc/usher/config/scheduler.yaml
            - --bind-address=0.0.0.0
            - --secure-port=10259
            # This spares a RoleBinding in kube-system. Probes need no client certificate.
            - --authentication-skip-lookup
          ports:
            - {name: scheduler, containerPort: 10259}
          livenessProbe:
            httpGet: {path: /healthz, port: scheduler, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: scheduler, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/usher/config, readOnly: true}
            - {name: extender, mountPath: /etc/usher/extender, readOnly: true}
      volumes:
        - {name: config, configMap: {name: gpu-usher}}
        # The kubelet starts the container only once a replica has stored these keys.
        - name: extender
          secret:
            secretName: gpu-usher-extender-tls
            items: [{key: ca.crt, path: ca.crt}, {key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]

---
# Source: gpu-usher/templates/webhook/configuration.yaml
# Every entry fails open. Under webhook.failurePolicy, a ValidatingAdmissionPolicy then refuses the
# GPU pods that no replica has answered for.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
  annotations:
    gpu-usher.io/ca-bundle: left-to-the-replicas
webhooks:
  # New GPU pods get their runtime class, tolerations, node affinity and scheduler.
  - name: pods.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    objectSelector: {}
    matchConditions:
      - name: asks-for-a-gpu
        expression: |-
          [object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(containers,
            containers != null && containers.exists(container,
              container.?resources.?requests.orValue({}).exists(name,
                name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
                container.resources.requests[name] != '0'))) ||
          object.spec.?resourceClaims.orValue([]).exists(claim,
            [claim.?name, claim.?resourceClaimName, claim.?resourceClaimTemplateName].exists(name,
              name.orValue('').matches('gpu|mig|nvidia|cuda')))
      - name: not-a-mirror-pod
        expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
    # A second call hides the GPUs from the sidecars that later webhooks inject.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

  # Any other DRA claim may still ask for a GPU, which only the service can tell. Most ask for a NIC
  # or the like, so the timeout is short: a frozen replica delays these pods by no more than that.
  - name: other-devices.pods.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"DoesNotExist"}]}
    matchConditions:
      - name: has-only-other-claims
        expression: |-
          has(object.spec.resourceClaims) &&
          !object.spec.?resourceClaims.orValue([]).exists(claim,
            [claim.?name, claim.?resourceClaimName, claim.?resourceClaimTemplateName].exists(name,
              name.orValue('').matches('gpu|mig|nvidia|cuda'))) &&
          ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(containers,
            containers != null && containers.exists(container,
              container.?resources.?requests.orValue({}).exists(name,
                name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
                container.resources.requests[name] != '0')))
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 1
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

  # A generated GPU claim gets a selector for the devices that its pod can use.
  - name: claims.gpu-usher.io
    rules:
      - {operations: [CREATE], apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    matchConditions:
      - name: is-generated-for-a-pod
        expression: "object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()"
      - name: asks-for-a-gpu
        expression: |-
          object.spec.?devices.?requests.orValue([]).exists(request,
            (has(request.exactly) ? [request.exactly] : request.?firstAvailable.orValue([])).exists(choice,
              choice.?deviceClassName.orValue('') in ["gpu.nvidia.com","mig.nvidia.com"] &&
              !choice.?adminAccess.orValue(false)))
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

  # Under the runtime class that Usher adds, a container of `kubectl debug` would see every GPU.
  - name: ephemeral-containers.gpu-usher.io
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

  # A GPU workload gets warnings, and one that Kueue admits by its templates also gets its affinity.
  # No workload is ever refused.
  - name: workloads.gpu-usher.io
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], scope: Namespaced}
      # These custom kinds are sent only with Kueue's label. A rule for an API that the cluster lacks matches nothing.
      - {operations: [CREATE, UPDATE], apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], resources: [jobsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [leaderworkerset.x-k8s.io], apiVersions: [v1], resources: [leaderworkersets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [ray.io], apiVersions: [v1], resources: [rayclusters, rayjobs], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [kubeflow.org], apiVersions: [v1, v2beta1], resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    matchConditions:
      - name: asks-for-a-gpu
        expression: |-
          !(request.kind.group in ['apps', 'batch']) ?
          'kueue.x-k8s.io/queue-name' in object.metadata.?labels.orValue({}) :
          [(has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template.spec].exists(pod,
            has(pod.resourceClaims) ||
            [pod.?containers.orValue(null), pod.?initContainers.orValue(null)].exists(containers,
              containers != null && containers.exists(container,
                container.?resources.?limits.orValue({}).exists(name,
                  name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
                  container.resources.limits[name] != '0'))) ||
            [pod.?containers.orValue(null), pod.?initContainers.orValue(null)].exists(containers,
              containers != null && containers.exists(container,
                container.?resources.?requests.orValue({}).exists(name,
                  name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
                  container.resources.requests[name] != '0'))))
      - name: has-a-new-template
        expression: |-
          oldObject == null ||
          (!(request.kind.group in ['apps', 'batch']) ? object.spec != oldObject.spec :
            (has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template !=
            (has(oldObject.spec.jobTemplate) ? oldObject.spec.jobTemplate.spec : oldObject.spec).template)
    # Kueue may add its default queue's label after the first call.
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 3
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

  # A replica patches the ServiceAccount gpu-usher-started, and the webhook answers
  # with a label. The label so proves that the API server has reached a ready replica.
  - name: started.gpu-usher.io
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], scope: Namespaced}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "usher-system"}}
    objectSelector: {matchLabels: {app.kubernetes.io/component: started}}
    matchConditions:
      - name: from-a-replica
        expression: request.userInfo.username == 'system:serviceaccount:usher-system:gpu-usher'
    timeoutSeconds: 5
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: gpu-usher
        namespace: usher-system
        path: /mutate
        port: 443
    failurePolicy: Ignore
    sideEffects: None

---
# Source: gpu-usher/templates/certificate-policy.yaml
# RBAC grants whole objects. This policy holds the replicas to what their certificates need.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-certificates
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations]
        resourceNames: [gpu-usher]
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets], resourceNames: ["gpu-usher-tls","gpu-usher-extender-tls"]}
  matchConditions:
    - name: from-a-replica
      expression: request.userInfo.username == 'system:serviceaccount:usher-system:gpu-usher'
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
# Source: gpu-usher/templates/sandbox-events.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-events
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: ["", events.k8s.io], apiVersions: [v1], resources: [events], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: of-a-failed-sandbox
      expression: object.?reason.orValue('') == 'FailedCreatePodSandBox'
  validations:
    # A kubelet may, whatever it is called. The roles edit and admin may not.
    - message: only those who may write a pod's status may report that its sandbox failed
      reason: Forbidden
      expression: >-
        authorizer.group('').resource('pods').subresource('status').namespace(request.namespace).check('patch').allowed()
---
# Source: gpu-usher/templates/scheduler/policy.yaml
# The role system:kube-scheduler includes the Lease of the cluster's own scheduler. Whoever held that
# Lease would stop all scheduling, so this policy takes the right away again.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases]}
      - {operations: [UPDATE], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases], resourceNames: [kube-scheduler]}
      - {operations: ["*"], apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leasecandidates]}
  matchConditions:
    - name: from-the-bundled-scheduler
      expression: request.userInfo.username == 'system:serviceaccount:usher-system:gpu-usher-scheduler'
  validations:
    - expression: request.namespace == 'usher-system' && request.name == 'gpu-usher-scheduler'
      reason: Forbidden
      message: the bundled scheduler may hold only its own Lease
---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-pods
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  paramKind: {apiVersion: v1, kind: ServiceAccount}
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"DoesNotExist"}]}
  matchConditions:
    - name: asks-for-a-gpu
      expression: |-
        [object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(containers,
          containers != null && containers.exists(container,
            container.?resources.?requests.orValue({}).exists(name,
              name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
              container.resources.requests[name] != '0')))
    - name: not-a-mirror-pod
      expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
  variables:
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    # A loop over a map takes quadratic time, so among very many keys only the exact spelling is tried.
    - name: annotatedModes
      expression: |-
        (size(variables.annotations) > 200 ? dyn(['gpu-usher.io/mode']) : dyn(variables.annotations))
          .filter(key, key.lowerAscii() == 'gpu-usher.io/mode' && key in variables.annotations)
          .map(key, variables.annotations[key].trim().lowerAscii())
          .filter(mode, mode in ['enforce', 'warn', 'audit'])
    - name: namespaceMode
      expression: namespaceObject.metadata.?labels[?'gpu-usher.io/mode'].orValue('enforce').lowerAscii()
    - name: failsClosed
      expression: variables.annotatedModes[?0].orValue(variables.namespaceMode) == 'enforce'
    - name: answered
      expression: |-
        'status.gpu-usher.io/needs' in variables.annotations ||
        object.metadata.?labels[?'status.gpu-usher.io/needs-omitted'].hasValue() ||
        object.metadata.?labels[?'status.gpu-usher.io/reviewed'].hasValue()
    # The API server never sends Usher a pod that gets its GPU only from a later webhook, so refusing
    # such a pod would last for ever. managedFields lists what the pod's creator wrote.
    - name: gpuCameFromAnotherWebhook
      expression: |-
        has(dyn(object).metadata.managedFields) &&
        !dyn(object).metadata.managedFields.exists(manager,
          ['f:containers', 'f:initContainers'].exists(list,
            manager.?fieldsV1[?'f:spec'][?list].orValue({}).exists(container,
              ['f:limits', 'f:requests'].exists(amounts,
                manager.fieldsV1['f:spec'][list][container][?'f:resources'][?amounts].orValue({}).exists(name,
                  name.matches(r'^f:(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$'))))))
  validations:
    - expression: variables.answered || !variables.failsClosed || variables.gpuCameFromAnotherWebhook
      reason: Forbidden
      message: >-
        GPU Usher did not answer, so this GPU pod is refused. Try again once a replica is ready:
        kubectl -n usher-system get pods.
        To get in unchecked, annotate the pod or label its namespace gpu-usher.io/mode=warn.
        An administrator can take GPU Usher out of the path with: usher reschedule --switch-off
---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-debug
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  paramKind: {apiVersion: v1, kind: ServiceAccount}
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers]}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
  matchConditions:
    - name: has-a-runtime-class
      expression: has(object.spec.runtimeClassName)
    - name: asks-for-a-gpu
      expression: |-
        [object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(containers,
          containers != null && containers.exists(container,
            container.?resources.?requests.orValue({}).exists(name,
              name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*|deviceclass\.resource\.kubernetes\.io/gpu\.nvidia\.com|deviceclass\.resource\.kubernetes\.io/mig\.nvidia\.com)$') &&
              container.resources.requests[name] != '0')))
  variables:
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    # A loop over a map takes quadratic time, so among very many keys only the exact spelling is tried.
    - name: annotatedModes
      expression: |-
        (size(variables.annotations) > 200 ? dyn(['gpu-usher.io/mode']) : dyn(variables.annotations))
          .filter(key, key.lowerAscii() == 'gpu-usher.io/mode' && key in variables.annotations)
          .map(key, variables.annotations[key].trim().lowerAscii())
          .filter(mode, mode in ['enforce', 'warn', 'audit'])
    - name: namespaceMode
      expression: namespaceObject.metadata.?labels[?'gpu-usher.io/mode'].orValue('enforce').lowerAscii()
    - name: failsClosed
      expression: variables.annotatedModes[?0].orValue(variables.namespaceMode) == 'enforce'
    - name: answered
      expression: |-
        object.spec.?ephemeralContainers.orValue([]).all(container,
          oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == container.name) ||
          container.?env.orValue([]).filter(variable, variable.name == 'NVIDIA_VISIBLE_DEVICES')
            .map(variable, variable.?value.orValue('')) == ['void'])
  validations:
    - expression: variables.answered || !variables.failsClosed
      reason: Forbidden
      message: >-
        GPU Usher did not answer, so this debug container is refused. Try again once a replica is ready:
        kubectl -n usher-system get pods.
        To get in unchecked, annotate the pod or label its namespace gpu-usher.io/mode=warn.
        An administrator can take GPU Usher out of the path with: usher reschedule --switch-off
---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpu-usher-claims
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  paramKind: {apiVersion: v1, kind: ServiceAccount}
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {operations: [CREATE], apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims]}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
  matchConditions:
    - name: is-generated-for-a-pod
      expression: "object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()"
    - name: asks-for-a-gpu
      expression: |-
        object.spec.?devices.?requests.orValue([]).exists(request,
          (has(request.exactly) ? [request.exactly] : request.?firstAvailable.orValue([])).exists(choice,
            choice.?deviceClassName.orValue('') in ["gpu.nvidia.com","mig.nvidia.com"] &&
            !choice.?adminAccess.orValue(false)))
  variables:
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    # A loop over a map takes quadratic time, so among very many keys only the exact spelling is tried.
    - name: annotatedModes
      expression: |-
        (size(variables.annotations) > 200 ? dyn(['gpu-usher.io/mode']) : dyn(variables.annotations))
          .filter(key, key.lowerAscii() == 'gpu-usher.io/mode' && key in variables.annotations)
          .map(key, variables.annotations[key].trim().lowerAscii())
          .filter(mode, mode in ['enforce', 'warn', 'audit'])
    - name: namespaceMode
      expression: namespaceObject.metadata.?labels[?'gpu-usher.io/mode'].orValue('enforce').lowerAscii()
    - name: failsClosed
      expression: variables.annotatedModes[?0].orValue(variables.namespaceMode) == 'enforce'
    - name: answered
      expression: object.metadata.?labels[?'status.gpu-usher.io/reviewed'].hasValue()
  validations:
    - expression: variables.answered || !variables.failsClosed
      reason: Forbidden
      message: >-
        GPU Usher did not answer, so this GPU claim is refused. Try again once a replica is ready:
        kubectl -n usher-system get pods.
        To get in unchecked, label its namespace gpu-usher.io/mode=warn.
        An administrator can take GPU Usher out of the path with: usher reschedule --switch-off

---
# Source: gpu-usher/templates/certificate-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-certificates
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-certificates
  validationActions: [Deny]

---
# Source: gpu-usher/templates/sandbox-events.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-events
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-events
  validationActions: [Deny]

---
# Source: gpu-usher/templates/scheduler/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-scheduler
  validationActions: [Deny]

---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
# Refuses a new GPU pod that the webhook has not answered for.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-pods
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-pods
  validationActions: [Deny]
  paramRef:
    namespace: "usher-system"
    selector: {matchLabels: {status.gpu-usher.io/started: "true"}}
    parameterNotFoundAction: Allow
---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
# Refuses a container of `kubectl debug` from which the webhook has not hidden the node's GPUs.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-debug
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-debug
  validationActions: [Deny]
  paramRef:
    namespace: "usher-system"
    selector: {matchLabels: {status.gpu-usher.io/started: "true"}}
    parameterNotFoundAction: Allow
---
# Source: gpu-usher/templates/webhook/outage-policies.yaml
# Refuses a generated GPU claim that the webhook has not answered for. The claim controller tries again.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-claims
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.3.0
spec:
  policyName: gpu-usher-claims
  validationActions: [Deny]
  paramRef:
    namespace: "usher-system"
    selector: {matchLabels: {status.gpu-usher.io/started: "true"}}
    parameterNotFoundAction: Allow
