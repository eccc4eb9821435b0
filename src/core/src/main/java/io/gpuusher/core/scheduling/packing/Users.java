package io.gpuusher.core.scheduling.packing;

/** Which kinds of pod may use a node: one bit for each, as numbered in some edition. */
public record Users(long bits, int edition) {
  public static final Users UNKNOWN = new Users(0, -1);
}
