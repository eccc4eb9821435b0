package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.ImageRef;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the lessons that keep a pod unschedulable although a new image has been pushed under its
 * tag. The new image may hold a fix, but the pod cannot show that until it is allowed to start, so
 * Usher asks the registry.
 */
public record RepushedImages(Tags tags) {
  /**
   * The shortest interval between two look-ups of a tag. With many tags the interval grows, so that
   * all together cause at most one look-up a second.
   */
  private static final long LEAST_SECONDS = 10;

  /** Looks tags up in their registries. A call answers from a cache and never blocks. */
  public interface Tags {
    /**
     * Returns whether the tag now names another image than the one that failed. The result is not
     * {@code YES} until the registry has answered.
     */
    Truth hasMoved(ImageRef tag, Lesson.Witness failed, Duration maxAge, Fleet fleet);
  }

  /** Returns the IDs of the lessons that should end because their image was pushed again. */
  public Set<String> due(Fleet fleet) {
    Map<Lesson, Pod> holding = new HashMap<>();
    for (TrackedPod waiting : fleet.waiting()) {
      if (waiting.pod().status().unschedulable()) {
        fleet
            .cluster()
            .lessons()
            .about(waiting.pod())
            .forEach(it -> holding.put(it, waiting.pod()));
      }
    }
    Duration maxAge = Duration.ofSeconds(Math.max(LEAST_SECONDS, holding.size()));
    return holding.entrySet().stream()
        .filter(it -> hasMoved(it.getKey(), it.getValue(), maxAge, fleet))
        .map(it -> it.getKey().id())
        .collect(Collectors.toSet());
  }

  private boolean hasMoved(Lesson lesson, Pod waiting, Duration maxAge, Fleet fleet) {
    return waiting.spec().gpuContainers().stream()
        .filter(it -> it.digest().equals(lesson.container()))
        .flatMap(it -> ImageRef.parse(it.image()).stream())
        .filter(image -> image.digest().isEmpty())
        .anyMatch(tag -> tags.hasMoved(tag, lesson.witness(), maxAge, fleet) == Truth.YES);
  }
}
