package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.history.History;
import io.gpuusher.core.workload.image.InspectedImages;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * All that is stored in the cluster.
 *
 * @param inspector the one replica that may inspect images, up to {@code inspectorUntil}
 */
public record Learned(
    List<Lesson> lessons,
    History history,
    InspectedImages images,
    String inspector,
    Instant inspectorUntil) {
  public static final Learned NONE =
      new Learned(List.of(), History.NONE, InspectedImages.NONE, "", Instant.EPOCH);

  public Learned withLessons(List<Lesson> changed) {
    return new Learned(changed, history, images, inspector, inspectorUntil);
  }

  public Learned withHistory(History changed) {
    return new Learned(lessons, changed, images, inspector, inspectorUntil);
  }

  public Learned withImages(InspectedImages changed) {
    return new Learned(lessons, history, changed, inspector, inspectorUntil);
  }

  /** Unchanged while another replica's turn lasts. */
  public Learned claimedBy(String replica, Instant now, Duration length) {
    return inspector.equals(replica) || now.isAfter(inspectorUntil)
        ? new Learned(lessons, history, images, replica, now.plus(length))
        : this;
  }
}
