package io.gpuusher.core.scheduling.packing;

/**
 * The pod classes that may use a node, with one bit for each class.
 *
 * @param generation the generation of the {@link PodClassIndex} that assigned the bits. A later
 *     generation may give a bit to another class.
 */
public record EligiblePodClasses(long bits, int generation) {
  public static final EligiblePodClasses UNKNOWN = new EligiblePodClasses(0, -1);
}
