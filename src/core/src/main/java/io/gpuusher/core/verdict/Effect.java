package io.gpuusher.core.verdict;

/**
 * What a {@link Reason} means for a pod on a node, mildest first. A doubt only ranks the node
 * lower.
 */
public enum Effect {
  /** The pod will probably run on the node. */
  LOW_DOUBT,
  /** Usher lacks a fact that it needs to tell whether the pod will run. */
  MEDIUM_DOUBT,
  /** The pod is likely to fail on the node. */
  HIGH_DOUBT,
  /** The mode {@code enforce} would keep the pod off the node, but the pod has another mode. */
  UNENFORCED,
  /** The pod cannot use the node until other pods have left, or a reservation has ended. */
  WAITS,
  REFUSES;

  public boolean isDoubt() {
    return compareTo(UNENFORCED) < 0;
  }
}
