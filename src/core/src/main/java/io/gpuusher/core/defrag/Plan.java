package io.gpuusher.core.defrag;

import io.gpuusher.core.pod.Pod;
import java.util.List;
import java.util.stream.Stream;

/**
 * The moves that make room for one waiting pod.
 *
 * @param node the node that takes the pod afterwards
 * @param moves in the order in which they must be made, because one may make room for the next
 */
public record Plan(Pod pod, String node, List<Move> moves) {
  /** The eviction of a pod, whose controller then creates a successor that fits {@code to}. */
  public record Move(Pod pod, String from, String to) {}

  /** Returns the nodes whose free room the plan counts on. */
  public Stream<String> nodesToKeepFree() {
    return Stream.concat(Stream.of(node), moves.stream().map(Move::to)).distinct();
  }
}
