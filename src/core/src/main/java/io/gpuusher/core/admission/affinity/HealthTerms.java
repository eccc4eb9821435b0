package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.List;
import java.util.stream.Stream;

/**
 * Excludes the nodes that the agent has labelled as faulty. The label goes when the node is mended,
 * so the node then opens to the pods that already wait.
 */
final class HealthTerms {
  private static final Requirement NOT_FAULTY =
      Requirement.notIn(AgentLabels.HEALTH, List.of(AgentLabels.FAULTY));

  private static final int MAX_NAMES = 8;

  private HealthTerms() {}

  static AffinityPlan addTo(AffinityPlan plan, Autoscaler autoscaler, Fleet fleet) {
    // An agent that has died or was removed leaves its label behind, even after a reboot has ended
    // the fault. If any node has such a stale label, the plan does not name the label at all, since
    // it would keep pods off a working node.
    boolean stale =
        fleet.profiles().stream()
            .anyMatch(it -> !NOT_FAULTY.matches(it.labels()) && it.facts().unhealthy().isEmpty());
    if (stale) {
      return plan;
    }
    if (autoscaler == Autoscaler.OTHER) {
      return excludingTodaysFaults(plan, fleet);
    }
    // Karpenter may have no GPU node yet, and then nothing shows whether the agent is installed.
    boolean mayBeLabelled =
        autoscaler == Autoscaler.KARPENTER
            || fleet.profiles().stream()
                .anyMatch(it -> it.labels().containsKey(AgentLabels.HEALTH));
    return mayBeLabelled ? plan.and(List.of(NOT_FAULTY)) : plan;
  }

  /**
   * Excludes a node only if it has both the faulty label and the host name of a node that is faulty
   * today. The cluster autoscaler copies the labels of one node to predict a group's next node, and
   * changes only the host name. If it copied a faulty node, excluding the label alone would keep
   * the whole group from growing.
   */
  private static AffinityPlan excludingTodaysFaults(AffinityPlan plan, Fleet fleet) {
    if (fleet.profiles().stream().allMatch(it -> NOT_FAULTY.matches(it.labels()))) {
      return plan;
    }
    List<String> names =
        fleet
            .gpuNodes()
            .map(state -> state.node().labels())
            .filter(labels -> !NOT_FAULTY.matches(labels))
            .flatMap(labels -> Stream.ofNullable(labels.get(Node.HOSTNAME_LABEL)))
            .limit(MAX_NAMES)
            .toList();
    return names.isEmpty()
        ? plan
        : plan.and(List.of(NOT_FAULTY))
            .or(plan.and(List.of(Requirement.notIn(Node.HOSTNAME_LABEL, names))));
  }
}
