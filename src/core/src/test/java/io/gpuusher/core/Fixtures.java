package io.gpuusher.core;

import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.workload.command.Launch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Pods, nodes and fleets for tests. */
public final class Fixtures {
  public static final String GPU = GpuResources.WHOLE;
  public static final NodeReader READER = new NodeReader(Catalogue.BUILT_IN, List.of());

  private Fixtures() {}

  public static PodBuilder pod(String name) {
    return new PodBuilder(name);
  }

  public static NodeBuilder node(String name) {
    return new NodeBuilder(name);
  }

  public static Fleet fleet(List<Node> nodes, TrackedPod... pods) {
    return fleet(ClusterFacts.NONE, nodes, pods);
  }

  public static Fleet fleet(ClusterFacts cluster, List<Node> nodes, TrackedPod... pods) {
    FleetBuilder builder = new FleetBuilder(Catalogue.BUILT_IN);
    builder.setCluster(cluster);
    nodes.forEach(builder::putNode);
    Arrays.stream(pods).forEach(builder::putPod);
    return builder.snapshot();
  }

  /** Builds a pod, which by default has one container with one GPU. */
  public static final class PodBuilder {
    private final String name;
    private final Map<String, String> labels = new HashMap<>();
    private final Map<String, String> annotations = new HashMap<>();
    private final Map<String, String> env = new HashMap<>();
    private final List<Container> others = new ArrayList<>();
    private String namespace = "default";
    private String uid;
    private String image = "example.test/app:1";
    private Map<String, Long> gpus = Map.of(GPU, 1L);
    private List<String> command = List.of();
    private List<String> args = List.of();
    private long cpuMilli;
    private long memoryBytes;
    private int priority;
    private String node = "";
    private String scheduler = PodSpec.DEFAULT_SCHEDULER;
    private String runtimeClass = "";
    private NodeConstraints constraints = NodeConstraints.NONE;
    private Pod.Owner owner;
    private boolean gated;
    private boolean hasClaims;
    private PodStatus status = PodStatus.NEW;

    private PodBuilder(String name) {
      this.name = name;
      this.uid = "uid-" + name;
    }

    public PodBuilder namespace(String value) {
      namespace = value;
      return this;
    }

    public PodBuilder uid(String value) {
      uid = value;
      return this;
    }

    public PodBuilder label(String key, String value) {
      labels.put(key, value);
      return this;
    }

    public PodBuilder annotation(String key, String value) {
      annotations.put(key, value);
      return this;
    }

    /** Adds an annotation with the prefix {@code gpu-usher.io/}. */
    public PodBuilder needs(String key, String value) {
      return annotation(Declaration.PREFIX + key, value);
    }

    public PodBuilder env(String key, String value) {
      env.put(key, value);
      return this;
    }

    public PodBuilder image(String value) {
      image = value;
      return this;
    }

    public PodBuilder gpus(long count) {
      return gpus(GPU, count);
    }

    public PodBuilder gpus(String resource, long count) {
      gpus = count == 0 ? Map.of() : Map.of(resource, count);
      return this;
    }

    public PodBuilder args(String... line) {
      args = List.of(line);
      return this;
    }

    public PodBuilder command(String... line) {
      command = List.of(line);
      return this;
    }

    public PodBuilder container(Container other) {
      others.add(other);
      return this;
    }

    public PodBuilder requests(long milli, long bytes) {
      cpuMilli = milli;
      memoryBytes = bytes;
      return this;
    }

    public PodBuilder priority(int value) {
      priority = value;
      return this;
    }

    public PodBuilder on(String value) {
      node = value;
      return this;
    }

    public PodBuilder scheduler(String value) {
      scheduler = value;
      return this;
    }

    public PodBuilder runtimeClass(String value) {
      runtimeClass = value;
      return this;
    }

    public PodBuilder constraints(NodeConstraints value) {
      constraints = value;
      return this;
    }

    public PodBuilder owner(String kind, String ownerName) {
      owner = new Pod.Owner(kind, ownerName, "uid-" + ownerName);
      return this;
    }

    public PodBuilder status(PodStatus value) {
      status = value;
      return this;
    }

    /** Adds the tolerations that the webhook gives by default. */
    public PodBuilder tolerating() {
      return constraints(
          constraints.with(constraints.terms(), AdmissionSettings.DEFAULT.tolerations()));
    }

    public PodBuilder gated() {
      gated = true;
      return this;
    }

    public PodBuilder withClaims() {
      hasClaims = true;
      return this;
    }

    public Pod build() {
      List<Container> containers = new ArrayList<>(others);
      containers.add(
          new Container(
              "main",
              Container.Kind.APP,
              0,
              image,
              gpus,
              Map.copyOf(env),
              Launch.of(
                  command,
                  args,
                  env.entrySet().stream()
                      .map(it -> new Launch.Variable(it.getKey(), it.getValue()))
                      .toList()),
              false));
      PodSpec spec =
          new PodSpec(
              containers,
              GpuDemand.of(containers),
              cpuMilli,
              memoryBytes,
              priority,
              node,
              scheduler,
              runtimeClass,
              constraints,
              gated,
              "",
              hasClaims ? List.of(new PodClaim("nic", "", "nic", List.of(), null)) : List.of(),
              List.of());
      return new Pod(
          namespace,
          name,
          uid,
          "1",
          Map.copyOf(labels),
          Map.copyOf(annotations),
          owner,
          spec,
          status);
    }

    public TrackedPod tracked() {
      Pod pod = build();
      return new TrackedPod(pod, NeedsResolver.DEFAULT.resolve(pod, null).needs(), true);
    }
  }

  /** Builds a node, which by default has one GPU, 64 cores and no labels. */
  public static final class NodeBuilder {
    private final String name;
    private final Map<String, String> labels = new HashMap<>();
    private final Map<String, String> annotations = new HashMap<>();
    private final Map<String, Long> gpus = new HashMap<>(Map.of(GPU, 1L));
    private final List<Taint> taints = new ArrayList<>();
    private long cpuMilli = 64_000;
    private long memoryBytes = 512L << 30;
    private long withdrawn;
    private Instant created;
    private Set<String> handlers = Set.of();
    private List<Device> devices = List.of();

    private NodeBuilder(String name) {
      this.name = name;
    }

    public NodeBuilder label(String key, String value) {
      labels.put(key, value);
      return this;
    }

    public NodeBuilder labels(Map<String, String> more) {
      labels.putAll(more);
      return this;
    }

    public NodeBuilder annotation(String key, String value) {
      annotations.put(key, value);
      return this;
    }

    public NodeBuilder topology(String matrix) {
      return annotation(NodeObject.TOPOLOGY_ANNOTATION, matrix);
    }

    public NodeBuilder gpus(long count) {
      return gpus(GPU, count);
    }

    public NodeBuilder gpus(String resource, long count) {
      gpus.put(resource, count);
      return this;
    }

    public NodeBuilder allocatable(long milli, long bytes) {
      cpuMilli = milli;
      memoryBytes = bytes;
      return this;
    }

    public NodeBuilder taint(String key, String value, String effect) {
      taints.add(new Taint(key, value, effect));
      return this;
    }

    public NodeBuilder created(Instant time) {
      created = time;
      return this;
    }

    public NodeBuilder withdrawn(long units) {
      withdrawn = units;
      return this;
    }

    public NodeBuilder handlers(String... names) {
      handlers = Set.of(names);
      return this;
    }

    public NodeBuilder devices(Device... reported) {
      devices = List.of(reported);
      return this;
    }

    public NodeBuilder product(String product) {
      return label("nvidia.com/gpu.product", product);
    }

    public NodeBuilder memory(long mib) {
      return label("nvidia.com/gpu.memory", String.valueOf(mib));
    }

    public NodeBuilder capability(String dotted) {
      String[] parts = dotted.split("\\.", -1);
      return label(DiscoveryLabels.CAPABILITY_MAJOR, parts[0])
          .label(DiscoveryLabels.CAPABILITY_MINOR, parts[1]);
    }

    public NodeBuilder driver(String full) {
      return label("nvidia.com/cuda.driver-version.full", full)
          .label(DiscoveryLabels.DRIVER_BRANCH, full.split("\\.", -1)[0]);
    }

    public NodeBuilder t4() {
      return product("Tesla-T4").capability("7.5").memory(15360).driver("550.54.15");
    }

    public NodeBuilder a100() {
      return product("NVIDIA-A100-SXM4-80GB").capability("8.0").memory(81920).driver("550.54.15");
    }

    public NodeBuilder h100() {
      return product("NVIDIA-H100-80GB-HBM3").capability("9.0").memory(81559).driver("550.54.15");
    }

    public NodeObject object() {
      return new NodeObject(
          name,
          "uid-" + name,
          "1",
          created,
          Map.copyOf(labels),
          Map.copyOf(annotations),
          List.copyOf(taints),
          new Resources(cpuMilli, memoryBytes, Map.copyOf(gpus)),
          withdrawn,
          handlers,
          "",
          devices,
          "",
          "",
          List.of());
    }

    public Node build() {
      return READER.read(object());
    }
  }
}
