package io.gpuusher.core.gpu.topology;

import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** The GPU topologies of common servers, for tests. */
public final class Boards {
  private Boards() {}

  /** A matrix in nvidia-smi's form, from the link of each pair (lower index first). */
  public static String matrix(int gpus, BiFunction<Integer, Integer, String> link) {
    var text = new StringBuilder();
    IntStream.range(0, gpus).forEach(gpu -> text.append("\tGPU").append(gpu));
    text.append("\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\n");
    for (int a = 0; a < gpus; a++) {
      text.append("GPU").append(a);
      for (int b = 0; b < gpus; b++) {
        text.append('\t').append(a == b ? " X " : link.apply(Math.min(a, b), Math.max(a, b)));
      }
      text.append(a < gpus / 2 ? "\t0-31\t0" : "\t32-63\t1").append("\t\tN/A\n");
    }
    return text.toString();
  }

  /** PCIe cards bridged in pairs: 0 with 1, 2 with 3 and so on. */
  public static Topology pairs(int gpus) {
    return Topology.parse(matrix(gpus, (a, b) -> a / 2 == b / 2 ? "NV12" : "SYS"));
  }

  /** No NVLink: a switch for each pair, and a socket for each half. */
  public static Topology pcie(int gpus) {
    return Topology.parse(
        matrix(
            gpus,
            (a, b) -> (a < gpus / 2) != (b < gpus / 2) ? "SYS" : a / 2 == b / 2 ? "PIX" : "NODE"));
  }

  /** Every GPU on a socket of its own. */
  public static Topology sockets(int gpus) {
    return Topology.parse(matrix(gpus, (a, b) -> "SYS"));
  }

  /** Two fully linked quads, with one link from each GPU to its twin in the other. */
  public static Topology cubeMesh() {
    return Topology.parse(
        matrix(
            8,
            (a, b) ->
                a / 4 == b / 4 ? ((a ^ b) == 3 ? "NV2" : "NV1") : b - a == 4 ? "NV2" : "SYS"));
  }
}
