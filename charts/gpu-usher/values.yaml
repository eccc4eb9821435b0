image:
  # Required. No image is published: docs/getting-started/install.md shows how to build and push one.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:…, used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces the name that every object starts with.
fullnameOverride: ""

# The number of replicas of the service, and also of the bundled scheduler.
replicas: 2

# The service's own settings (docs/reference/settings.md). The chart sets listeners, certificates,
# namespace, runtimeClass, schedulerName, schedulerLease and the Kafka settings.
# Quote versions in rules. Helm would read 12.10 as 12.1, so the schema refuses bare decimals.
config:
  # enforce, warn or audit. A namespace label or pod annotation gpu-usher.io/mode overrides it.
  mode: enforce
  # What counts as a GPU. The webhook is sent only pods that ask for one of these.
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
    # What to do when a GPU container fails. report only reports it, avoid also keeps later pods from
    # failing the same way, and move also evicts a crash-looping pod.
    action: avoid
    # Read the end of a failed GPU container's log. It grants the replicas pods/log.
    readLogs: true
    forgetAfter: 30d
  # Seconds that a stopping replica keeps serving, so that the Service can drop it first.
  shutdownDelay: 5

# Read the ConfigMaps that a GPU pod names, for its model and its engine's flags. It grants the replicas
# `get` on every ConfigMap of the cluster, and on RayServices, which name the models of their workers.
readConfigMaps: true

# A kubernetes.io/dockerconfigjson Secret, for reading the configs of private images.
registryCredentialsSecret: ""
registryCredentialHelpers:
  # An image with the docker-credential-* programs that the Secret's credHelpers name. It needs `cp`.
  image: ""
  # The folder that holds those programs in the image.
  path: /helpers
# A Secret whose ca.crt signed the certificates of your registries, model hub or proxy.
registryCaSecret: ""
# A Secret whose key "token" gives access to the private models of config.models.hub.
hubTokenSecret: ""

runtimeClass:
  # The RuntimeClass that is set on GPU pods that name none, if it exists. "" turns this off.
  name: nvidia
  # Create the class, for nodes that have the handler. Uninstalling keeps it, as pods name it.
  create: false
  handler: nvidia

webhook:
  # What happens to a GPU pod while no replica answers. Fail refuses it, and Ignore admits it
  # unchanged. auto is Fail for a pod whose mode is enforce, and Ignore for the others.
  # Nothing is refused before the API server has reached a replica of this release for the first time.
  failurePolicy: auto
  # A first look-up of an image may take 2 of these seconds. A pod whose DRA claims are not named like
  # GPUs gets a fifth of them, and at least one.
  timeoutSeconds: 5
  # Pods of these namespaces are never sent to the webhook, nor are those of kube-system and the
  # release's namespace.
  excludedNamespaces: [gpu-operator, gpu-operator-resources, nvidia-gpu-operator, nvidia-device-plugin]
  # These selectors narrow further which pods the webhook gets. Both are ANDed with the exclusions.
  namespaceSelector: {}
  objectSelector: {}
  servicePort: 443

tls:
  # generated: made and renewed by the replicas.
  # certManager: issued and renewed by cert-manager.
  # secret: your own.
  source: generated
  # More DNS names or IP addresses for the certificate.
  extraNames: []
  certManager:
    # {kind: ClusterIssuer, name: …}. Empty makes a private CA for this release.
    issuerRef: {}
  secret:
    # A kubernetes.io/tls Secret that covers <name>.<namespace>.svc.
    name: ""
    # The PEM certificate of its CA.
    caBundle: ""

scheduler:
  # bundled: a stock kube-scheduler runs as a Deployment of its own, and GPU pods are routed to it.
  # external: the cluster's own scheduler calls the extender over mutual TLS.
  # none: the webhook alone.
  mode: bundled
  # The timeout of one call to the extender. A hung extender costs twice this for each pod.
  # Empty means 5s for the bundled scheduler, and 2s for an external one, whose other pods
  # would wait too. Keep it 500 ms above config.extender.maxWaitMillis.
  httpTimeout: ""
  bundled:
    # The schedulerName of routed pods.
    name: gpu-usher
    image:
      repository: registry.k8s.io/kube-scheduler
      # Defaults to the cluster's version at the last install or upgrade.
      tag: ""
    weight: 1
    # The scheduler's limit on API requests per second. Binding a pod takes one, and its Event another.
    qps: 200
    # Merged over files/bundled-profile.yaml. Lists replace lists.
    profile: {}
    extraArgs: []
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 1Gi}
  external:
    # A fixed address for the Service, since kube-scheduler usually cannot resolve cluster DNS names.
    clusterIP: ""
    weight: 5
    # true binds GPU pods unchecked while no replica answers; false makes them wait.
    ignorable: false
    # A Secret whose ca.crt signed the scheduler's certificate. If empty, the chart issues a client
    # certificate, except with tls.source=secret.
    clientCaSecret: ""
    # kube-scheduler takes no wildcards, so nvidia.com/mig-* stands for these.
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
  # Setting this turns Kafka on, and makes the replicas a StatefulSet with a volume each.
  bootstrapServers: ""
  topic: gpu-usher.placements
  # Settings for the topic if the service creates it. They override the default retention of 400 days.
  topicConfig: {}
  # More producer properties. They are stored in a ConfigMap, so do not put passwords here.
  properties: {}
  tls:
    # Implied by either Secret below.
    enabled: false
    # A Secret with the brokers' CA. Empty trusts the JVM's roots.
    caSecret: ""
    caKey: ca.crt
    # A kubernetes.io/tls Secret for mutual TLS, with a PKCS #8 key.
    clientSecret: ""
  sasl:
    # A Secret with the password. Setting it turns SASL on.
    secret: ""
    # Or SCRAM-SHA-256, PLAIN, or OAUTHBEARER with the client's id and secret as name and password.
    mechanism: SCRAM-SHA-512
    # For OAUTHBEARER.
    tokenUrl: ""
    scope: ""
    # If empty, the user name is read from the Secret's usernameKey.
    username: ""
    usernameKey: username
    passwordKey: password
  libraries:
    # An image with more jars for the Kafka client, such as MSK's IAM login. It needs `cp`.
    image: ""
    # The folder that holds those jars in the image.
    path: /libraries
  outbox:
    # The size of each replica's volume, which keeps events until Kafka has them.
    # Raising it enlarges the claims, which never shrink.
    size: 1Gi
    # Empty takes the default class.
    storageClassName: ""

agent:
  # Run a DaemonSet that reports each node's GPUs, their links and their health.
  enabled: false
  # The agent mounts a host folder, which Pod Security allows only at `privileged`. Name an
  # existing namespace to keep that out of the release's own.
  namespace: ""
  # How the agent gets the GPUs and nvidia-smi: runtimeClass, nri, gke, eks or bottlerocket. auto uses the
  # GPU Operator's ClusterPolicy, or else the cluster's version and nodes. See docs/concepts/agent.md.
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
  # Empty picks nodes by the GPU labels of NVIDIA's tools, GKE, EKS, Karpenter and AKS.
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
  # These two need the Prometheus Operator.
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
  # Limits who may connect to the replicas. Each list holds NetworkPolicy peers; empty is anyone.
  enabled: false
  # The API server's addresses, for the webhook, and an external scheduler's, for the extender.
  controlPlaneFrom: []
  metricsFrom: []

disruptionBudget:
  enabled: true
  # At most one of these. With neither, maxUnavailable is 1.
  minAvailable: null
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow

# If empty, the chart creates a PriorityClass, so that GPU pods cannot preempt the replicas or the agent.
priorityClassName: ""

# The heap takes two thirds of the limit: 512 MiB, which holds 5,000 nodes.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 768Mi}

# For clusters whose API server cannot reach pod addresses. Pod Security allows it only at
# `privileged`, and the console then listens on the node's loopback.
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

# These apply to the replicas and the bundled scheduler. The scheduler uses only the nodeAffinity of affinity.
nodeSelector: {kubernetes.io/os: linux}
affinity: {}
tolerations: []
podLabels: {}
podAnnotations: {}

# These apply to the replicas alone. Without constraints, the replicas spread over nodes where they can.
topologySpreadConstraints: []
serviceAccountAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
