package io.gpuusher.core.scheduling;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;

/**
 * Why filter keeps a pod off a node. Within one answer, nodes refused alike share an instance.
 *
 * @param awaitsEvictions pods were evicted there for this one, and the node will do soon, so the
 *     scheduler should keep its nomination
 */
public record Rejection(List<Reason> refusals, boolean awaitsEvictions) {
  /** The node has no room left, although the scheduler does not know it yet. */
  static final Rejection TAKEN =
      reserved("needs free room", "just been filled by another scheduler");

  static Rejection reserved(String need, String found) {
    return new Rejection(List.of(Reason.reserved(need, found)), false);
  }

  /** Whether the node may have room for the pod, which Usher is holding back for now. */
  boolean isReservation() {
    return refusals.get(0).code().equals(ReasonCode.NODE_RESERVED) && !equals(TAKEN);
  }

  public String schedulerText() {
    return refusals.stream().map(Reason::schedulerText).collect(joining("; "));
  }
}
