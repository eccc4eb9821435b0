package io.gpuusher.core.node;

import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The labels that the agent keeps on its node. A pod's node affinity cannot change, but a node's
 * labels can. So a fact that may change goes into a label, and a mended node opens to the pods that
 * already wait.
 *
 * <p>The labels exist for the programs that read only affinity, such as autoscalers and Kueue.
 * Usher itself judges a node by the agent's annotations.
 */
public final class AgentLabels {
  /** Holds {@link #HEALTHY} or {@link #FAULTY}. */
  public static final String HEALTH = "gpu-usher.io/health";

  /** Holds the strictest {@link Interconnect} that some pair of the node's GPUs meets. */
  public static final String LINKS = "gpu-usher.io/links";

  /** Holds the driver's branch, such as {@code 570}. */
  public static final String DRIVER = "gpu-usher.io/driver";

  public static final List<String> KEYS = List.of(HEALTH, LINKS, DRIVER);
  public static final String HEALTHY = "ok";
  public static final String FAULTY = "faulty";

  private static final String NO_LINKS = "none";

  private AgentLabels() {}

  /** Returns the labels that describe the node. A fact that is unknown has no label. */
  public static Map<String, String> of(NodeObject node) {
    if (node.devices().isEmpty()) {
      return Map.of();
    }
    Map<String, String> labels = new HashMap<>();
    labels.put(HEALTH, node.fault().isEmpty() ? HEALTHY : FAULTY);
    node.devices().stream()
        .flatMap(device -> Stream.ofNullable(device.facts().driver()))
        .findFirst()
        .ifPresent(driver -> labels.put(DRIVER, String.valueOf(driver.major())));
    try {
      String matrix = node.annotations().getOrDefault(NodeObject.TOPOLOGY_ANNOTATION, "");
      labels.put(LINKS, linksOf(Topology.parse(matrix)));
    } catch (IllegalArgumentException unreadable) {
      // The links are unknown. The service reports a malformed matrix as a finding of the node.
    }
    return labels;
  }

  /** Returns the value of {@link #LINKS} for a node with this topology. */
  public static String linksOf(Topology topology) {
    Link strongest = Link.SYS;
    for (int a = 0; a < topology.gpus(); a++) {
      for (int b = 0; b < a; b++) {
        if (topology.link(a, b).compareTo(strongest) > 0) {
          strongest = topology.link(a, b);
        }
      }
    }
    for (Interconnect interconnect : Interconnect.values()) {
      if (interconnect.allows(strongest)) {
        return interconnect.toString();
      }
    }
    return NO_LINKS;
  }

  /** Returns the values of {@link #LINKS} on nodes where no two GPUs meet {@code wanted}. */
  public static List<String> linksWeakerThan(Interconnect wanted) {
    return Stream.concat(
            Arrays.stream(Interconnect.values())
                .filter(it -> it.compareTo(wanted) > 0)
                .map(Interconnect::toString),
            Stream.of(NO_LINKS))
        .toList();
  }
}
