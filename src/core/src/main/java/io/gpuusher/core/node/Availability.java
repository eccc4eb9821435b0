package io.gpuusher.core.node;

import io.gpuusher.core.pod.Taint;

/** Whether a node takes new GPU pods and, if it does not, the most serious cause. */
public enum Availability {
  NOT_READY,
  UNHEALTHY,
  UPGRADE_FAILED,
  UPGRADING,
  CORDONED,
  OPEN;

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
    return node.cordoned() ? CORDONED : OPEN;
  }
}
