package io.gpuusher.insight.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NodeDecoder;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Document;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.insight.doctor.Finding.Code;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests the findings about idle and oversized GPUs, from objects as kubectl prints them. */
class UnusedGpusTest {
  private static final String APP = "image: example.test/app:1";
  private static final String VLLM =
      "image: vllm/vllm-openai:v0.8.5, args: [--model, %s, --max-model-len, '4096']";
  private static final String READY =
      "ready: true, state: {running: {startedAt: '" + ago(180) + "'}}";
  private static final String SMALL_PEAK = "\"peakMemoryMiB\":6144,\"idleSeconds\":0";

  private static Instant ago(int minutes) {
    return Examining.NOW.minusSeconds(minutes * 60L);
  }

  private static String idleFor(int minutes) {
    return "\"peakMemoryMiB\":6144,\"idleSince\":\"" + ago(minutes) + "\"";
  }

  private static String crashed(int restarts, int ranMinutes) {
    return "restartCount: %d, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, startedAt: '%s', finishedAt: '%s'}}"
        .formatted(restarts, ago(1 + ranMinutes), ago(1));
  }

  /** Returns an H100 node whose GPU the pod of the same name holds, and that pod. */
  private static String holder(
      String name, String container, String status, int ageMinutes, String use) {
    String report = "[{\"index\":0,\"pod\":\"lab/%s\",%s}]".formatted(name, use);
    return """
        apiVersion: v1
        kind: Node
        metadata:
          name: %s
          labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/cuda.driver-version.full: 570.86.15}
          annotations: {%s}
        status: {allocatable: {nvidia.com/gpu: 1}}
        ---
        apiVersion: v1
        kind: Pod
        metadata: {namespace: lab, name: %1$s, uid: %1$s}
        spec: {nodeName: %1$s, containers: [{name: main, %s, resources: {limits: {nvidia.com/gpu: 1}}}]}
        status: {phase: Running, startTime: '%s', containerStatuses: [{name: main, %s}]}
        ---
        """
        .formatted(
            name,
            use.isEmpty() ? "" : "gpu-usher.io/devices: '" + report + "'",
            container,
            ago(ageMinutes),
            status);
  }

  private static String running(String container, String use) {
    return holder("p", container, READY, 180, use);
  }

  private static List<Finding> findings(String objects) {
    String smaller =
        """
        apiVersion: v1
        kind: Node
        metadata: {name: l4, labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/cuda.driver-version.full: 570.86.15}}
        status: {allocatable: {nvidia.com/gpu: 1}}
        """;
    var fleet = new FleetAssembler(Decoders.defaults(), "");
    for (Document document : Documents.parse(objects + smaller)) {
      Field object = document.root();
      switch (object.get("kind").text()) {
        case "Node" -> fleet.putNode(new NodeDecoder(GpuResources.DEFAULT).decode(object));
        case "Pod" -> fleet.putPod(new PodDecoder(GpuResources.DEFAULT).decode(object));
        default ->
            fleet.changeClaims(
                "lab/c",
                claims ->
                    claims.with("lab/c", new ClaimDecoder(GpuResources.DEFAULT).decode(object)));
      }
    }
    fleet.expireLeases(Examining.NOW, change -> {});
    var codes = Set.of(Code.GPU_IDLE, Code.GPU_LARGER_THAN_NEEDED, Code.GPU_MEMORY_UNKNOWN);
    return Examining.DOCTOR.examine(fleet.snapshot(), Examining.NOW).findings().stream()
        .filter(it -> codes.contains(it.code()))
        .toList();
  }

  private static String claim(int ageMinutes) {
    return """
        apiVersion: resource.k8s.io/v1
        kind: ResourceClaim
        metadata: {namespace: lab, name: c, creationTimestamp: '%s'}
        spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}
        status:
          allocation:
            devices: {results: [{request: gpu, driver: gpu.nvidia.com, device: gpu-0}]}
            nodeSelector: {nodeSelectorTerms: [{matchFields: [{values: [l4]}]}]}
        ---
        """
        .formatted(ago(ageMinutes));
  }

  static Stream<Arguments> clusters() {
    String noWork = "1 GPU is held by 1 pod, and did no work in the last hour";
    String crashing = "1 GPU is held by 1 pod that cannot stay running";
    String oversized = "1 pod on NVIDIA-H100-80GB-HBM3 would fit the smaller NVIDIA-L4";
    String provisional = ",\"peakProvisional\":true";
    return Stream.of(
        argumentSet("an earlier release's report", running(APP, "\"healthy\":true"), ""),
        argumentSet("idle for an hour", running(APP, idleFor(60)), noWork),
        argumentSet("a minute short", running(APP, idleFor(59) + provisional), ""),
        argumentSet(
            "idle since before the pod came",
            holder("p", APP, READY, 30, idleFor(600) + provisional),
            ""),
        argumentSet(
            "no longer confirmed",
            running(APP, idleFor(170) + provisional + ",\"idleSeenAt\":\"" + ago(80) + "\""),
            ""),
        argumentSet(
            "measured for another pod", running(APP, idleFor(170) + ",\"podUid\":\"old\""), ""),
        argumentSet(
            "measured for another claim",
            running(APP, idleFor(170) + ",\"claimedBy\":\"old\""),
            ""),
        argumentSet("a malformed time", running(APP, "\"idleSince\":\"noon\""), ""),
        argumentSet(
            "a time-sliced card", running(APP, idleFor(170)).replace("HBM3,", "HBM3-SHARED,"), ""),
        argumentSet(
            "a crash loop, without the agent", holder("p", APP, crashed(9, 1), 180, ""), crashing),
        argumentSet(
            "a crash loop that looks busy",
            holder("p", APP, crashed(9, 1), 180, SMALL_PEAK),
            crashing),
        argumentSet("a new crash loop", holder("p", APP, crashed(9, 1), 30, ""), ""),
        argumentSet("one crash after a long run", holder("p", APP, crashed(9, 60), 180, ""), ""),
        argumentSet(
            "an image that cannot be pulled",
            holder("p", APP, "state: {waiting: {reason: ImagePullBackOff}}", 180, ""),
            crashing),
        argumentSet(
            "a claim with no pod", claim(61), "1 GPU is held by 1 ResourceClaim that no pod uses"),
        argumentSet("a new claim", claim(1), ""),
        argumentSet("a small peak", running(APP, SMALL_PEAK), oversized),
        argumentSet("a provisional peak", running(APP, SMALL_PEAK + provisional), ""),
        argumentSet("a peak that leaves no margin", running(APP, "\"peakMemoryMiB\":20480"), ""),
        argumentSet(
            "a busier replica",
            running(APP, SMALL_PEAK)
                + holder("q", APP, READY, 5, "\"peakMemoryMiB\":40960" + provisional),
            ""),
        argumentSet(
            "a pod that selects its GPU",
            running(APP, SMALL_PEAK)
                .replace(
                    "spec: {",
                    "spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}, "),
            ""),
        argumentSet(
            "a small model in vLLM, which fills the card",
            running(VLLM.formatted("meta-llama/Llama-3.2-3B-Instruct"), "\"peakMemoryMiB\":75008"),
            oversized),
        argumentSet(
            "a large model in vLLM, whatever its peak",
            running(VLLM.formatted("Qwen/Qwen2.5-14B-Instruct"), SMALL_PEAK),
            ""),
        argumentSet(
            "a model that cannot be sized",
            running(VLLM.formatted("/models/ours"), SMALL_PEAK),
            "1 pod has a model that cannot be sized"));
  }

  @ParameterizedTest
  @MethodSource("clusters")
  void findsUnusedGpus(String objects, String message) {
    List<Finding> found = findings(objects);

    assertThat(found)
        .hasSize(message.isEmpty() ? 0 : 1)
        .allSatisfy(it -> assertThat(it.message()).startsWith(message));
  }

  @Test
  void namesTheEvidenceAndTheAnnotation() {
    List<Finding> found =
        findings(
            running(APP, SMALL_PEAK + ",\"startMissed\":true")
                + holder("nb", "image: jupyter", READY, 180, idleFor(170)));

    assertThat(found)
        .extracting(Finding::details)
        .containsExactly(
            List.of("lab/nb: 1 GPU on nb, idle for 2 hours"),
            List.of(
                "the measured peak is 6.0 GiB per GPU, but the agent did not see the start, which may take more"));
    assertThat(found.get(1).fix()).endsWith("gpu-usher.io/min-gpu-memory: 9Gi");
  }
}
