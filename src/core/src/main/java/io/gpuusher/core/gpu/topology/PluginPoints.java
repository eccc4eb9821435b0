package io.gpuusher.core.gpu.topology;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The points that NVIDIA's device plugin gives each pair: its PCIe path plus its direct NVLinks.
 *
 * <p>The matrix hides the PCIe path of a pair that has NVLink, so there are two tables: one with
 * the worst path that the NUMA column allows, and one with the best.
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
    // The plugin counts a link only when its far end is a GPU, so one to an NVSwitch earns nothing.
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

  /** A switch shows all of a GPU's links towards each peer, which adds up to more than it has. */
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
