package io.gpuusher.core.admission.affinity;

/** The setting {@code affinity}. */
public enum AffinityMode {
  /** Only the labels that this cluster's nodes have, or may come to have. */
  AUTO,
  /** Every label that could prove a node unfit, in any cluster. */
  ALWAYS,
  NEVER
}
