package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.history.History;
import io.gpuusher.core.workload.image.InspectedImages;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Everything that the replicas share through the store in the cluster: the lessons, the history of
 * good runs and the results of image inspections.
 *
 * @param inspector the only replica that may inspect images until {@code inspectorUntil}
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

  /**
   * Makes the replica the inspector for the given time, unless another replica's claim is still
   * valid.
   */
  public StoredLessons claimedBy(String replica, Instant now, Duration length) {
    return inspector.equals(replica) || now.isAfter(inspectorUntil)
        ? new StoredLessons(lessons, history, images, replica, now.plus(length))
        : this;
  }
}
