package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.text.DataFile;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Where a cluster runs, as its nodes' labels show, and so which labels its future nodes may carry.
 *
 * @param discoveryKeys the label keys of GPU Feature Discovery and of the agent that some node or
 *     pool has
 * @param autoscaler what may add a kind of node that the cluster does not have yet
 * @param poolsKnown whether the templates of the cluster's node pools have been read
 * @param autopilot whether this is GKE Autopilot, which rejects a pod that selects on a key outside
 *     its own list
 */
record CloudProfile(
    Set<Cloud> clouds,
    Set<String> discoveryKeys,
    Autoscaler autoscaler,
    boolean poolsKnown,
    boolean autopilot) {
  private static final String INSTANCE_TYPE = InstanceType.LABEL;
  private static final String DISCOVERY = "nvidia.com/";

  /** These distributions write their own name as the instance type of any machine. */
  private static final Set<String> NO_INSTANCE_TYPE = Set.of("", "k3s", "rke2");

  private static final List<Cloud> CLOUDS =
      DataFile.rows(Catalogue.class, "cloud-signs.txt").stream()
          .map(
              row ->
                  new Cloud(
                      Pattern.compile(row.get(0)),
                      Pattern.compile(String.join(" ", row).strip().replace(' ', '|'))))
          .toList();

  /**
   * One cloud's labels that name GPU models, and the node labels that show that a cluster runs in
   * that cloud.
   */
  record Cloud(Pattern labels, Pattern signs) {}

  static CloudProfile of(Fleet fleet) {
    // These labels add nothing on a node that has the driver's present label. The former one may
    // still be all that a pool at zero declares, unless the pools can be read.
    Set<String> repeatsDriver =
        fleet.cluster().pools().isEmpty()
            ? Set.of(AgentLabels.DRIVER)
            : Set.of(AgentLabels.DRIVER, DiscoveryLabels.OLD_DRIVER_BRANCH);
    Set<String> labels = new HashSet<>();
    for (NodeState state : fleet.nodes()) {
      Map<String, String> own = state.node().labels();
      boolean discovered = !own.getOrDefault(DiscoveryLabels.DRIVER_BRANCH, "").isEmpty();
      own.forEach(
          (key, value) ->
              note(key, discovered && repeatsDriver.contains(key) ? "" : value, labels));
    }
    for (NodePool pool : fleet.cluster().pools().values()) {
      labels.addAll(pool.labelKeys());
      pool.nodes().forEach(node -> node.labels().forEach((key, value) -> note(key, value, labels)));
    }
    Set<Cloud> clouds =
        CLOUDS.stream()
            .filter(
                cloud ->
                    (labels.isEmpty() && fleet.nodes().isEmpty())
                        || labels.stream().anyMatch(cloud.signs().asMatchPredicate()))
            .collect(Collectors.toUnmodifiableSet());
    boolean mayGrow =
        !clouds.isEmpty()
            || fleet.profiles().isEmpty()
            || labels.stream()
                .anyMatch(it -> it.startsWith(INSTANCE_TYPE) || it.startsWith("karpenter.sh/"));
    return new CloudProfile(
        clouds,
        labels.stream()
            .filter(key -> key.startsWith(DISCOVERY) || AgentLabels.KEYS.contains(key))
            .collect(Collectors.toUnmodifiableSet()),
        labels.contains(NodePool.LABEL)
            ? Autoscaler.KARPENTER
            : mayGrow ? Autoscaler.OTHER : Autoscaler.NONE,
        !fleet.cluster().pools().isEmpty(),
        hasNodeNamed(fleet, "gk3-") && !hasNodeNamed(fleet, "gke-"));
  }

  boolean mayGrow() {
    return autoscaler != Autoscaler.NONE;
  }

  /** Returns whether a node of this cluster, today's or a later one, may have the label. */
  boolean mayHave(String key, String value) {
    if (AgentLabels.KEYS.contains(key)) {
      // While a cluster has no GPU node, nothing shows whether the agent is installed. Once a
      // node has the agent's labels, the cluster autoscaler expects them of the whole group.
      return discoveryKeys.contains(key)
          || (autoscaler == Autoscaler.OTHER && discoveryKeys.isEmpty());
    }
    if (key.startsWith(DISCOVERY)) {
      // A pool with no nodes shows its driver only in its template, and Usher can read only
      // Karpenter's templates. Elsewhere, the driver label is therefore kept in case a template has
      // it.
      return discoveryKeys.contains(key)
          || (mayGrow() && !poolsKnown && key.equals(DiscoveryLabels.DRIVER_BRANCH))
          || (mayGrow() && isUnknown());
    }
    return CLOUDS.stream()
        .filter(cloud -> cloud.labels().matcher(spelled(key, value)).matches())
        .allMatch(clouds::contains);
  }

  /**
   * Returns whether the cloud is unknown, so that a new node may be described only by the labels of
   * GPU Feature Discovery.
   */
  boolean isUnknown() {
    return clouds.isEmpty() || clouds.size() == CLOUDS.size();
  }

  private static void note(String key, String value, Set<String> labels) {
    if (!(key.equals(INSTANCE_TYPE) ? NO_INSTANCE_TYPE.contains(value) : value.isEmpty())) {
      labels.add(spelled(key, value));
    }
  }

  private static String spelled(String key, String value) {
    return key.equals(INSTANCE_TYPE) ? key + "=" + value : key;
  }

  /** GKE names the nodes that Autopilot manages gk3-, and all others gke-. */
  private static boolean hasNodeNamed(Fleet fleet, String prefix) {
    return fleet.nodes().stream().anyMatch(node -> node.name().startsWith(prefix));
  }
}
