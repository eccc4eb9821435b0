package io.gpuusher.core.gpu.topology;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * Computes the points by which NVIDIA's device plugin rates each pair of GPUs: those for its PCIe
 * path, plus those for its direct NVLinks.
 *
 * <p>The matrix of nvidia-smi hides the PCIe path of a pair that has NVLink. So there are two
 * tables, one with the worst path that the NUMA column allows and one with the best.
 */
final class PluginPoints {
  private static final int PER_NVLINK = 100;
  private static final int MOST_NVLINKS_ON_A_GPU = 18;

  private PluginPoints() {}

  static List<PairWeights> of(Topology board) {
    int worstInNuma = pcie(hasSysInsideNuma(board) ? Link.Kind.SYS : Link.Kind.NODE);
    int across = pcie(Link.Kind.SYS);
    int best = pcie(Link.Kind.PIX);
    return List.of(
        table(board, (a, b) -> sameNuma(board, a, b) ? worstInNuma : across),
        table(board, (a, b) -> board.numa(a).equals(board.numa(b)) ? best : across));
  }

  private static PairWeights table(Topology board, BiFunction<Integer, Integer, Integer> hidden) {
    // The plugin counts an NVLink only if its far end is a GPU, so a link to an NVSwitch earns no
    // points.
    int perNvLink = isSwitched(board) ? 0 : PER_NVLINK;
    return new PairWeights(
        board.gpus(),
        (a, b) -> {
          Link link = board.link(a, b);
          return link.isNvLink()
              ? perNvLink * link.nvLinks() + hidden.apply(a, b)
              : pcie(link.kind());
        });
  }

  /**
   * Detects an NVSwitch. The matrix then shows all of a GPU's links towards every peer, which adds
   * up to more links than a GPU has.
   */
  private static boolean isSwitched(Topology board) {
    return IntStream.range(0, board.gpus())
        .map(a -> IntStream.range(0, board.gpus()).map(b -> board.link(a, b).nvLinks()).sum())
        .anyMatch(links -> links > MOST_NVLINKS_ON_A_GPU);
  }

  private static boolean hasSysInsideNuma(Topology board) {
    return IntStream.range(0, board.gpus())
        .anyMatch(
            a ->
                IntStream.range(0, a)
                    .anyMatch(b -> sameNuma(board, a, b) && board.link(a, b).equals(Link.SYS)));
  }

  private static boolean sameNuma(Topology board, int a, int b) {
    return board.numa(a).isPresent() && board.numa(a).equals(board.numa(b));
  }

  private static int pcie(Link.Kind kind) {
    return switch (kind) {
      case SYS -> 10;
      case NODE -> 20;
      case PHB -> 30;
      case PXB -> 40;
      case PIX -> 50;
      case PSB -> 60;
      case NV, X -> 0;
    };
  }
}
