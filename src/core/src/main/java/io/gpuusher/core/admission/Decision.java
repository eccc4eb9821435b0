package io.gpuusher.core.admission;

import java.util.List;

/** The webhook's answer for one pod. */
public sealed interface Decision {
  /** The webhook leaves the pod as it is, because it is a mirror pod or asks for no GPU. */
  record Untouched() implements Decision {}

  /** The webhook denies the pod, because its annotations cannot be read. */
  record Denied(List<String> errors) implements Decision {
    public String message() {
      return String.join(". ", errors).replace("?. ", "? ");
    }
  }

  /**
   * The webhook admits the pod with changes.
   *
   * @param typedWarnings what the pod's author should know
   * @param notes what Usher could not find out about the pod's needs
   */
  record Admitted(Mutation mutation, List<Warning> typedWarnings, List<String> notes)
      implements Decision {
    public List<String> warnings() {
      return typedWarnings.stream().flatMap(it -> it.lines("").stream()).toList();
    }
  }
}
