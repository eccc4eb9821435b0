package io.gpuusher.core.node;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Digest;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.WeakHashMap;

/**
 * Derives a {@link Node}, with its GPU facts and topology, from a decoded Node object. Equal facts
 * and topologies are shared between nodes, which the filter's caches rely on. This class is
 * thread-safe.
 */
public final class NodeReader {
  private final Catalogue catalogue;
  private final List<NodeRule> rules;
  private final Interner<GpuFacts> facts = new Interner<>();
  private final Interner<Topology> topologies = new Interner<>();

  /** The nodes of one pool report the same matrix, and report it again with every update. */
  private final Map<String, Topology> matrices = Collections.synchronizedMap(new WeakHashMap<>());

  public NodeReader(Catalogue catalogue, List<NodeRule> rules) {
    this.catalogue = catalogue;
    this.rules = List.copyOf(rules);
  }

  public Catalogue catalogue() {
    return catalogue;
  }

  public Node read(NodeObject node) {
    return read(node, Slices.NONE, Map.of());
  }

  /**
   * Reads a node that may offer GPUs through DRA. Unless a device plugin offers GPUs too, the
   * untainted devices are added to the allocatable {@code nvidia.com/gpu}.
   *
   * @param uuids the UUID of each DRA device, by its name
   */
  public Node read(NodeObject given, Slices slices, Map<String, String> uuids) {
    boolean plugin = given.allocatable().totalGpus() > 0;
    NodeObject node =
        slices.isEmpty() || plugin
            ? given
            : given.withAllocatable(
                given.allocatable().plusGpus(slices.devices().size() - slices.tainted()));
    NodeSources sources =
        new NodeSources(
            node, plugin ? new Slices(slices.devices(), true) : slices, catalogue, rules);
    GpuFacts known = facts.intern(sources.facts());
    List<String> findings = new ArrayList<>(node.problems());
    if (known.partial()) {
      findings.add("offers more GPUs than its labels describe, so it may hold mixed models");
    } else if (sources.hasMixedCards() && known.slices().serveResource()) {
      findings.add("holds mixed GPU models, and is judged by the weakest");
    }
    String matrix = node.annotations().get(NodeObject.TOPOLOGY_ANNOTATION);
    Optional<Topology> topology =
        matrix == null ? sources.boardTopology(known) : pasted(matrix, node, known, findings);
    return new Node(
        node.name(),
        node.uid(),
        node.resourceVersion(),
        node.created(),
        node.labels(),
        node.taints(),
        node.allocatable(),
        known,
        topology.map(topologies::intern).orElse(null),
        slices.isEmpty() ? node.devices() : devices(node, slices, uuids),
        List.copyOf(findings),
        Digest.of(
            List.of(
                node.uid(),
                node.bootId(),
                String.valueOf(known.driver()),
                node.runtimeVersion(),
                new TreeSet<>(node.runtimeHandlers()).toString())),
        node.annotations().getOrDefault(NodeObject.POOL_HASH_ANNOTATION, ""));
  }

  /** Returns the node with these lessons in place of its present ones. */
  public Node withLessons(Node node, List<Lesson> lessons) {
    return lessons.equals(node.facts().lessons())
        ? node
        : node.withFacts(facts.intern(node.facts().withLessons(lessons)));
  }

  private static List<Device> devices(NodeObject node, Slices slices, Map<String, String> uuids) {
    List<Device> devices = new ArrayList<>();
    for (SliceDevice device : slices.devices()) {
      String uuid = uuids.getOrDefault(device.name(), "");
      Device reported =
          node.devices().stream()
              .filter(it -> !uuid.isEmpty() && it.uuid().equals(uuid))
              .findFirst()
              .orElse(null);
      devices.add(Device.of(device, devices.size(), uuid, reported));
    }
    return List.copyOf(devices);
  }

  private Optional<Topology> pasted(
      String matrix, NodeObject node, GpuFacts known, List<String> findings) {
    String problem;
    try {
      Topology topology = matrices.computeIfAbsent(matrix, Topology::parse);
      long cards =
          known.sharingOf(GpuResources.WHOLE) == Sharing.NONE
              ? node.allocatable().gpus(GpuResources.WHOLE)
              : 0;
      if (topology.gpus() >= cards) {
        return Optional.of(topology);
      }
      problem = "it shows " + topology.gpus() + " GPUs, and the node offers " + cards;
    } catch (IllegalArgumentException e) {
      problem = Text.plain(String.valueOf(e.getMessage()), 200);
    }
    findings.add(NodeObject.TOPOLOGY_ANNOTATION + " is ignored: " + problem);
    return Optional.empty();
  }
}
