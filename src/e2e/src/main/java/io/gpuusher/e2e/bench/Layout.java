package io.gpuusher.e2e.bench;

/**
 * The values of {@code --layout}, which say how many nodes have GPUs and how many GPUs are in use.
 */
@SuppressWarnings("ImmutableEnumChecker") // The array is never written.
enum Layout {
  /** Equal numbers of nodes have 0%, 25%, 50%, 75% and 100% of their GPUs in use. */
  HALF(1, "half full", 0, 1, 2, 3, 4),
  FULL(1, "90% full", 0, 2, 2, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4),
  SPARSE(10, "one in ten with GPUs", 0, 1, 2, 3, 4);

  final String title;

  private final int nodesPerGpuNode;
  private final int[] quartersInUse;

  Layout(int nodesPerGpuNode, String title, int... quartersInUse) {
    this.nodesPerGpuNode = nodesPerGpuNode;
    this.title = title;
    this.quartersInUse = quartersInUse;
  }

  int gpuNodes(int nodes) {
    return nodes / nodesPerGpuNode;
  }

  int gpusInUse(int node) {
    return Nodes.gpus(node) * quartersInUse[Nodes.numberInKind(node) % quartersInUse.length] / 4;
  }
}
