package io.gpuusher.core.gpu.topology;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The columns of a matrix.
 *
 * @param devices the GPU columns and the NIC columns after them
 * @param affinities how many columns follow: CPU affinity, NUMA affinity, GPU NUMA ID
 */
record MatrixHeader(int gpus, int devices, int affinities) {
  private static final Pattern NUMBER = Pattern.compile("\\d{1,4}");

  /** Row GPU0 starts with the same word, but goes on with a link. */
  static boolean isHeader(MatrixLine line) {
    return line.gpuAt(0) >= 0 && (line.gpuAt(1) >= 0 || line.indexOf("CPU") > 0);
  }

  static MatrixHeader of(MatrixLine line) {
    int gpus = 0;
    for (; line.gpuAt(gpus) >= 0; gpus++) {
      if (line.gpuAt(gpus) != gpus) {
        throw new IllegalArgumentException("the header has no column GPU" + gpus);
      }
    }
    if (gpus > Topology.MAX_GPUS) {
      throw new IllegalArgumentException(
          "the header has " + gpus + " GPUs; at most " + Topology.MAX_GPUS + " are supported");
    }
    int cpu = line.indexOf("CPU");
    if (cpu < 0) {
      return new MatrixHeader(gpus, line.words().size(), 0);
    }
    long numaColumns = line.words().stream().filter("NUMA"::equalsIgnoreCase).count();
    return new MatrixHeader(gpus, cpu, 1 + (int) numaColumns);
  }

  int numaOf(MatrixLine row) {
    if (affinities < 2) {
      return Topology.NO_NUMA;
    }
    // With a blank cell, only the tabs tell which one it is.
    List<String> cells =
        row.words().size() == 1 + devices + affinities
            ? row.words().subList(1 + devices, row.words().size())
            : row.cellsAfter(1 + devices);
    return cells.size() > 1 && NUMBER.matcher(cells.get(1)).matches()
        ? Integer.parseInt(cells.get(1))
        : Topology.NO_NUMA;
  }
}
