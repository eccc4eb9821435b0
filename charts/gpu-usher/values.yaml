image:
  # Required. No image is published: docs/getting-started/install.md shows how to build and push one.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # A digest such as sha256:…, which is used instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The prefix of every object's name. By default it is derived from the release's name.
fullnameOverride: ""

# The number of replicas of the service, and also of the bundled scheduler.
replicas: 2

# The service's own settings, of which docs/reference/settings.md has the full list. Leave out those that
# the chart derives from the values below: the listeners, the certificates, namespace, runtimeClass,
# schedulerName, schedulerLease and the Kafka settings.
# Quote the versions in rules. Helm would read 12.10 as 12.1, so the schema refuses bare decimals.
config:
  # enforce keeps pods off the nodes that miss their needs. warn adds the runtime class and tolerations
  # and ranks the nodes, but refuses none. audit only records each pod's needs.
  # The namespace label or pod annotation gpu-usher.io/mode overrides this.
  mode: enforce
  # The resources that count as GPUs. Pods that request none of these, and have no DRA claim, are not
  # sent to the webhook.
  resources: [nvidia.com/gpu, nvidia.com/gpu.shared, nvidia.com/mig-*]
  # The DRA device classes that count as GPUs. With [], Usher ignores claims and gets no rights to them.
  deviceClasses: [gpu.nvidia.com, mig.nvidia.com]
  images:
    # Download the images of GPU pods in the background, to read which GPUs their kernels run on.
    inspect: false
  models:
    # https://huggingface.co or a mirror, from which Usher reads the sizes of models. That server then sees
    # the names of the models that your pods use.
    hub: ""
  failures:
    # What to do when a container fails because of its GPU, driver or node. report only reports it, avoid
    # also keeps later pods from failing in the same way, and move also evicts the failing pod.
    action: avoid
    # Read the end of a failed GPU container's log, to find the cause. This gives the replicas the right to
    # read the logs of all pods.
    readLogs: true
    # How long Usher remembers a failure, or a run that went well.
    forgetAfter: 30d
  # The seconds for which a stopping replica keeps answering, so that it leaves the Service first.
  shutdownDelay: 5

# Read the ConfigMaps that a GPU pod names, to find its model and its engine's flags. This gives the
# replicas `get` on every ConfigMap in the cluster, and on RayServices, which name their workers' models.
readConfigMaps: true

# The name of a kubernetes.io/dockerconfigjson Secret with which Usher reads the configs of private images.
# Usher does not use the imagePullSecrets of your pods.
registryCredentialsSecret: ""
registryCredentialHelpers:
  # An image with the docker-credential-* programs that the Secret's credHelpers name. The chart
  # copies them out of it, so the image must have `cp`.
  image: ""
  # The folder that holds those programs in the image.
  path: /helpers
# A Secret whose ca.crt signed the certificates of your registries, model hub or proxy.
registryCaSecret: ""
# A Secret whose key "token" gives access to the private models of config.models.hub.
hubTokenSecret: ""

runtimeClass:
  # The RuntimeClass for GPU pods that name none. Usher adds it only if it exists. "" turns this off.
  name: nvidia
  # Create the class, if your nodes have the handler but nothing else creates it. An uninstall keeps the
  # class, because pods still name it.
  create: false
  handler: nvidia

webhook:
  # What happens to a new GPU pod while no replica answers. Fail denies it, and Ignore admits it
  # unchanged. auto means Fail for a pod whose mode is enforce, and Ignore for the others.
  # No pod is denied until the API server has reached a replica once, so a failed install blocks nothing.
  failurePolicy: auto
  # How long the API server waits for the webhook. The first look-up of an image may take 2 s of that.
  # A pod whose DRA claims have no GPU-like name gets a fifth of this time, and at least 1 s.
  timeoutSeconds: 5
  # Pods of these namespaces are never sent to the webhook, nor are those of kube-system and the
  # release's namespace.
  excludedNamespaces: [gpu-operator, gpu-operator-resources, nvidia-gpu-operator, nvidia-device-plugin]
  # With these label selectors, the webhook gets only the matching pods. The exclusions above still apply.
  namespaceSelector: {}
  objectSelector: {}
  servicePort: 443

tls:
  # Where the webhook's certificate comes from.
  #   generated:   The replicas create and renew it.
  #   certManager: cert-manager issues and renews it.
  #   secret:      You provide and renew it, in tls.secret.
  source: generated
  # More DNS names or IP addresses for the certificate.
  extraNames: []
  certManager:
    # The issuer, such as {kind: ClusterIssuer, name: corp}. If empty, the chart creates a private CA.
    issuerRef: {}
  secret:
    # A kubernetes.io/tls Secret that covers <name>.<namespace>.svc.
    name: ""
    # The PEM certificate of its CA.
    caBundle: ""

scheduler:
  # Which scheduler calls Usher's extender.
  #   bundled:  The chart runs a stock kube-scheduler, and the webhook routes GPU pods to it.
  #   external: You configure the cluster's own scheduler to call the extender, over mutual TLS.
  #   none:     No scheduler does. Pods are placed only by the affinity that the webhook adds.
  mode: bundled
  # How long the scheduler waits for one call to the extender. If the extender hangs, each pod can hold
  # the scheduler up for twice this long. Empty means 5s for the bundled scheduler, and 2s for an external
  # one, whose other pods would wait too. Keep it 500 ms above config.extender.maxWaitMillis.
  httpTimeout: ""
  bundled:
    # The schedulerName that the webhook gives to GPU pods.
    name: gpu-usher
    image:
      repository: registry.k8s.io/kube-scheduler
      # Defaults to the cluster's version at the last install or upgrade.
      tag: ""
    # The weight of the extender's scores, against those of the scheduler's own plugins.
    weight: 1
    # The scheduler's limit on API requests per second. Binding a pod takes one, and its Event another.
    qps: 200
    # Changes to the scheduler's profile, merged over files/bundled-profile.yaml. A list replaces the
    # whole list there.
    profile: {}
    extraArgs: []
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 1Gi}
  external:
    # A fixed address for the Service, since kube-scheduler usually cannot resolve cluster DNS names.
    clusterIP: ""
    # The weight of the extender's scores, against those of the scheduler's own plugins.
    weight: 5
    # While no replica answers, the scheduler binds GPU pods unchecked if this is true. Otherwise they wait.
    ignorable: false
    # A Secret whose ca.crt signed the scheduler's certificate. If empty, the chart issues a client
    # certificate, except with tls.source=secret.
    clientCaSecret: ""
    # kube-scheduler's configuration takes no wildcards, so the chart expands nvidia.com/mig-* to these.
    migProfiles:
      [1g.5gb, 1g.5gb.me, 1g.6gb, 1g.6gb.me, 1g.10gb, 1g.10gb.me, 1g.12gb, 1g.12gb.me, 1g.18gb,
       1g.18gb.me, 1g.20gb, 1g.23gb, 1g.23gb.me, 1g.24gb, 1g.24gb.gfx, 1g.24gb.me, 1g.24gb.me.all,
       1g.24gb-me, 1g.34gb, 1g.34gb.me, 1g.35gb, 1g.35gb.me, 1g.36gb, 1g.45gb, 1g.47gb, 1g.67gb,
       1g.70gb, 2g.10gb, 2g.12gb, 2g.12gb.me, 2g.20gb, 2g.24gb, 2g.35gb, 2g.36gb, 2g.45gb, 2g.47gb,
       2g.48gb, 2g.48gb.gfx, 2g.48gb.me.all, 2g.48gb-me, 2g.67gb, 2g.70gb, 3g.20gb, 3g.40gb,
       3g.47gb, 3g.48gb, 3g.71gb, 3g.72gb, 3g.90gb, 3g.93gb, 3g.95gb, 3g.135gb, 3g.139gb, 4g.20gb,
       4g.24gb, 4g.40gb, 4g.47gb, 4g.48gb, 4g.71gb, 4g.72gb, 4g.90gb, 4g.93gb, 4g.95gb, 4g.96gb,
       4g.96gb.gfx, 4g.135gb, 4g.139gb, 7g.40gb, 7g.80gb, 7g.94gb, 7g.96gb, 7g.141gb, 7g.144gb,
       7g.180gb, 7g.186gb, 7g.189gb, 7g.269gb, 7g.278gb]

kafka:
  # Set the brokers to send events to Kafka instead of the log. The replicas then run as a StatefulSet,
  # each with a volume.
  bootstrapServers: ""
  topic: gpu-usher.placements
  # Settings for the topic if the service creates it. They override the default retention of 400 days.
  topicConfig: {}
  # More producer properties. They are stored in a ConfigMap, so do not put passwords here.
  properties: {}
  tls:
    # Connect over TLS. Setting either Secret below turns this on too.
    enabled: false
    # A Secret with the brokers' CA, under caKey. If empty, the JVM's own CAs are trusted.
    caSecret: ""
    caKey: ca.crt
    # A kubernetes.io/tls Secret for mutual TLS, with a PKCS #8 key.
    clientSecret: ""
  sasl:
    # A Secret with the password. Setting it turns SASL on.
    secret: ""
    # SCRAM-SHA-512, SCRAM-SHA-256, PLAIN or OAUTHBEARER. For the last, give the client's id as the user
    # name and its secret as the password.
    mechanism: SCRAM-SHA-512
    # The token endpoint and the scope, for OAUTHBEARER.
    tokenUrl: ""
    scope: ""
    # If empty, the user name is read from the Secret's usernameKey.
    username: ""
    usernameKey: username
    passwordKey: password
  libraries:
    # An image with more jars for the Kafka client, such as MSK's IAM login. The chart copies them out of
    # it, so the image must have `cp`.
    image: ""
    # The folder that holds those jars in the image.
    path: /libraries
  outbox:
    # The size of each replica's volume, which keeps events until Kafka has them.
    # Raising it enlarges the existing PersistentVolumeClaims. They cannot shrink.
    size: 1Gi
    # If empty, the cluster's default StorageClass is used.
    storageClassName: ""

agent:
  # Run a DaemonSet that reports each node's GPUs, their links and their health.
  enabled: false
  # The agent mounts a host folder, which Pod Security allows only at the level `privileged`. Name another
  # existing namespace for it, so that the release's own namespace can stay restricted.
  namespace: ""
  # How the agent gets the GPUs and nvidia-smi: runtimeClass, nri, gke, eks or bottlerocket. auto chooses by
  # the GPU Operator's ClusterPolicy, or else by the cluster's version and nodes. See docs/concepts/agent.md.
  gpuAccess: auto
  # With gpuAccess=runtimeClass, the class that puts nvidia-smi in the container. Use "" if NVIDIA's
  # runtime is the default.
  runtimeClassName: nvidia
  # Lets the agent list pods, to distinguish a pod from an earlier one of the same name. RBAC cannot
  # limit that right to the agent's own node.
  listPods: true
  nvidiaSmi: nvidia-smi
  # The path of the kubelet's pod-resources socket on the host.
  podResourcesSocket: /var/lib/kubelet/pod-resources/kubelet.sock
  # If empty, the agent runs on the nodes that have a GPU label of NVIDIA's tools, GKE, EKS, Karpenter or AKS.
  nodeSelector: {}
  tolerations: [{operator: Exists}]
  securityContext:
    # The kubelet's socket belongs to root.
    runAsUser: 0
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  resources:
    requests: {cpu: 10m, memory: 128Mi}
    limits: {memory: 256Mi}
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

monitoring:
  # The ServiceMonitor and the alerts need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

networkPolicy:
  # Limit who may connect to the replicas. Each list below holds NetworkPolicy peers. An empty list
  # allows everyone.
  enabled: false
  # The API server, which calls the webhook, and an external scheduler, which calls the extender.
  controlPlaneFrom: []
  # Whoever scrapes the metrics.
  metricsFrom: []

disruptionBudget:
  enabled: true
  # Set at most one of these two. With neither, maxUnavailable is 1.
  minAvailable: null
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow

# If empty, the chart creates a PriorityClass, so that GPU pods cannot preempt the replicas or the agent.
priorityClassName: ""

# The resources of each replica. The JVM's heap takes two thirds of the memory limit. The default gives
# 512 MiB, which is enough for 5,000 nodes.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 768Mi}

# Run the replicas on the host's network, for clusters whose API server cannot reach pod addresses.
# Pod Security allows that only at the level `privileged`. The console then listens on the node's loopback.
hostNetwork: false
ports:
  webhook: 8443
  extender: 8888
  ops: 8080
  console: 8081
  scheduler: 10259

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# These apply to the replicas and the bundled scheduler. From affinity, the scheduler takes only nodeAffinity.
nodeSelector: {kubernetes.io/os: linux}
affinity: {}
tolerations: []
podLabels: {}
podAnnotations: {}

# These apply to the replicas alone. Without your own constraints, they spread over nodes where they can.
topologySpreadConstraints: []
serviceAccountAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
