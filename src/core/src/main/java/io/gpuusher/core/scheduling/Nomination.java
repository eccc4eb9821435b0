package io.gpuusher.core.scheduling;

import io.gpuusher.core.pod.Pod;

/**
 * A value to write into a waiting pod's {@code status.nominatedNodeName}. The write must fail if
 * the pod has changed since this version.
 *
 * @param node the node's name, or an empty string to withdraw Usher's nomination
 */
public record Nomination(Pod pod, String node) {
  /**
   * Repeats the node that Usher nominated. kube-scheduler writes the same status field for a pod
   * that has preempted others, so the annotation tells every replica which nominations are Usher's.
   */
  public static final String ANNOTATION = "status.gpu-usher.io/nominated-node";

  /** Returns whether some replica of Usher, and not preemption, wrote the pod's nominated node. */
  public static boolean isUshers(Pod pod) {
    String node = pod.status().nominatedNode();
    return !node.isEmpty() && node.equals(pod.annotations().get(ANNOTATION));
  }
}
