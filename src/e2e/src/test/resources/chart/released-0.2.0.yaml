# What chart 0.2.0 (commit fabef0c) renders:
#   helm template gpu-usher charts/gpu-usher -n usher-system --kube-version 1.34.3 --set-json 'config.images.registries=[]' \
#     --set image.repository=example.test/gpu-usher,config.shutdownDelay=2,webhook.timeoutSeconds=30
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
data:
  usher.yaml: |
    console:
      address: 127.0.0.1
      port: 8081
    deviceClasses:
    - gpu.nvidia.com
    - mig.nvidia.com
    extender:
      address: 127.0.0.1
      alwaysPack: true
      port: 8888
    failures:
      action: avoid
      forgetAfter: 30d
      readLogs: true
    images:
      inspect: false
      registries: []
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
    shutdownDelay: 2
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
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        nodeCacheCapable: true
        httpTimeout: 2s
        weight: 1
        ignorable: false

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
rules:
  - {apiGroups: [""], resources: [namespaces, nodes, pods], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  # The nodes that Karpenter may add.
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices], verbs: [list, watch]}
  # Tells a waiting pod's author the real reason.
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # A missing runtime handler shows only in the kubelet's Events.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  # The end of a failed GPU container's log tells why it failed.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Nominates nodes, and wakes a pod that the extender refused, which would wait five minutes.
  # With Kafka, records a pod's failure, so that every replica derives its event.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  # Tells the API server which CA to trust.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [get, list, watch, patch]
    resourceNames: [gpu-usher]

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-usher}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"

---
# Source: gpu-usher/templates/scheduler/clusterrolebindings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-usher-kube-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects:
  - kind: ServiceAccount
    name: gpu-usher
    namespace: "usher-system"
---
# Source: gpu-usher/templates/scheduler/clusterrolebindings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gpu-usher-volume-scheduler
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
rules:
  # Whether the scheduler and the agents are alive.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  # What failures teach, and the elections. RBAC cannot hold a create to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: ["gpu-usher-learned","gpu-usher-scheduler"]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, patch], resourceNames: ["gpu-usher-tls"]}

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
        app.kubernetes.io/version: 0.2.0
        helm.sh/chart: gpu-usher-0.2.0
      annotations:
        kubectl.kubernetes.io/default-container: usher
        checksum/config: b23926adc1e7688b2dbb131f62e6594b1d215aab20bd4849b20238a302fc82ae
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
          image: "example.test/gpu-usher:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config=/etc/usher/config/usher.yaml
            - --webhook-configuration=gpu-usher
            - --tls-secret=gpu-usher-tls
            - --tls-folder=/etc/usher/tls
            - "--tls-name=gpu-usher.usher-system.svc"
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: ops, containerPort: 8080}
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
            - {name: tls, mountPath: /etc/usher/tls}
        - name: scheduler
          image: registry.k8s.io/kube-scheduler:v1.34.3
          command: [kube-scheduler]
          args:
            - --config=/etc/usher/config/scheduler.yaml
            - --bind-address=0.0.0.0
            - --secure-port=10259
            # Spares a RoleBinding in kube-system. Probes need no client certificate.
            - --authentication-skip-lookup
          ports:
            - {name: scheduler, containerPort: 10259}
          livenessProbe:
            httpGet: {path: /healthz, port: scheduler, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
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
      volumes:
        - {name: config, configMap: {name: gpu-usher}}
        - {name: tmp, emptyDir: {sizeLimit: 128Mi}}
        # The replica writes these itself: the kubelet would take a minute to show a filled Secret.
        - {name: tls, emptyDir: {medium: Memory, sizeLimit: 1Mi}}

---
# Source: gpu-usher/templates/webhook/configuration.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gpu-usher
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
  annotations:
    gpu-usher.io/ca-bundle: left-to-the-replicas
webhooks:
  - name: pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"DoesNotExist"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-pod.pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"DoesNotExist"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: enforced-namespace.pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"In","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: enforced-namespace.unenforced-pod.pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"In","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-namespace.pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"Exists"},{"key":"gpu-usher.io/mode","operator":"NotIn","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(enforce)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-namespace.enforced-pod.pods.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"Exists"},{"key":"gpu-usher.io/mode","operator":"NotIn","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(enforce)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"DoesNotExist"}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-pod.ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"DoesNotExist"}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: enforced-namespace.ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"In","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: enforced-namespace.unenforced-pod.ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"In","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(warn|audit)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-namespace.ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"Exists"},{"key":"gpu-usher.io/mode","operator":"NotIn","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && ![object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ?
          dyn([''gpu-usher.io/mode'']) : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode''
          && key in all && all[key].matches(r''(?i)^[\s\pZ]*(enforce)[\s\pZ]*$''))) || has(object.spec.resourceClaims)
          && ![object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: unenforced-namespace.enforced-pod.ephemeral-containers.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"Exists"},{"key":"gpu-usher.io/mode","operator":"NotIn","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    objectSelector: {"matchExpressions":[{"key":"status.gpu-usher.io/runtime-class","operator":"Exists"}]}
    matchConditions:
      - expression: '[object.spec.?containers.orValue(null), object.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c, c.?resources.?limits.orValue({}).exists(name, name.matches(r''^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$''))))
          && [object.metadata.?annotations.orValue({})].exists(all, (size(all) > 200 ? dyn([''gpu-usher.io/mode''])
          : all).exists(key, key.lowerAscii() == ''gpu-usher.io/mode'' && key in all &&
          all[key].matches(r''(?i)^[\s\pZ]*(enforce)[\s\pZ]*$'')))'
        name: asks-for-a-gpu-under-this-policy
      - expression: '!object.metadata.?annotations[?''kubernetes.io/config.mirror''].hasValue()'
        name: not-a-mirror-pod
  - name: claims.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: ["resource.k8s.io"], apiVersions: [v1], resources: [resourceclaims], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"DoesNotExist"}]}
    matchConditions:
      - expression: object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()
        name: is-generated-for-a-pod
      - expression: 'object.spec.?devices.?requests.orValue([]).exists(request, (has(request.exactly)
          ? [request.exactly] : request.?firstAvailable.orValue([])).exists(way, way.?deviceClassName.orValue('''')
          in ["gpu.nvidia.com","mig.nvidia.com"] && !way.?adminAccess.orValue(false)))'
        name: asks-for-a-gpu
  - name: enforced-namespace.claims.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: ["resource.k8s.io"], apiVersions: [v1], resources: [resourceclaims], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"In","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()
        name: is-generated-for-a-pod
      - expression: 'object.spec.?devices.?requests.orValue([]).exists(request, (has(request.exactly)
          ? [request.exactly] : request.?firstAvailable.orValue([])).exists(way, way.?deviceClassName.orValue('''')
          in ["gpu.nvidia.com","mig.nvidia.com"] && !way.?adminAccess.orValue(false)))'
        name: asks-for-a-gpu
  - name: unenforced-namespace.claims.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 30
    # So that sidecars injected after us are hidden from the GPUs too.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE], apiGroups: ["resource.k8s.io"], apiVersions: [v1], resources: [resourceclaims], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]},{"key":"gpu-usher.io/mode","operator":"Exists"},{"key":"gpu-usher.io/mode","operator":"NotIn","values":["enforce","enforcE","enforCe","enforCE","enfoRce","enfoRcE","enfoRCe","enfoRCE","enfOrce","enfOrcE","enfOrCe","enfOrCE","enfORce","enfORcE","enfORCe","enfORCE","enForce","enForcE","enForCe","enForCE","enFoRce","enFoRcE","enFoRCe","enFoRCE","enFOrce","enFOrcE","enFOrCe","enFOrCE","enFORce","enFORcE","enFORCe","enFORCE","eNforce","eNforcE","eNforCe","eNforCE","eNfoRce","eNfoRcE","eNfoRCe","eNfoRCE","eNfOrce","eNfOrcE","eNfOrCe","eNfOrCE","eNfORce","eNfORcE","eNfORCe","eNfORCE","eNForce","eNForcE","eNForCe","eNForCE","eNFoRce","eNFoRcE","eNFoRCe","eNFoRCE","eNFOrce","eNFOrcE","eNFOrCe","eNFOrCE","eNFORce","eNFORcE","eNFORCe","eNFORCE","Enforce","EnforcE","EnforCe","EnforCE","EnfoRce","EnfoRcE","EnfoRCe","EnfoRCE","EnfOrce","EnfOrcE","EnfOrCe","EnfOrCE","EnfORce","EnfORcE","EnfORCe","EnfORCE","EnForce","EnForcE","EnForCe","EnForCE","EnFoRce","EnFoRcE","EnFoRCe","EnFoRCE","EnFOrce","EnFOrcE","EnFOrCe","EnFOrCE","EnFORce","EnFORcE","EnFORCe","EnFORCE","ENforce","ENforcE","ENforCe","ENforCE","ENfoRce","ENfoRcE","ENfoRCe","ENfoRCE","ENfOrce","ENfOrcE","ENfOrCe","ENfOrCE","ENfORce","ENfORcE","ENfORCe","ENfORCE","ENForce","ENForcE","ENForCe","ENForCE","ENFoRce","ENFoRcE","ENFoRCe","ENFoRCE","ENFOrce","ENFOrcE","ENFOrCe","ENFOrCE","ENFORce","ENFORcE","ENFORCe","ENFORCE"]}]}
    matchConditions:
      - expression: object.metadata.?annotations[?'resource.kubernetes.io/pod-claim-name'].hasValue()
        name: is-generated-for-a-pod
      - expression: 'object.spec.?devices.?requests.orValue([]).exists(request, (has(request.exactly)
          ? [request.exactly] : request.?firstAvailable.orValue([])).exists(way, way.?deviceClassName.orValue('''')
          in ["gpu.nvidia.com","mig.nvidia.com"] && !way.?adminAccess.orValue(false)))'
        name: asks-for-a-gpu
  # It only warns, and adds affinity for Kueue, so no workload ever depends on it.
  - name: workloads.gpu-usher.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    # Kueue may add its default queue's label after us.
    reinvocationPolicy: IfNeeded
    clientConfig: {"service":{"name":"gpu-usher","namespace":"usher-system","path":"/mutate","port":443}}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], scope: Namespaced}
      - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], scope: Namespaced}
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","usher-system","gpu-operator","gpu-operator-resources","nvidia-gpu-operator","nvidia-device-plugin"]}]}
    matchConditions:
      - name: asks-for-a-gpu
        expression: >-
          has((has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template.spec.resourceClaims) ||
          [(has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template.spec.?containers.orValue(null), (has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template.spec.?initContainers.orValue(null)].exists(list,
          list != null && list.exists(c,
          c.?resources.?limits.orValue({}).exists(name, name.matches(r'^(nvidia\.com/gpu|nvidia\.com/gpu\.shared|nvidia\.com/mig-.*)$'))))
      - name: has-a-new-template
        expression: >-
          oldObject == null || (has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec : object.spec).template != (has(oldObject.spec.jobTemplate) ? oldObject.spec.jobTemplate.spec : oldObject.spec).template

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
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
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
# Source: gpu-usher/templates/sandbox-events.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpu-usher-events
  labels:
    app.kubernetes.io/name: gpu-usher
    app.kubernetes.io/instance: "gpu-usher"
    app.kubernetes.io/component: service
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: gpu-usher-0.2.0
spec:
  policyName: gpu-usher-events
  validationActions: [Deny]
