package io.gpuusher.core.fleet;

import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A Karpenter NodePool, from which the filter learns whether a node could be added for a pod.
 *
 * @param labels the labels that have the same value on all nodes of the pool
 * @param labelKeys the keys of the labels that the pool's template gives to every node
 * @param forGpus whether the pool's template or taints mention GPUs
 * @param nodes an imagined node for each GPU instance type that the pool may add now, with the
 *     labels that are known before launch
 * @param hash Karpenter's hash of the pool's template; empty if the pool has none yet
 */
public record NodePool(
    String name,
    Map<String, String> labels,
    Set<String> labelKeys,
    boolean forGpus,
    List<Requirement> requirements,
    List<Node> nodes,
    String hash) {
  public static final String LABEL = "karpenter.sh/nodepool";

  /** The labels that hold the name of a node's pool, under Karpenter or another autoscaler. */
  private static final List<String> NAME_LABELS =
      List.of(
          LABEL,
          "karpenter.sh/provisioner-name",
          "cloud.google.com/gke-nodepool",
          "eks.amazonaws.com/nodegroup",
          "alpha.eksctl.io/nodegroup-name",
          "kubernetes.azure.com/agentpool",
          "kops.k8s.io/instancegroup");

  /**
   * The well-known labels whose values Karpenter chooses to suit the pod, even if the pool does not
   * name them.
   */
  private static final Pattern WELL_KNOWN =
      Pattern.compile(
          "(kubernetes\\.io/os|topology\\.(kubernetes\\.io|k8s\\.aws)/.*"
              + "|(karpenter\\.[\\w.]+|eks\\.amazonaws\\.com)/.*)");

  /** Returns the key of the label that names the node's pool, if an autoscaler may manage it. */
  public static Optional<String> nameLabelOf(Node node) {
    return NAME_LABELS.stream().filter(node.labels()::containsKey).findFirst();
  }

  /** Returns whether the pool's template is known to have changed since it launched the node. */
  public boolean hasChangedSince(Node node) {
    return !hash.isEmpty() && !node.poolHash().isEmpty() && !hash.equals(node.poolHash());
  }

  /** Returns whether the pool's template says which driver branch its nodes have. */
  public boolean declaresDriver() {
    return labelKeys.contains(DiscoveryLabels.DRIVER_BRANCH)
        || labelKeys.contains(DiscoveryLabels.OLD_DRIVER_BRANCH);
  }

  /**
   * Returns whether Karpenter could launch this one of the pool's {@link #nodes} with labels that
   * satisfy the pod's selector and required affinity.
   */
  public boolean canLabel(Node node, NodeConstraints pod) {
    if (pod.terms().stream().anyMatch(NodePool::namesNodes)) {
      return false;
    }
    List<Requirement> selector =
        pod.selector().entrySet().stream()
            .map(it -> new Requirement(it.getKey(), "In", List.of(it.getValue())))
            .toList();
    Stream<SelectorTerm> terms =
        pod.terms().isEmpty()
            ? Stream.of(new SelectorTerm(List.of(), List.of()))
            : pod.terms().stream().filter(term -> !term.isEmpty());
    return terms
        .map(term -> term.and(selector).expressions())
        .anyMatch(all -> all.stream().allMatch(one -> canMeet(one, all, node.labels())));
  }

  /** Karpenter ignores a pod if any term of its required affinity names nodes. */
  private static boolean namesNodes(SelectorTerm term) {
    return !term.fields().isEmpty()
        || term.expressions().stream().anyMatch(it -> it.key().equals(Node.HOSTNAME_LABEL));
  }

  private boolean canMeet(Requirement wanted, List<Requirement> all, Map<String, String> labels) {
    String key = wanted.key();
    if (labels.containsKey(key)
        || !(labelKeys.contains(key) || WELL_KNOWN.matcher(key).matches())) {
      return wanted.matches(labels);
    }
    List<Requirement> onKey =
        Stream.concat(all.stream(), requirements.stream())
            .filter(it -> it.key().equals(key))
            .toList();
    return onKey.stream()
        .filter(it -> it.operator().equals("In"))
        .findFirst()
        .map(
            listed ->
                listed.values().stream()
                    .anyMatch(
                        value -> onKey.stream().allMatch(it -> it.matches(Map.of(key, value)))))
        .orElse(true);
  }
}
