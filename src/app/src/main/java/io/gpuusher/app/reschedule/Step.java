package io.gpuusher.app.reschedule;

import tools.jackson.databind.JsonNode;

/** What is to become of one waiting pod, or of one Job whose template the webhook changed. */
public record Step(JsonNode object, String title, Action action, String reason) {
  /** What a step does. The constants are in the order in which the command prints the steps. */
  public enum Action {
    /** Something else has to change first, and deleting the pod would not help. */
    LEAVE,
    /** The pod can only be deleted, and may then count as failed or be gone for good. */
    DELETE,
    /** The Job has not started, so the added affinity can be taken out of its template. */
    EDIT,
    /** The pod's controller makes another, and counts no failure. */
    REPLACE,
    /** The pod has no controller, so a copy takes its place. */
    COPY;

    public boolean saves() {
      return this != LEAVE && this != DELETE;
    }
  }

  Step(WaitingPod pod, Action action, String reason) {
    this(pod.json(), pod.title(), action, reason);
  }
}
