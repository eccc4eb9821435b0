package io.gpuusher.core.node;

import static io.gpuusher.core.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.gpu.topology.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class NodeReaderTest {
  private static final Pattern LABEL = Pattern.compile("\"?([\\w./-]+)\"?(?:=|: \")([^\"\\s]*)");

  /** Capability, memory, driver, CUDA and sharing. */
  private static String summary(Node node) {
    GpuFacts facts = node.facts();
    return facts.capabilities()
        + " "
        + facts.memory()
        + " "
        + facts.driver()
        + " "
        + facts.cuda()
        + " "
        + facts.sharingOf(Fixtures.GPU);
  }

  private static Device card(int index, String model, String capability, long mib) {
    return new Device(
        index,
        "GPU-" + index,
        "",
        "",
        true,
        false,
        "",
        true,
        new StatedFacts(
            model,
            Capability.parse(capability).orElseThrow(),
            MemoryRange.exactly(mib),
            Version.driver("565.77").orElseThrow(),
            null));
  }

  static Stream<Arguments> cases() {
    return Stream.of(
        argumentSet("no labels", node("n"), "[] null null null NONE"),
        argumentSet(
            "HAMi's register",
            node("n")
                .annotation(
                    NodeObject.HAMI_ANNOTATION, "GPU-0,10,30720,100,NVIDIA-Tesla T4,0,true:"),
            "[7.5] 15360 MiB null null NONE"),
        argumentSet(
            "HAMi's register as JSON",
            node("n")
                .annotation(
                    NodeObject.HAMI_ANNOTATION,
                    "[{\"id\":\"GPU-0\",\"count\":10,\"devmem\":9000,\"devcore\":100,\"type\":\"NVIDIA X1\"}]"),
            "[] 9000 MiB null null NONE"),
        argumentSet(
            "HAMi's mixed cards",
            node("n")
                .annotation(
                    NodeObject.HAMI_ANNOTATION,
                    "GPU-0,10,15360,100,NVIDIA-Tesla T4,0,true:GPU-1,10,23034,100,NVIDIA-NVIDIA L4,0,true:"),
            "[] null null null NONE"),
        argumentSet(
            "CoreWeave's label",
            node("n").label("gpu.nvidia.com/class", "A100_NVLINK_80GB"),
            "[8.0] 81920 MiB null null NONE"),
        argumentSet(
            "a vGPU profile",
            node("n").product("NVIDIA-A10-4Q"),
            "[8.6] 3481 to 4096 MiB null null NONE"),
        argumentSet(
            "the old spelling",
            node("n")
                .label("nvidia.com/cuda.driver.major", "535")
                .label("nvidia.com/cuda.driver.minor", "104")
                .label("nvidia.com/cuda.driver.rev", "05"),
            "[] null 535.104.05 12.2 NONE"),
        argumentSet(
            "a two-part driver",
            node("n")
                .label("nvidia.com/cuda.driver-version.major", "550")
                .label("nvidia.com/cuda.driver-version.minor", "120")
                .label("nvidia.com/cuda.driver-version.revision", ""),
            "[] null 550.120 12.4 NONE"),
        argumentSet(
            "implausible labels",
            node("n").capability("0.0").memory(0).driver("1.2"),
            "[] null null null NONE"),
        argumentSet(
            "memory in bytes", node("n").memory(16106127360L), "[] 15360 MiB null null NONE"),
        argumentSet(
            "a product alone",
            node("n").product("NVIDIA-GeForce-RTX-2080-Ti"),
            "[7.5] 11264 MiB null null NONE"),
        argumentSet(
            "a laptop's card",
            node("n").product("NVIDIA-GeForce-RTX-4090-Laptop-GPU"),
            "[8.9] null null null NONE"),
        argumentSet(
            "invalid MIG",
            node("n").product("NVIDIA-A100-SXM4-40GB-MIG-INVALID").memory(0),
            "[8.0] null null null MIG"),
        argumentSet(
            "sharing under another name",
            node("n")
                .gpus(0)
                .gpus("nvidia.com/gpu.shared", 4)
                .label("nvidia.com/gpu.replicas", "4"),
            "[] null null null NONE"),
        argumentSet(
            "GKE",
            node("n")
                .label("cloud.google.com/gke-accelerator", "nvidia-tesla-a100")
                .annotation(NodeObject.GKE_DRIVER_PREFIX + "full", "570.133.20")
                .label("cloud.google.com/gke-gpu-sharing-strategy", "time-sharing"),
            "[8.0] 40960 MiB 570.133.20 12.8 TIME_SLICING"),
        argumentSet(
            "GKE's MIG",
            node("n")
                .label("cloud.google.com/gke-accelerator", "nvidia-tesla-a100")
                .label("cloud.google.com/gke-gpu-partition-size", "1g.5gb"),
            "[8.0] 4352 to 5120 MiB null null MIG"),
        argumentSet(
            "Karpenter rounds memory up",
            node("n")
                .label("karpenter.k8s.aws/instance-gpu-name", "h100")
                .label("karpenter.k8s.aws/instance-gpu-memory", "81920"),
            "[9.0] 81559 MiB null null NONE"),
        argumentSet(
            "but tells the variant",
            node("n")
                .label("karpenter.k8s.aws/instance-gpu-name", "a100")
                .label("karpenter.k8s.aws/instance-gpu-memory", "81920"),
            "[8.0] 81920 MiB null null NONE"),
        argumentSet(
            "a fraction of an L4",
            node("n")
                .label("node.kubernetes.io/instance-type", "g6f.large")
                .label("karpenter.k8s.aws/instance-gpu-name", "l4"),
            "[8.9] 2611 to 3072 MiB null null NONE"),
        argumentSet(
            "discovery before the cloud",
            node("n").t4().memory(16384).label("node.kubernetes.io/instance-type", "g4dn.xlarge"),
            "[7.5] 16384 MiB 550.54.15 12.4 NONE"),
        argumentSet(
            "the agent alone",
            node("n").devices(card(0, "NVIDIA GeForce RTX 3090", "8.6", 24576)),
            "[8.6] 24576 MiB 565.77 12.7 NONE"),
        argumentSet(
            "the agent sees the card that labels hide",
            node("n")
                .a100()
                .label("nvidia.com/gpu.count", "1")
                .gpus(2)
                .devices(card(0, "NVIDIA A100", "8.0", 81920), card(1, "Tesla T4", "7.5", 15360)),
            "[7.5, 8.0] 15360 MiB 550.54.15 12.4 NONE"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void reads(NodeBuilder node, String expected) {
    assertThat(summary(node.build())).isEqualTo(expected);
  }

  @Test
  void rulesFillOnlyWhatBetterSourcesLeaveOpen() {
    NodeReader reader =
        new NodeReader(
            Catalogue.BUILT_IN,
            List.of(
                new NodeRule(
                    Map.of("pool", "lab"),
                    new StatedFacts(
                        "RTX 2080 Ti", null, null, Version.driver("565.77").orElseThrow(), null))));

    assertThat(summary(reader.read(node("n").label("pool", "lab").object())))
        .isEqualTo("[7.5] 11264 MiB 565.77 12.7 NONE");
    assertThat(summary(reader.read(node("n").label("pool", "lab").driver("535.1").object())))
        .isEqualTo("[7.5] 11264 MiB 535.1 12.2 NONE");
    assertThat(reader.read(node("n").object()).facts()).isEqualTo(GpuFacts.UNKNOWN);
  }

  @Test
  void everyCloudLabelNamesAModelOfTheCatalogue() {
    assertThat(Catalogue.BUILT_IN.factsByLabel())
        .isNotEmpty()
        .allSatisfy(
            (label, facts) -> {
              assertThat(facts.capability()).as(label.toString()).isNotNull();
              assertThat(facts.memory() == null)
                  .as(label.toString())
                  .isEqualTo(label.model().endsWith("vGPU"));
            });
  }

  @Test
  void onlyAFullBoardHasALayoutWithoutAMatrix() {
    assertThat(node("n").h100().gpus(8).build().topology()).isEqualTo(Topology.nvSwitch(8, 18));
    assertThat(node("n").h100().gpus(4).build().topology()).isNull();
    assertThat(node("n").h100().product("NVIDIA-H100-PCIe").gpus(8).build().topology()).isNull();
  }

  @Test
  void aBadMatrixLeavesTheTopologyUnknownWithAFinding() {
    Node garbled = node("n").h100().gpus(8).topology("GPU0 GPU1\nGPU0 X NV1").build();
    Node tooSmall = node("n").gpus(4).topology(Topology.nvSwitch(2, 4).toString()).build();

    assertThat(List.of(garbled, tooSmall))
        .allSatisfy(
            node -> {
              assertThat(node.topology()).isNull();
              assertThat(node.findings())
                  .singleElement()
                  .asString()
                  .startsWith("gpu-usher.io/topology is ignored: ");
            });
    assertThat(garbled.facts()).isSameAs(node("other").h100().gpus(8).build().facts());
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void readsEveryRealNode() {
    Map<String, Node> nodes = new HashMap<>();
    for (String file : Corpus.names("nodes")) {
      NodeBuilder node = node("n");
      LABEL
          .matcher(Corpus.read("nodes/" + file).split("Taints:", -1)[0])
          .results()
          .forEach(label -> node.label(label.group(1), label.group(2)));
      nodes.put(file.substring(0, file.lastIndexOf('.')), node.build());
    }

    assertThat(
            nodes.entrySet().stream().map(node -> node.getKey() + " " + summary(node.getValue())))
        .containsExactlyInAnyOrder(
            "aks-v100 [7.0] 16384 MiB null null NONE",
            "eks-karpenter-p4d [8.0] 40960 MiB null null NONE",
            "gke-l4 [8.9] 23034 MiB null null NONE",
            "gfd-h100-mig-disabled [9.0] 81559 MiB 550.54.15 12.4 NONE",
            "gfd-h100-mig-mixed [9.0] 81559 MiB 550.54.15 12.4 NONE",
            "gfd-old-a100-mig-mixed [8.0] 40536 MiB 470.57.02 11.4 NONE",
            "gfd-old-a100-mig-single [8.0] 4864 MiB 450.80.02 11.0 MIG",
            "gfd-old-a100-none [8.0] 40537 MiB 450.80.02 11.0 NONE",
            "gfd-old-t4-shared-memory-in-bytes [7.5] 15360 MiB 510.73.08 11.7 TIME_SLICING",
            "gfd-vgpu-a100 [8.0] 10240 MiB 580.126.09 13.0 NONE");
    assertThat(nodes.get("gfd-h100-mig-mixed").facts().memoryOf("nvidia.com/mig-2g.20gb"))
        .contains(MemoryRange.exactly(20096));
    assertThat(nodes.get("gfd-old-a100-mig-mixed").facts().memoryOf("nvidia.com/mig-2g.10gb"))
        .contains(MemoryRange.exactly(9984));
  }
}
