package io.gpuusher.core.scheduling;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;

/**
 * Why filter keeps a pod off a node. Within one answer, nodes that are refused for the same reasons
 * share an instance.
 *
 * @param awaitsEvictions pods were evicted on the node for this pod, and it will fit soon. The
 *     extender reports such a node as resolvable, so that the scheduler keeps the pod's nomination.
 */
public record Rejection(List<Reason> refusals, boolean awaitsEvictions) {
  /** The node has no room left, although the scheduler has not seen that yet. */
  static final Rejection TAKEN =
      reserved("needs free room", "just been filled by another scheduler");

  static Rejection reserved(String need, String found) {
    return new Rejection(List.of(Reason.reserved(need, found)), false);
  }

  /**
   * Returns whether the node may have room for the pod that Usher is only holding back for a
   * moment.
   */
  boolean isReservation() {
    return refusals.get(0).code().equals(ReasonCode.NODE_RESERVED) && !equals(TAKEN);
  }

  public String schedulerText() {
    return refusals.stream().map(Reason::schedulerText).collect(joining("; "));
  }
}
