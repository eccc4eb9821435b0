package io.gpuusher.core.gpu.topology;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads {@code nvidia-smi topo -m} as drivers print it and as people paste it. */
final class MatrixParser {
  private static final int MAX_CHARS = 256 * 1024;
  private static final Set<String> P2P_STATES = Set.of("OK", "CNS", "GNS", "TNS", "NS", "U", "DR");

  private MatrixParser() {}

  static Topology parse(String text) {
    if (text.length() > MAX_CHARS) {
      throw new IllegalArgumentException("the text is longer than " + MAX_CHARS + " characters");
    }
    List<MatrixLine> lines = MatrixLine.split(text);
    if (lines.isEmpty()) {
      throw new IllegalArgumentException("the text is empty");
    }
    List<MatrixLine> headers = lines.stream().filter(MatrixHeader::isHeader).toList();
    if (headers.isEmpty()) {
      throw new IllegalArgumentException(
          "no header line such as 'GPU0 GPU1 CPU Affinity': expected the output of"
              + " 'nvidia-smi topo -m'");
    }
    if (headers.size() > 1) {
      throw new IllegalArgumentException("the text holds more than one matrix");
    }
    MatrixHeader header = MatrixHeader.of(headers.get(0));
    Map<Integer, MatrixLine> rows = rows(lines, header.gpus());
    var links = new Link[header.gpus() * header.gpus()];
    var numa = new int[header.gpus()];
    for (int gpu = 0; gpu < header.gpus(); gpu++) {
      MatrixLine row = rows.get(gpu);
      if (row == null) {
        throw new IllegalArgumentException(
            "the header has " + header.gpus() + " GPUs, but row GPU" + gpu + " is missing");
      }
      for (int column = 0; column < header.gpus(); column++) {
        links[gpu * header.gpus() + column] = cell(row, gpu, column);
      }
      numa[gpu] = header.numaOf(row);
    }
    return symmetric(new Topology(links, numa));
  }

  private static Map<Integer, MatrixLine> rows(List<MatrixLine> lines, int gpus) {
    Map<Integer, MatrixLine> rows = new HashMap<>();
    for (MatrixLine line : lines) {
      int gpu = line.gpuAt(0);
      if (gpu < 0 || MatrixHeader.isHeader(line)) {
        continue;
      }
      if (gpu >= gpus) {
        throw new IllegalArgumentException("row GPU" + gpu + " has no column in the header");
      }
      if (rows.put(gpu, line) != null) {
        throw new IllegalArgumentException("row GPU" + gpu + " appears twice");
      }
    }
    return rows;
  }

  private static Link cell(MatrixLine row, int gpu, int column) {
    if (column + 1 >= row.words().size()) {
      throw new IllegalArgumentException("row GPU" + gpu + " ends before column GPU" + column);
    }
    String word = row.words().get(column + 1);
    String place = "row GPU" + gpu + ", column GPU" + column + " holds '" + printable(word) + "'";
    if (P2P_STATES.contains(word)) {
      throw new IllegalArgumentException(
          place + ": this is the output of 'nvidia-smi topo -p2p', not of 'nvidia-smi topo -m'");
    }
    Link link =
        Link.parse(word)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        place + ": expected X, NV1 to NV99, PIX, PXB, PHB, NODE or SYS"));
    if (link.equals(Link.SELF) != (gpu == column)) {
      throw new IllegalArgumentException(place + ": X belongs on the diagonal, and only there");
    }
    return link;
  }

  private static Topology symmetric(Topology topology) {
    for (int a = 0; a < topology.gpus(); a++) {
      for (int b = a + 1; b < topology.gpus(); b++) {
        if (!topology.link(a, b).equals(topology.link(b, a))) {
          throw new IllegalArgumentException(
              "GPU%d to GPU%d is %s, but the way back is %s"
                  .formatted(a, b, topology.link(a, b), topology.link(b, a)));
        }
      }
    }
    return topology;
  }

  private static String printable(String word) {
    return word.substring(0, Math.min(word.length(), 20)).replaceAll("[^!-~]", "?");
  }
}
