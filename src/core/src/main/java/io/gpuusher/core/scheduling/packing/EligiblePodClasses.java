package io.gpuusher.core.scheduling.packing;

/** Which kinds of pod may use a node: one bit for each, as numbered in some edition. */
public record EligiblePodClasses(long bits, int edition) {
  public static final EligiblePodClasses UNKNOWN = new EligiblePodClasses(0, -1);
}
