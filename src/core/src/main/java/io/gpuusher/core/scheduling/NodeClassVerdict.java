package io.gpuusher.core.scheduling;

import io.gpuusher.core.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * One pod's verdict on all the nodes of a {@link NodeClass}, which {@link CycleState} caches for
 * one call.
 */
final class NodeClassVerdict {
  final Verdict verdict;

  /** Null if the verdict lets the pod use these nodes. */
  final @Nullable Rejection rejection;

  /**
   * Whether the nodes share cards by time-slicing or MPS, so that the memory of their other pods
   * must be checked.
   */
  final boolean sharesCards;

  /**
   * The pod's promise is known to hold beside up to this many assumed GPUs, and to fail beside
   * {@link #failsFrom} or more. The two bounds save repeating the forecast for each node.
   */
  int holdsUpTo;

  int failsFrom = Integer.MAX_VALUE;

  NodeClassVerdict(Verdict verdict, @Nullable Rejection rejection, boolean sharesCards) {
    this.verdict = verdict;
    this.rejection = rejection;
    this.sharesCards = sharesCards;
  }
}
