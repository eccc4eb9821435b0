package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.verdict.ReasonCode;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps a pod off an autoscaler's new node for the seconds in which the node offers GPUs but has no
 * labels for them yet. The labels could show that the pod cannot run there, and a binding is final.
 * The wait is bounded, because feature discovery and the agent may not be installed at all.
 */
final class StartingNodes {
  static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

  /** An older node is not starting, even if a restarted replica sees it for the first time. */
  private static final Duration YOUNG = Duration.ofMinutes(15);

  static final Rejection AWAITS_LABELS =
      Rejection.reserved(
          "needs a node whose GPUs are known",
          "only just started, and no labels for its driver yet");

  /** When each pooled node with an unknown driver was first seen to offer GPUs, by name. */
  private Map<String, Long> sinceMillis = Map.of();

  private long nodesRevision = -1;
  private long deadlineMillis;

  void update(Fleet fleet, long now) {
    if (fleet.nodesRevision() == nodesRevision) {
      return;
    }
    nodesRevision = fleet.nodesRevision();
    Map<String, Long> unlabelled = new HashMap<>();
    for (NodeState state : fleet.nodes()) {
      Node node = state.node();
      if (node.facts().driver() == null
          && node.allocatable().totalGpus() > 0
          && NodePool.nameLabelOf(node).isPresent()) {
        Instant created = node.created();
        boolean young = created != null && now - created.toEpochMilli() < YOUNG.toMillis();
        unlabelled.put(node.name(), sinceMillis.getOrDefault(node.name(), young ? now : 0));
      }
    }
    sinceMillis = unlabelled;
    // The oldest unlabelled node sets the deadline for all. If its labels have not come in time,
    // they probably never come in this cluster, and no pod should wait for them.
    deadlineMillis =
        unlabelled.values().stream().mapToLong(it -> it + LONGEST_WAIT.toMillis()).min().orElse(0);
  }

  /** Returns whether the node's labels may still come and refuse the pod. */
  boolean holdsBack(PodInfo pod, NodeInfo nodeInfo, long now) {
    return now < deadlineMillis
        && pod.enforced()
        && sinceMillis.containsKey(nodeInfo.name())
        && pod.tracked().needs().all().stream()
            .filter(need -> need.certainty() == Certainty.PROVEN)
            .flatMap(
                need -> need.check(pod.pod().demand(), nodeInfo.state().node().facts()).stream())
            .anyMatch(reason -> reason.code().equals(ReasonCode.FACT_UNKNOWN));
  }
}
