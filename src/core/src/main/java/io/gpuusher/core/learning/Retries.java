package io.gpuusher.core.learning;

import io.gpuusher.core.cuda.Truth;
import io.gpuusher.core.diagnosis.Replicas;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.image.ImageRef;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Finds the lessons that keep a pod waiting, though a fix may have been pushed under its tag. A pod
 * that starts nowhere cannot show that by itself.
 */
public record Retries(Tags tags, NodeFilter filter) {
  /** How often a tag is asked for, while that makes no more than one look-up a second. */
  private static final long LEAST_SECONDS = 10;

  /** What the registries say. Asking never waits. */
  public interface Tags {
    /** Whether the tag no longer names the image that failed. No, until the answer is there. */
    Truth hasMoved(ImageRef tag, Lesson.Witness failed, Duration maxAge, Fleet fleet);
  }

  public Set<Lesson> due(Fleet fleet, Instant now) {
    Map<Lesson, TrackedPod> newest = new HashMap<>();
    for (TrackedPod waiting : fleet.waiting()) {
      if (waiting.pod().status().unschedulable()) {
        for (Lesson lesson : fleet.cluster().lessons().about(waiting.pod())) {
          newest.merge(lesson, waiting, (a, b) -> created(b).isAfter(created(a)) ? b : a);
        }
      }
    }
    Duration maxAge = Duration.ofSeconds(Math.max(LEAST_SECONDS, newest.size()));
    newest.entrySet().removeIf(it -> !isDue(it.getKey(), it.getValue(), maxAge, fleet, now));
    return newest.keySet();
  }

  private boolean isDue(
      Lesson lesson, TrackedPod waiting, Duration maxAge, Fleet fleet, Instant now) {
    Truth moved =
        waiting.pod().spec().gpuContainers().stream()
            .filter(it -> it.digest().equals(lesson.container()))
            .findFirst()
            .flatMap(it -> ImageRef.parse(it.image()))
            .filter(image -> image.digest().isEmpty())
            .map(tag -> tags.hasMoved(tag, lesson.witness(), maxAge, fleet))
            .orElse(Truth.NO);
    Instant learned = lesson.witness().time();
    return moved == Truth.YES
        || (moved == Truth.UNKNOWN
            && created(waiting).isAfter(learned)
            && now.isAfter(learned.plus(Revision.RETRY))
            && Replicas.noNodeFits(waiting, fleet, filter));
  }

  private static Instant created(TrackedPod tracked) {
    return Objects.requireNonNullElse(tracked.pod().status().created(), Instant.MIN);
  }
}
