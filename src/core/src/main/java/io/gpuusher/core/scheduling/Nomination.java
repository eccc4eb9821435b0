package io.gpuusher.core.scheduling;

import io.gpuusher.core.pod.Pod;

/**
 * A value for a waiting pod's {@code status.nominatedNodeName}. It holds only for this version of
 * the pod.
 *
 * @param node empty to withdraw Usher's nomination
 */
public record Nomination(Pod pod, String node) {
  /**
   * Repeats the node that Usher nominated. kube-scheduler writes the same status field for a pod
   * that has preempted others, so the annotation tells every replica which nominations are Usher's.
   */
  public static final String ANNOTATION = "status.gpu-usher.io/nominated-node";

  /** Whether the pod's nominated node is the one that some replica of Usher wrote. */
  public static boolean isUshers(Pod pod) {
    String node = pod.status().nominatedNode();
    return !node.isEmpty() && node.equals(pod.annotations().get(ANNOTATION));
  }
}
