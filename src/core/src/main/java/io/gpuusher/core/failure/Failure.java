package io.gpuusher.core.failure;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A failure of a GPU container as its pod's status shows it. The GPU may or may not be to blame.
 *
 * @param symptom what the error text shows, or null if the status has no conclusive text
 * @param previous whether the container has been restarted since, or is waiting for its restart
 * @param ran how long the container ran; zero if it never started
 * @param imageId the digest of the image that ran, or empty if it is unknown
 */
public record Failure(
    String container,
    Origin origin,
    @Nullable Symptom symptom,
    boolean previous,
    @Nullable Instant ended,
    Duration ran,
    String imageId) {
  /**
   * Who wrote the error text. A tenant controls some of these texts, so the origin limits which
   * pods a lesson may restrict.
   */
  public enum Origin {
    /** The container wrote the text, in its log or its termination message. */
    CONTAINER,
    /**
     * The container runtime reported a failed start. Its error may quote parts of the pod's spec.
     */
    RUNTIME,
    KUBELET
  }

  /** Returns the failure of a container that was never created. */
  public static Failure beforeStart(String container, Origin origin, @Nullable Symptom symptom) {
    return new Failure(container, origin, symptom, false, null, Duration.ZERO, "");
  }

  public Failure showing(Symptom found) {
    return new Failure(container, origin, found, previous, ended, ran, imageId);
  }
}
