package io.gpuusher.e2e.console;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Made-up clusters for the console's tests. */
final class Fleets {
  static final String OLD_DRIVER = "525.60.13";

  /** Two bridged pairs, on two sockets. */
  private static final String PAIRS =
      """
      \tGPU0\tGPU1\tGPU2\tGPU3\tCPU Affinity\tNUMA Affinity
      GPU0\tX\tNV12\tSYS\tSYS\t0-31\t0
      GPU1\tNV12\tX\tSYS\tSYS\t0-31\t0
      GPU2\tSYS\tSYS\tX\tNV12\t32-63\t1
      GPU3\tSYS\tSYS\tNV12\tX\t32-63\t1
      """;

  private final List<Node> nodes = new ArrayList<>();
  private final List<TrackedPod> pods = new ArrayList<>();

  private Fleets() {}

  /** 40 nodes, of which 5 have an old driver, one a bad GPU and one an upgrade under way. */
  static Fleet small() {
    var fleet = new Fleets();
    fleet.fill(16, 5, 7, 15);
    fleet.add(
        node("a100-upgrading")
            .a100()
            .gpus(4)
            .label("nvidia.com/gpu-driver-upgrade-state", "drain-required"),
        0);
    fleet.add(
        node("a100-faulty")
            .a100()
            .gpus(4)
            .topology(PAIRS)
            .devices(
                device(0, "ml/on-a100-faulty", ""),
                device(1, "ml/on-a100-faulty", ""),
                device(2, "", ""),
                device(3, "", "uncorrectable ECC errors")),
        2);
    for (int rank = 0; rank < 3; rank++) {
      fleet.pods.add(
          pod("llama-" + rank)
              .namespace("ml")
              .owner("Job", "llama")
              .gpus(8)
              .image("nvidia/cuda:12.4.1-runtime-ubuntu22.04")
              .needs("features", "bf16")
              .needs("min-gpu-memory", "140G")
              .tracked());
    }
    return fleet.build();
  }

  /** 5,000 nodes, of which 30 have an old driver, and 2,000 waiting pods. */
  static Fleet large() {
    var fleet = new Fleets();
    fleet.fill(3000, 30, 1200, 800);
    for (int number = 0; number < 2000; number++) {
      fleet.pods.add(pod("job-" + number).needs("features", "fp4").tracked());
    }
    return fleet.build();
  }

  static Device device(int index, String pod, String problem) {
    String uuid = "GPU-" + UUID.nameUUIDFromBytes(new byte[] {(byte) index});
    return new Device(
        index, uuid, pod, "", problem.isEmpty(), false, problem, true, StatedFacts.NONE);
  }

  private void fill(int h100s, int drifted, int a100s, int t4s) {
    for (int number = 0; number < h100s; number++) {
      NodeBuilder node =
          node("h100-%02d".formatted(number))
              .h100()
              .gpus(8)
              .label("nvidia.com/gpu.clique", "rack." + number / 8);
      boolean old = number >= h100s - drifted;
      add(
          old ? node.driver(OLD_DRIVER) : node,
          old ? 0 : List.of(8, 8, 6, 8, 4, 8, 7, 0).get(number % 8));
    }
    for (int number = 0; number < a100s; number++) {
      add(node("a100-%02d".formatted(number)).a100().gpus(4).topology(PAIRS), 4 - number % 3);
    }
    for (int number = 0; number < t4s; number++) {
      add(node("t4-%02d".formatted(number)).t4().gpus(2), 2 - number % 3);
    }
  }

  private void add(NodeBuilder builder, int held) {
    Node node = builder.taint(Fixtures.GPU, "present", "PreferNoSchedule").build();
    nodes.add(node);
    if (held > 0) {
      pods.add(
          pod("on-" + node.name())
              .namespace("ml")
              .gpus(held)
              .requests(4000L * held, 0)
              .on(node.name())
              .tracked());
    }
  }

  private Fleet build() {
    return Fixtures.fleet(nodes, pods.toArray(TrackedPod[]::new));
  }
}
