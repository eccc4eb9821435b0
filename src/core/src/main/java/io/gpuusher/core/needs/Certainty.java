package io.gpuusher.core.needs;

/**
 * How sure Usher is of a need, from the surest to the least sure. {@link Findings} uses the
 * certainty to decide whether a node that misses the need is refused or only ranked lower.
 */
public enum Certainty {
  /**
   * An annotation or an image rule states the need. A node is refused if it misses the need, and
   * also if the node's labels do not show whether it meets it.
   */
  DECLARED,
  /** Usher inferred the need, and the pod is sure to fail on a node that misses it. */
  PROVEN,
  /** Usher inferred the need from evidence that may be wrong, so the need never refuses a node. */
  LIKELY
}
