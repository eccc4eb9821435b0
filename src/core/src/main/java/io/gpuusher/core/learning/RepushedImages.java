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
 * Finds the lessons that keep a pod waiting for other nodes, though a fix has been pushed under its
 * tag. The pod cannot show that by itself until it starts.
 */
public record RepushedImages(Tags tags) {
  /** How often a tag is asked for, while that makes no more than one look-up a second. */
  private static final long LEAST_SECONDS = 10;

  /** What the registries say. Asking never waits. */
  public interface Tags {
    /** Whether the tag no longer names the image that failed. No, until the answer is there. */
    Truth hasMoved(ImageRef tag, Lesson.Witness failed, Duration maxAge, Fleet fleet);
  }

  /** The IDs of those lessons. */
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
