package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.FailureRule;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * Decides what a failure adds to a lesson that is already known. Every replica reports every
 * failure, and again after its own restart, so applying one failure twice must change nothing.
 */
final class Recurrence {
  /**
   * The old and new pods of a stuck rollout fail in turn, so a lesson must remember several
   * revisions.
   */
  static final int MAX_REVISIONS = 3;

  private Recurrence() {}

  static boolean isSameLesson(Lesson known, Lesson seen) {
    return known.namespace().equals(seen.namespace())
        && known.cause().equals(seen.cause())
        && known.container().equals(seen.container())
        && FailureRule.isSamePlace(known.place(), seen.place());
  }

  static Lesson apply(Lesson known, Lesson seen) {
    Lesson.Strikes strikes = known.strikes();
    if (known.witness().uid().equals(seen.witness().uid())
        && !seen.witness().ended().isAfter(known.witness().ended())) {
      return known;
    }
    if (known.isNodeFault()) {
      // Pods that fail together, or while the node is already closed, count as one failure.
      return failedAt(seen).isBefore(known.reopens())
          ? known
          : known.with(seen.witness(), new Lesson.Strikes(strikes.count() + 1, List.of(), false));
    }
    List<String> revisions =
        Stream.concat(seen.strikes().revisions().stream(), strikes.revisions().stream())
            .distinct()
            .limit(MAX_REVISIONS)
            .toList();
    return known.refuses() && strikes.revisions().containsAll(revisions)
        ? known
        : known.with(seen.witness(), new Lesson.Strikes(2, revisions, false));
  }

  /**
   * A container that was never created has no end time, so the time at which Usher saw it fail is
   * used.
   */
  private static Instant failedAt(Lesson seen) {
    Lesson.Witness witness = seen.witness();
    return witness.ended().equals(Instant.EPOCH) ? witness.time() : witness.ended();
  }
}
