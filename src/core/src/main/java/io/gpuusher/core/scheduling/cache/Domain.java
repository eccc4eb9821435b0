package io.gpuusher.core.scheduling.cache;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.node.Node;
import java.util.ArrayList;
import java.util.List;

/**
 * A set of nodes that are near each other, such as an NVLink domain or the nodes of one switch. The
 * pods of a group are drawn into one domain. The lower the level, the nearer the nodes are.
 */
public record Domain(int level, String name) {
  private static final int NODE = -1;

  /** The level of "the same GPU model", which is farther than every level of the network fabric. */
  private static final int MODEL = 1 << 16;

  private static final String ZONE = "topology.kubernetes.io/zone";

  /**
   * Returns a node's domains, nearest first. They come from the labels in {@code levels} or, if the
   * node has none of those, from its GPU model and zone.
   */
  public static List<Domain> of(Node node, List<String> levels) {
    List<Domain> domains = new ArrayList<>();
    for (int level = 0; level < levels.size(); level++) {
      String name = node.labels().getOrDefault(levels.get(level), "");
      if (!name.isEmpty()) {
        domains.add(new Domain(level, name));
      }
    }
    String model = requireNonNullElse(node.facts().model(), "");
    String zone = node.labels().getOrDefault(ZONE, "");
    return domains.isEmpty()
        ? List.of(
            new Domain(MODEL, model + "/" + zone),
            new Domain(MODEL + 1, model),
            new Domain(MODEL + 2, zone))
        : List.copyOf(domains);
  }

  public static Domain ofNode(String name) {
    return new Domain(NODE, name);
  }

  public boolean isFabric() {
    return level > NODE && level < MODEL;
  }
}
