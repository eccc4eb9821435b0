package io.gpuusher.insight.explain;

import static io.gpuusher.core.Fixtures.fleet;
import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.insight.explain.Explaining.EXPLAINER;
import static io.gpuusher.insight.explain.Explaining.NOW;
import static io.gpuusher.insight.explain.Explaining.codes;
import static io.gpuusher.insight.explain.Explaining.explain;
import static io.gpuusher.insight.explain.Explaining.manifest;
import static io.gpuusher.insight.explain.Explaining.pod;
import static io.gpuusher.insight.explain.Explaining.report;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.report.Detail;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ExplainerTest {
  private static final String ONE = "nvidia.com/gpu: 1";
  private static final String TWO = "nvidia.com/gpu: 2";
  private static final String BF16 = "@features: bf16";
  private static final String ACROSS_SOCKETS = "\tGPU0\tGPU1\nGPU0\tX\tSYS\nGPU1\tSYS\tX\n";

  private static String affinity(String terms) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["
        + terms
        + "]}}}";
  }

  private static Arguments row(
      String name, String pod, Fixtures.NodeBuilder node, String... codes) {
    return argumentSet(name, pod, node.build(), List.of(codes));
  }

  static Stream<Arguments> verdicts() {
    String zoneA = affinity("{matchExpressions: [{key: zone, operator: In, values: [a]}]}");
    return Stream.of(
        row("a fit", pod(BF16, ONE, ""), node("n").a100()),
        row(
            "our affinity is no second reason",
            pod(BF16, ONE, ""),
            node("n").t4(),
            "ComputeCapabilityTooLow"),
        row(
            "12.10 is above 12.4",
            pod("@min-cuda: 12.10", ONE, ""),
            node("n").a100(),
            "DriverTooOld"),
        row("an unknown fact", pod(BF16, ONE, ""), node("n"), "FactUnknown"),
        row(
            "weak links",
            pod("@interconnect: nvlink", TWO, ""),
            node("n").t4().gpus(2).topology(ACROSS_SOCKETS),
            "InterconnectTooWeak"),
        row(
            "the taint that the webhook tolerates",
            pod("", ONE, ""),
            node("n").taint("nvidia.com/gpu", "present", "NoSchedule")),
        row(
            "audit adds no toleration",
            pod("@mode: audit", ONE, ""),
            node("n").taint("nvidia.com/gpu", "present", "NoSchedule"),
            "TaintNotTolerated"),
        row(
            "another taint",
            pod("", ONE, ""),
            node("n").taint("nvidia.com/gpu", "reserved", "NoSchedule"),
            "TaintNotTolerated"),
        row(
            "its own toleration",
            pod("", ONE, "tolerations: [{key: nvidia.com/gpu, value: reserved}]"),
            node("n").taint("nvidia.com/gpu", "reserved", "NoSchedule")),
        row(
            "a cordon",
            pod("", ONE, ""),
            node("n").taint("node.kubernetes.io/unschedulable", "", "NoSchedule"),
            "NodeCordoned"),
        row(
            "a daemon ignores a cordon",
            pod("", ONE, "").replace("name: p", "name: p\n  ownerReferences: [{kind: DaemonSet}]"),
            node("n").taint("node.kubernetes.io/unschedulable", "", "NoSchedule")),
        row(
            "its selector",
            pod("", ONE, "nodeSelector: {pool: a}"),
            node("n").label("pool", "b"),
            "NodeSelectorMismatch"),
        row(
            "its affinity",
            pod(BF16, ONE, zoneA),
            node("n").a100().label("zone", "b"),
            "NodeAffinityMismatch"),
        row(
            "its affinity and ours",
            pod(BF16, ONE, zoneA),
            node("n").t4().label("zone", "b"),
            "ComputeCapabilityTooLow",
            "NodeAffinityMismatch"),
        row("an empty term", pod("", ONE, affinity("{}")), node("n"), "NodeAffinityMismatch"),
        row("too few GPUs", pod("", TWO, ""), node("n"), "NotEnoughGpus"),
        row(
            "no such slice",
            pod("", "nvidia.com/mig-1g.5gb: 1", ""),
            node("n"),
            "GpuResourceMissing"),
        row("no GPUs", pod("", ONE, ""), node("n").gpus(0), "NoGpus"),
        row(
            "too small",
            pod("", ONE + ", cpu: 65, memory: 513Gi", ""),
            node("n"),
            "NotEnoughCpu",
            "NotEnoughMemory"),
        row("just large enough", pod("", ONE + ", cpu: 64, memory: 512Gi", ""), node("n")),
        row("another name", pod("", ONE, "nodeName: m"), node("n"), "NodeNameMismatch"),
        row(
            "a name skips NoSchedule",
            pod("", ONE, "nodeName: n"),
            node("n").taint("nvidia.com/gpu", "reserved", "NoSchedule")),
        row(
            "but not NoExecute",
            pod("", ONE, "nodeName: n"),
            node("n").taint("nvidia.com/gpu", "reserved", "NoExecute"),
            "TaintNotTolerated"));
  }

  @ParameterizedTest
  @MethodSource("verdicts")
  void judgesANode(String pod, Node node, List<String> codes) {
    Scored verdict = report(pod, node).nodes().get(0);

    assertThat(codes(verdict)).isEqualTo(codes);
    assertThat(verdict.fits()).isEqualTo(codes.isEmpty());
  }

  @Test
  void ranksByScoreAndThenByNearness() {
    Fleet fleet =
        fleet(
            List.of(
                node("a-cpu").gpus(0).build(),
                node("b-small").a100().build(),
                node("c-old").t4().gpus(2).build(),
                node("d-busy").a100().gpus(2).build(),
                node("e-sockets").a100().gpus(2).topology(ACROSS_SOCKETS).build(),
                node("f-board").h100().gpus(8).build()),
            Fixtures.pod("holder").on("d-busy").tracked());

    assertThat(explain(pod(BF16, TWO, ""), fleet).workloads().get(0).nodes())
        .extracting(Scored::name, it -> it.score() == 10, Scored::link, Explaining::codes)
        .containsExactly(
            tuple("f-board", true, "NV18", List.of()),
            tuple("e-sockets", false, "SYS", List.of()),
            tuple("d-busy", false, "", List.of("GpusInUse")),
            tuple("c-old", false, "", List.of("ComputeCapabilityTooLow")),
            tuple("b-small", false, "", List.of("NotEnoughGpus")),
            tuple("a-cpu", false, "", List.of("NoGpus")));
  }

  @Test
  void givesDoubtsWithTheirCodesAndLevels() {
    Fleet fleet =
        fleet(List.of(node("old").a100().driver("535.54.03").build(), node("unknown").build()));
    String relaxed =
        pod("@cuda-compatibility: relaxed", ONE, "").replace("image: app", "image: app:cu124");

    assertThat(explain(relaxed, fleet).json().at("/workloads/0/nodes").valueStream())
        .map(
            it ->
                Stream.of("/name", "/doubts/0/code", "/doubts/0/level")
                    .map(at -> it.at(at).asString())
                    .toList())
        .containsExactly(
            List.of("old", "DriverTooOld", "low"), List.of("unknown", "FactUnknown", "medium"));
  }

  @Test
  void groupsNodesByTheirGravestReasons() {
    Fleet fleet =
        fleet(
            List.of(node("busy").t4().build(), node("idle").t4().build()),
            Fixtures.pod("holder").on("busy").tracked());

    assertThat(explain(pod(BF16, ONE, ""), fleet).text(Detail.ALL))
        .contains("2 nodes with Tesla-T4: busy, idle")
        .doesNotContain("GpusInUse");
  }

  @Test
  void warnLetsThePodInAndKeepsTheReason() {
    Report report = report(pod(BF16 + ", @mode: warn", ONE, ""), node("n").t4().build());

    assertThat(report.fits()).isTrue();
    assertThat(codes(report.nodes().get(0))).containsExactly("ComputeCapabilityTooLow");
    assertThat(ReportText.summary(report))
        .isEqualTo("fits 1 of 1 GPU node, but only because its mode refuses nothing");
  }

  @Test
  void blamesDemandedLabelsWhereTheRulesPass() {
    Explainer demanding =
        Explaining.explainer(new AdmissionSettings("", List.of(), Routing.to(""), true, true));
    Fleet fleet =
        fleet(List.of(node("n").label("cloud.google.com/gke-accelerator", "nvidia-l4").build()));

    Scored verdict =
        demanding
            .explain(manifest(pod(BF16, ONE, "")), fleet, NOW)
            .workloads()
            .get(0)
            .nodes()
            .get(0);

    assertThat(verdict.verdict().objections())
        .extracting(it -> it.code().name(), Reason::fix)
        .containsExactly(
            tuple(
                "NodeAffinityMismatch",
                "run GPU Feature Discovery on the node, or set unlabelledNodes: allow"));
  }

  @Test
  void hintsAtAMistypedSelector() {
    Report report =
        report(pod("", ONE, "nodeSelector: {nvidia.com/gpu.product: T4}"), node("n").t4().build());

    assertThat(report.nodes().get(0).verdict().objections().get(0).fix())
        .endsWith("did you mean Tesla-T4?");
  }

  @Test
  void warnsOfARuntimeClassThatIsNeitherThereNorComing() {
    String text = pod("", ONE, "runtimeClassName: gpu");

    assertThat(report(text, node("n").build()).warnings())
        .extracting(Warning::text)
        .containsExactly("the API server will reject the pod: there is no RuntimeClass \"gpu\"");
    assertThat(
            report(text + "---\n{kind: RuntimeClass, metadata: {name: gpu}}", node("n").build())
                .warnings())
        .extracting(Warning::text)
        .isEmpty();
  }

  @Test
  void namesTheLineOfEachAnnotationThatWouldBeDenied() {
    String text = pod("@min-cuda: new", ONE, "") + "---\n" + pod("@feature: bf16", ONE, "");

    assertThatThrownBy(() -> explain(text, fleet(List.of())))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll(
            "line 4: gpu-usher.io/min-cuda: \"new\"",
            "line 10: gpu-usher.io/feature:",
            "did you mean features?");
  }

  @Test
  void spellsItsJson() {
    ObjectNode json =
        explain(pod("@min-driver: 560", ONE, "nodeName: n"), fleet(List.of(node("n").t4().build())))
            .json();
    ObjectNode workload = (ObjectNode) json.at("/workloads/0");

    assertThat(json.propertyNames()).containsExactly("workloads");
    assertThat(workload.propertyNames())
        .containsExactly(
            "kind",
            "name",
            "gpus",
            "replicas",
            "replicasThatFit",
            "needs",
            "patch",
            "warnings",
            "unknown",
            "nodes");
    assertThat(workload.get("patch").findValuesAsString("path"))
        .containsExactly("/metadata/annotations/status.gpu-usher.io~1needs", "/spec/tolerations");
    assertThat(workload.get("nodes").toString())
        .isEqualTo(
            """
            [{"name":"n","fits":false,"score":0,"reasons":[{"code":"DriverTooOld","message":"needs driver 560 \
            (annotation gpu-usher.io/min-driver); the node has driver 550. Fix: upgrade the driver to 560 or later"}],"doubts":[]}]""");
  }

  @Test
  void doesNotCountARunningPodAgainstItself() {
    TrackedPod running = Fixtures.pod("p").on("n").tracked();

    Explanation explanation =
        EXPLAINER.explain(
            running,
            null,
            false,
            fleet(List.of(node("m").build(), node("n").build()), running),
            NOW);

    assertThat(ReportText.summary(explanation.workloads().get(0))).isEqualTo("fits its node n");
  }

  @Test
  void judgesAPodThatSlippedPastAsItIs() {
    Pod pod =
        Fixtures.pod("p")
            .scheduler("gone")
            .status(
                new PodStatus("Pending", "", null, NOW.minusSeconds(121), null, null, null, null))
            .build();
    TrackedPod slipped = new TrackedPod(pod, Needs.NONE, false);
    Fleet fleet =
        fleet(List.of(node("n").taint("nvidia.com/gpu", "", "NoSchedule").build()), slipped);

    Report report = EXPLAINER.explain(slipped, null, false, fleet, NOW).workloads().get(0);

    assertThat(codes(report.nodes().get(0))).containsExactly("TaintNotTolerated");
    assertThat(report.changes())
        .singleElement()
        .asString()
        .contains("tolerations: ", " nvidia.com/gpu:NoSchedule");
    assertThat(report.warnings())
        .extracting(Warning::text)
        .containsExactly(
            "this pod was created without the webhook, so create it again to have it patched",
            "no scheduler has looked at the pod: check that gone is running");
  }

  @Test
  void staysShortHoweverManyNodesDiffer() {
    List<Node> nodes =
        IntStream.range(0, 5000)
            .mapToObj(
                at ->
                    at % 2 == 0
                        ? node("n" + at).a100().gpus(1 + at % 64).build()
                        : node("n" + at).t4().taint("team", "t" + at, "NoSchedule").build())
            .toList();

    Explanation explanation = explain(pod(BF16, ONE, ""), fleet(nodes));

    assertThat(explanation.text(Detail.BRIEF))
        .startsWith("Pod default/p fits 2500 of 5000 GPU nodes\n")
        .contains("2500 nodes by ComputeCapabilityTooLow, 2500 nodes by TaintNotTolerated");
    assertThat(explanation.text(Detail.BRIEF).lines()).hasSizeLessThan(10);
    assertThat(explanation.text(Detail.PAGE))
        .contains("and 2450 more (2450 ComputeCapabilityTooLow, 2450 TaintNotTolerated)");
    assertThat(explanation.text(Detail.ALL)).contains("n4998", "n4999").doesNotContain("--all");
    JsonNode grouped = explanation.groupedJson(Detail.BRIEF).at("/workloads/0");
    assertThat(grouped.get("groups")).hasSize(20);
    assertThat(
            grouped.findValues("count").stream().mapToInt(JsonNode::asInt).sum()
                + grouped.get("moreNodes").asInt())
        .isEqualTo(5000);
  }

  @Test
  void keepsAManifestsTextFromTheTerminal() {
    String text = pod("", ONE, "").replace("name: p", "name: \"p\\e[2J\\nfits\"");

    assertThat(explain(text, fleet(List.of())).text(Detail.BRIEF))
        .startsWith("Pod default/p?[2J?fits fits nowhere: there is no GPU node\n");
  }
}
