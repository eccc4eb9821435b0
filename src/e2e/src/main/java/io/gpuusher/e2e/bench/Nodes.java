package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.NodeJson;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the benchmarks' nodes: six kinds on three drivers, with as many labels as real nodes
 * carry.
 */
final class Nodes {
  private record Kind(String product, String capability, int memoryMiB, int gpus, String links) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind("Tesla-T4", "7.5", 15_360, 2, matrix(2, 1, "SYS")),
          new Kind("NVIDIA-L4", "8.9", 23_034, 4, matrix(4, 2, "PHB")),
          new Kind("NVIDIA-A100-80GB-PCIe", "8.0", 81_920, 4, matrix(4, 2, "NV12")),
          new Kind("NVIDIA-A100-SXM4-40GB", "8.0", 40_537, 8, matrix(8, 8, "NV12")),
          new Kind("NVIDIA-L40S", "8.9", 46_068, 8, matrix(8, 4, "PXB")),
          new Kind("NVIDIA-H100-80GB-HBM3", "9.0", 81_559, 8, matrix(8, 8, "NV18")));
  private static final List<String> DRIVERS = List.of("535.183.01", "570.86.15", "580.65.06");
  private static final List<String> CUDA = List.of("12.2", "12.8", "13.0");

  private Nodes() {}

  static String name(int index) {
    return "ip-10-0-" + index / 250 + "-" + index % 250 + ".compute.internal";
  }

  static String zone(int index) {
    return "zone-" + index % 7;
  }

  static int gpus(int index) {
    return kind(index).gpus();
  }

  static int numberInKind(int index) {
    return index / KINDS.size();
  }

  static NodeJson withNvLink(String name) {
    return NodeJson.of(name, 2, "NVIDIA-L40S", "8.9", 46_068).topology(matrix(2, 2, "NV4"));
  }

  static ObjectNode withoutGpus(int index) {
    return withBulk(NodeJson.unlabelled(name(index), 0).untainted(), index);
  }

  static ObjectNode node(int index) {
    Kind kind = kind(index);
    int driver = numberInKind(index) % DRIVERS.size();
    NodeJson built =
        NodeJson.of(name(index), kind.gpus(), kind.product(), kind.capability(), kind.memoryMiB())
            .driver(DRIVERS.get(driver), CUDA.get(driver))
            .topology(kind.links())
            .allocatable("cpu", 16 * kind.gpus())
            .allocatable("memory", 128 * kind.gpus() + "Gi");
    return withBulk(built, index);
  }

  private static ObjectNode withBulk(NodeJson built, int index) {
    built.label("topology.kubernetes.io/zone", zone(index));
    built.allocatable("pods", 110).allocatable("ephemeral-storage", "900Gi");
    for (int feature = 0; feature < 60; feature++) {
      built.label("feature.node.kubernetes.io/cpu-cpuid.FEATURE" + feature, true);
    }
    ObjectNode node = built.json();
    ArrayNode images = node.withArray("/status/images");
    for (int image = 0; image < 12; image++) {
      images
          .addObject()
          .put("sizeBytes", 100_000_000)
          .putArray("names")
          .add("registry.example.com/system/daemon@sha256:%064x".formatted(image));
    }
    return node;
  }

  private static Kind kind(int index) {
    return KINDS.get(index % KINDS.size());
  }

  /**
   * Returns output of {@code nvidia-smi topo -m} in which groups of {@code island} GPUs are joined
   * by {@code link}, and the groups by SYS.
   */
  private static String matrix(int gpus, int island, String link) {
    StringBuilder text = new StringBuilder();
    IntStream.range(0, gpus).forEach(gpu -> text.append("\tGPU").append(gpu));
    for (int row = 0; row < gpus; row++) {
      text.append("\nGPU").append(row);
      for (int column = 0; column < gpus; column++) {
        text.append('\t')
            .append(row == column ? "X" : row / island == column / island ? link : "SYS");
      }
    }
    return text.append('\n').toString();
  }
}
