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
public record StoredLessons(
    List<Lesson> lessons,
    History history,
    InspectedImages images,
    String inspector,
    Instant inspectorUntil) {
  public static final StoredLessons NONE =
      new StoredLessons(List.of(), History.NONE, InspectedImages.NONE, "", Instant.EPOCH);

  public StoredLessons withLessons(List<Lesson> changed) {
    return new StoredLessons(changed, history, images, inspector, inspectorUntil);
  }

  public StoredLessons withHistory(History changed) {
    return new StoredLessons(lessons, changed, images, inspector, inspectorUntil);
  }

  public StoredLessons withImages(InspectedImages changed) {
    return new StoredLessons(lessons, history, changed, inspector, inspectorUntil);
  }

  /** Unchanged while another replica's turn lasts. */
  public StoredLessons claimedBy(String replica, Instant now, Duration length) {
    return inspector.equals(replica) || now.isAfter(inspectorUntil)
        ? new StoredLessons(lessons, history, images, replica, now.plus(length))
        : this;
  }
}
