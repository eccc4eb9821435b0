package io.gpuusher.core.node;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.pod.Taint;
import java.util.Optional;

/** Whether a node takes new GPU pods and, if it does not, the most serious cause. */
public enum Availability {
  NOT_READY,
  UNHEALTHY,
  UPGRADE_FAILED,
  UPGRADING,
  /** Usher has closed the node, because a GPU container could not start there. */
  CLOSED,
  CORDONED,
  /** The node has a taint that GPU pods do not tolerate, such as one for maintenance. */
  TAINTED,
  OPEN;

  /**
   * Judges the node by itself. The result is never {@link #TAINTED}, because that depends on the
   * tolerations of the cluster's pods, which {@code GpuCounter} knows.
   */
  public static Availability of(Node node) {
    if (node.taints().contains(Taint.NOT_READY) || node.taints().contains(Taint.UNREACHABLE)) {
      return NOT_READY;
    }
    if (!node.facts().unhealthy().isEmpty()) {
      return UNHEALTHY;
    }
    if (!node.facts().upgrade().isEmpty()) {
      return node.facts().upgradeFailed() ? UPGRADE_FAILED : UPGRADING;
    }
    if (closingLesson(node).isPresent()) {
      return CLOSED;
    }
    return node.cordoned() ? CORDONED : OPEN;
  }

  /** Returns the lesson that closes the node to all GPU pods of the cluster or of a namespace. */
  public static Optional<Lesson> closingLesson(Node node) {
    return node.facts().lessons().stream()
        .filter(lesson -> lesson.scope() != Lesson.Scope.CONTAINER)
        .findFirst();
  }
}
