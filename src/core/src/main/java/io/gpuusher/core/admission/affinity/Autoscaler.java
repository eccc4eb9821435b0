package io.gpuusher.core.admission.affinity;

/** What may add nodes to the cluster, which decides what a pod's affinity can and must say. */
public enum Autoscaler {
  /** The cluster shows no sign of a cloud or of an autoscaler. */
  NONE,
  /**
   * Karpenter reads required affinity and the heaviest preferred term. It ignores a pod whose
   * required affinity names nodes.
   */
  KARPENTER,
  /**
   * Any other, which is taken to work as the cluster autoscaler does. That program reads required
   * affinity only, and expects a new node to have the labels of some node of the same group.
   */
  OTHER
}
