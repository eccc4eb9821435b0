package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds out whether lessons would leave a pod with nowhere to go. A failure may have been misread
 * or fixed since, and only a pod that runs can show that. So a lesson refuses a node only while the
 * pod has another node to wait for, or a pool that will grow for it.
 */
final class LastResort {
  /**
   * Matches the parts of kube-scheduler's message that come from filters that Usher cannot
   * evaluate.
   */
  private static final Pattern UNSEEN_FILTERS =
      Pattern.compile("[vV]olume|pods? (?:anti-)?affinity|topology spread|free ports");

  private LastResort() {}

  /**
   * Returns whether the pod's lessons must be weakened to doubts. {@code strict} is the pod with
   * its lessons at full strength.
   */
  static boolean applies(PodInfo strict, Fleet fleet) {
    List<Lesson> refusing =
        Stream.concat(
                strict.requirements().lessons().own().stream().filter(Lesson::refuses),
                fleet.cluster().lessons().closingToAll().stream())
            .toList();
    if (refusing.isEmpty() || !strict.enforced()) {
      return false;
    }
    var filter = new NodeFilter();
    return fleet.gpuNodes().noneMatch(node -> canTake(node, strict, fleet, filter))
        && !poolWillGrow(strict, refusing, fleet, filter);
  }

  private static boolean canTake(NodeState node, PodInfo pod, Fleet fleet, NodeFilter filter) {
    return node.node().admits(pod.pod().spec().constraints())
        && filter.fitsWhenEmpty(pod, node, fleet)
        && !(failsUnseenFilter(pod.pod()) && hasRoom(filter.check(pod, node, fleet)));
  }

  /**
   * Returns whether kube-scheduler rejected some node for a reason that Usher cannot evaluate, such
   * as a volume in another zone. A node that has room and was still not chosen is then of no use to
   * the pod.
   */
  private static boolean failsUnseenFilter(Pod pod) {
    PodStatus.Scheduled scheduled = pod.status().scheduled();
    return scheduled != null
        && pod.status().unschedulable()
        && UNSEEN_FILTERS.matcher(scheduled.message()).find();
  }

  private static boolean hasRoom(Verdict verdict) {
    return verdict.reasons().stream()
        .noneMatch(
            it -> it.effect() == Effect.WAITS && !it.code().equals(ReasonCode.SCHEDULER_WAITS));
  }

  /**
   * Returns whether Karpenter will add a node for the pod. Karpenter adds none while it believes
   * that a refused node has room. It learns of a refusal only from the pod's affinity, which names
   * neither a single node nor a driver that the pools do not declare, and which was fixed when the
   * pod was created.
   */
  private static boolean poolWillGrow(
      PodInfo strict, List<Lesson> refusing, Fleet fleet, NodeFilter filter) {
    Instant created = strict.pod().status().created();
    boolean driversDeclared =
        fleet.cluster().pools().values().stream()
            .allMatch(pool -> pool.nodes().isEmpty() || pool.declaresDriver());
    PodInfo lenient = strict.with(strict.requirements().lessons().asDoubts());
    for (Lesson lesson : refusing) {
      boolean hidden =
          lesson.place().isNode()
              ? fleet
                  .node(lesson.place().node())
                  .filter(node -> filter.fitsWhenEmpty(lenient, node, fleet))
                  .isPresent()
              : (created != null && created.isBefore(lesson.witness().time()))
                  || (lesson.place().branch() != 0 && !driversDeclared);
      if (hidden) {
        return false;
      }
    }
    return !filter.poolsFor(strict, fleet).isEmpty();
  }
}
