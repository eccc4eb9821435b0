package io.gpuusher.core.learning;

import java.time.Duration;

/**
 * The settings under {@code failures}, which say how Usher reacts to containers that fail because
 * of their GPU.
 */
public record FailureSettings(Action action, boolean readLogs, Duration forgetAfter) {
  public static final FailureSettings DEFAULT =
      new FailureSettings(Action.AVOID, true, Duration.ofDays(30));

  /**
   * Whether Usher only reports a failure, also keeps later pods away, or also evicts the failing
   * pod.
   */
  public enum Action {
    REPORT,
    AVOID,
    MOVE
  }

  public boolean avoids() {
    return action != Action.REPORT;
  }
}
