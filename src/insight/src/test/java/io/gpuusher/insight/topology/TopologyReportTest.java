package io.gpuusher.insight.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import org.junit.jupiter.api.Test;

class TopologyReportTest {
  @Test
  void drawsTheTreeTheMatrixAndWhatCanBePromised() {
    assertThat(TopologyReport.text(Boards.pairs(4)))
        .isEqualTo(
            """
            across sockets (SYS)
            ├─ NVLink (NV12): GPU0 GPU1
            └─ NVLink (NV12): GPU2 GPU3

                  GPU0  GPU1  GPU2  GPU3  NUMA
            GPU0  X     NV12  SYS   SYS   0
            GPU1  NV12  X     SYS   SYS   0
            GPU2  SYS   SYS   X     NV12  1
            GPU3  SYS   SYS   NV12  X     1

            On the empty node, NVIDIA's device plugin gives a container at least:
            GPUS  WEAKEST LINK  INTERCONNECT
            2     NV12          nvlink
            4     SYS           -
            """);
  }

  @Test
  void nestsSwitchesUnderSockets() {
    assertThat(LinkTree.draw(Boards.pcie(8)))
        .startsWith(
            "across sockets (SYS)",
            "├─ one NUMA node (NODE)",
            "│  ├─ one PCIe switch (PIX): GPU0 GPU1",
            "│  └─ one PCIe switch (PIX): GPU2 GPU3",
            "└─ one NUMA node (NODE)");
  }

  @Test
  void doesNotPassAMeshOffAsFullyLinked() {
    assertThat(LinkTree.draw(Boards.cubeMesh()))
        .singleElement()
        .asString()
        .startsWith("a mesh, with some pairs only on SYS");
  }

  @Test
  void givesNullForAnUnknownNumaNode() {
    Topology board =
        Topology.parse(
            "GPU0 GPU1 CPU Affinity NUMA Affinity\nGPU0 X SOC 0-3 0\nGPU1 SOC X 4-7 N/A");

    assertThat(TopologyReport.json(board))
        .hasToString("{\"gpus\":2,\"links\":[[\"X\",\"SYS\"],[\"SYS\",\"X\"]],\"numa\":[0,null]}");
  }
}
