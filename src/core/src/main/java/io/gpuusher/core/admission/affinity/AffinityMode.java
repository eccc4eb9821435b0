package io.gpuusher.core.admission.affinity;

/**
 * The values of the setting {@code affinity}, which says how much node affinity the webhook adds.
 */
public enum AffinityMode {
  /** The affinity names only the labels that this cluster's nodes have, or may come to have. */
  AUTO,
  /** The affinity names every label that could prove a node unfit, in any cluster. */
  ALWAYS,
  NEVER
}
