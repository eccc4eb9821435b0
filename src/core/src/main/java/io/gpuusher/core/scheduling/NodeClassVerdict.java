package io.gpuusher.core.scheduling;

import io.gpuusher.core.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/** One pod's verdict on all the nodes of a class. */
final class NodeClassVerdict {
  final Verdict verdict;

  /** Null when the pod may come. */
  final @Nullable Rejection rejection;

  /** Only on such nodes does it matter how much memory the other pods need. */
  final boolean sharesCards;

  /** The most assumed GPUs beside which the promise is known to hold, and the least not to. */
  int holdsUpTo;

  int failsFrom = Integer.MAX_VALUE;

  NodeClassVerdict(Verdict verdict, @Nullable Rejection rejection, boolean sharesCards) {
    this.verdict = verdict;
    this.rejection = rejection;
    this.sharesCards = sharesCards;
  }
}
