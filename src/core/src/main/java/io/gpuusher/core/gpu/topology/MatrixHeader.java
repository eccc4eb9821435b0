package io.gpuusher.core.gpu.topology;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The header line of {@code nvidia-smi topo -m}, which gives the number of columns of each kind.
 *
 * @param devices the number of GPU columns plus the NIC columns after them
 * @param affinities how many of the columns CPU Affinity, NUMA Affinity and GPU NUMA ID follow
 */
record MatrixHeader(int gpus, int devices, int affinities) {
  private static final Pattern NUMBER = Pattern.compile("\\d{1,4}");

  /**
   * Tells the header from the row of GPU0, which starts with the same word but continues with a
   * link.
   */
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
    // If a cell is blank, the words no longer match the columns, and only the tabs tell which cell
    // is missing.
    List<String> cells =
        row.words().size() == 1 + devices + affinities
            ? row.words().subList(1 + devices, row.words().size())
            : row.cellsAfter(1 + devices);
    return cells.size() > 1 && NUMBER.matcher(cells.get(1)).matches()
        ? Integer.parseInt(cells.get(1))
        : Topology.NO_NUMA;
  }
}
