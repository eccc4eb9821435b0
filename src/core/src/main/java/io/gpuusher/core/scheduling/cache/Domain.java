package io.gpuusher.core.scheduling.cache;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.node.Node;
import java.util.ArrayList;
import java.util.List;

/** Some nodes that are near each other. The lower the level, the nearer they are. */
public record Domain(int level, String name) {
  private static final int NODE = -1;

  /** Behind every level of the fabric. */
  private static final int MODEL = 1 << 16;

  private static final String ZONE = "topology.kubernetes.io/zone";

  /**
   * A node's domains by the group levels' labels, nearest first, or without those by its model and
   * zone.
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
