package io.gpuusher.insight;

import static io.gpuusher.insight.Messages.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.insight.report.Detail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the wording of the common cases in the files of {@code messages/}, each of which shows one
 * pod as the webhook, {@code usher explain}, the pod's Event and {@code usher doctor} describe it.
 */
class WordingTest {
  private static final Path GOLDEN =
      Path.of(System.getProperty("usher.root"), "src/insight/src/test/resources/messages");
  private static final String VLLM = "vllm/vllm-openai:v0.10.0";
  private static final String LLAMA = "--model meta-llama/Llama-3.1-70B-Instruct";
  private static final Node T4 =
      gpuNode("t4").t4().driver("535.230.02").label("pool", "small").build();
  private static final Node L4 =
      gpuNode("l4")
          .product("NVIDIA-L4")
          .memory(23034)
          .driver("565.57.01")
          .label("pool", "small")
          .build();
  private static final Node H100 =
      gpuNode("h100").h100().driver("570.172.08").gpus(8).label("pool", "large").build();
  private static final List<Node> ALL = List.of(T4, L4, H100);
  private static final List<Node> SMALL = List.of(T4, L4);

  private static Fixtures.NodeBuilder gpuNode(String name) {
    return Fixtures.node(name).taint("nvidia.com/gpu", "present", "NoSchedule");
  }

  static Stream<Arguments> cases() {
    String audit = "gpu-usher.io/mode: audit";
    String warn = "gpu-usher.io/mode: warn";
    return Stream.of(
        row("fits", pod(VLLM, "--model Qwen/Qwen3-14B", 1, "", ""), ALL, 1),
        row("model-too-large", pod(VLLM, LLAMA, 1, "", ""), ALL, 1),
        row("model-too-large-in-audit", pod(VLLM, LLAMA, 1, audit, ""), ALL, 1),
        row(
            "model-too-large-in-audit-with-toleration",
            pod(VLLM, LLAMA, 1, audit, "tolerations: [{operator: Exists}]"),
            ALL,
            1),
        row("model-too-large-in-warn", pod(VLLM, LLAMA, 1, warn, ""), ALL, 1),
        row(
            "model-too-large-for-its-pool",
            pod(VLLM, LLAMA, 1, "", "nodeSelector: {pool: small}"),
            ALL,
            1),
        row("model-too-large-for-the-fleet", pod(VLLM, LLAMA, 1, "", ""), SMALL, 1),
        row("tensor-parallel-size-forgotten", pod(VLLM, LLAMA, 4, "", ""), ALL, 1),
        row(
            "context-too-long",
            pod(VLLM, "--model meta-llama/Llama-3.1-8B-Instruct", 1, "", ""),
            SMALL,
            1),
        row("driver-too-old", pod("nvidia/cuda:13.0.0-base", "", 1, "", ""), SMALL, 1),
        row(
            "declared-memory-too-large",
            pod("app", "", 1, "gpu-usher.io/min-gpu-memory: 100Gi", ""),
            ALL,
            1),
        row(
            "selector-contradicts-needs",
            pod("app", "", 1, "gpu-usher.io/min-gpu-memory: 40G", "nodeSelector: {pool: small}"),
            ALL,
            1),
        row("selector-misspelt", pod("app", "", 1, "", "nodeSelector: {pool: larg}"), ALL, 1),
        row("too-many-gpus", pod("app", "", 16, "", ""), ALL, 1),
        row("too-many-replicas", pod("app", "", 1, "gpu-usher.io/features: bf16", ""), SMALL, 3),
        row("node-name", pod("app", "", 1, "gpu-usher.io/features: bf16", "nodeName: t4"), ALL, 1),
        row(
            "annotation-misspelt",
            pod("app", "", 1, "gpu-usher.io/min-gpu-memory: '80'", ""),
            ALL,
            1));
  }

  private static Arguments row(String name, String pod, List<Node> nodes, int replicas) {
    return argumentSet(name, name, new Messages(pod, nodes), replicas);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void saysWhatTheGoldenFileSays(String name, Messages messages, int replicas) throws IOException {
    StringBuilder said = new StringBuilder("# kubectl apply\n");
    messages.workloadWarnings(replicas).forEach(line -> said.append(line).append('\n'));
    if (messages.decision() instanceof Decision.Admitted) {
      said.append("\n# usher explain\n").append(messages.explanation().text(Detail.BRIEF));
      if (messages.finding().isPresent()) {
        said.append("\n# The pod's Event\n" + messages.event().orElseThrow() + "\n");
      }
      messages
          .finding()
          .ifPresent(
              it -> said.append("\n# usher doctor\n" + it.message() + "\nfix: " + it.fix() + "\n"));
    }
    Path golden = GOLDEN.resolve(name + ".txt");
    if (Boolean.getBoolean("usher.updateGolden")) {
      Files.writeString(golden, said);
    }

    assertThat(said.toString())
        .as("-Dusher.updateGolden=true accepts a change")
        .isEqualTo(Files.readString(golden));
  }

  @Test
  void aPodThatASchedulerBoundIsNotToldToRemoveItsNodeName() {
    var bound =
        new PodStatus(
            "Running",
            "",
            new PodStatus.Scheduled(true, "", "", Instant.EPOCH),
            Instant.EPOCH,
            null,
            null,
            null,
            null);
    TrackedPod pod = Fixtures.pod("p").on("t4").status(bound).tracked();
    Fleet fleet = Fixtures.fleet(ALL, pod);

    Verdict elsewhere =
        new NodeFilter().check(PodInfo.of(fleet, pod), fleet.node("l4").orElseThrow(), fleet);

    assertThat(elsewhere.reasons())
        .singleElement()
        .asString()
        .contains("is already bound to t4")
        .doesNotContain("nodeName");
  }

  @Test
  void longNamesNeitherOverflowNorPushOutTheFix() {
    String image = "registry.example.test/" + "long/".repeat(40) + "cuda:1-cuda13.0";
    var messages =
        new Messages(
            pod(image, "", 1, "", "").replace("name: p", "name: " + "p".repeat(253)), SMALL);

    assertThat(messages.workloadWarnings(1))
        .allMatch(line -> line.length() <= 256)
        .anyMatch(line -> line.contains("[DriverTooOld]"))
        .anyMatch(line -> line.contains("Fix: upgrade the driver"))
        .anyMatch(line -> line.endsWith("gpu-usher.io/min-cuda"));
    assertThat(messages.explanation().text(Detail.BRIEF).lines())
        .allMatch(line -> line.length() <= 100);
  }
}
