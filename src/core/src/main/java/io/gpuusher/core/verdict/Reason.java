package io.gpuusher.core.verdict;

import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.ReasonCode.Distance;

/**
 * One reason against a node. It names no node, so nodes that are alike have equal reasons.
 *
 * @param need such as {@code needs CUDA 12.4 (image nvidia/cuda:12.4.1-runtime)}
 * @param found what follows "the node has", such as {@code driver 525, which supports 12.0}
 * @param shortfallMiB how much GPU memory the node lacks, or 0 for a reason that is not about
 *     memory. Among nodes with the same level of doubt, the smaller shortfall ranks first.
 */
public record Reason(
    ReasonCode code, Effect effect, String need, String found, String fix, long shortfallMiB) {
  public Reason(ReasonCode code, Effect effect, String need, String found, String fix) {
    this(code, effect, need, found, fix, 0);
  }

  public static Reason refusal(ReasonCode code, String need, String found, String fix) {
    return new Reason(code, Effect.REFUSES, need, found, fix);
  }

  /** Returns a reason for room that Usher is holding for another pod for a moment. */
  public static Reason reserved(String need, String found) {
    return new Reason(
        ReasonCode.NODE_RESERVED,
        Effect.WAITS,
        need,
        found,
        "wait: the node opens again by itself");
  }

  public Reason with(Effect changed) {
    return new Reason(code, changed, need, found, fix, shortfallMiB);
  }

  public Distance distance() {
    return effect == Effect.WAITS ? Distance.BUSY : code.distance();
  }

  /** Words the reason for a single node. */
  public String message() {
    return need + "; the node has " + found;
  }

  /** Words the reason for this number of nodes that share it. */
  public String message(int nodes) {
    return need + "; " + Phrases.having(nodes, "node") + " " + found;
  }

  /** Words the reason as a clause with the pod as its subject, for this number of nodes. */
  public String statement(int nodes) {
    return (code.equals(ReasonCode.SCHEDULER_WAITS) ? "" : "the pod ") + message(nodes);
  }

  /**
   * Words the reason for kube-scheduler, which puts a count of nodes in front. Percent signs are
   * replaced, because the scheduler uses the text as a printf format.
   */
  public String schedulerText() {
    return ("node(s) " + code + ": pod " + message()).replace('%', '?');
  }
}
