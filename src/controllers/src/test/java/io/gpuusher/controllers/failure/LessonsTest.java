package io.gpuusher.controllers.failure;

import static io.gpuusher.controllers.failure.PodYaml.pod;
import static io.gpuusher.core.Fixtures.node;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.Corpus;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.affinity.DeviceSelectors;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.learning.LessonUpdate;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Tests lessons from the statuses of failed pods, through the stored JSON, to the verdicts on later
 * pods.
 */
class LessonsTest {
  private static final String KERNEL = "CUDA error: no kernel image is available";
  private static final String MEMORY = "torch.OutOfMemoryError: CUDA out of memory.";
  private static final String DRIVER = "CUDA driver version is insufficient for CUDA runtime";
  private static final String BOOT = "nvidia-container-cli: initialization error: not loaded";
  private static final String POOL =
      "spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [%s]}]}}}";

  private final Decoders readers = Decoders.defaults();
  private FleetAssembler cluster = new FleetAssembler(readers, "");
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");

  @BeforeEach
  void addNodes() {
    Stream.of(node("t4").t4(), node("t4-b").t4(), l4("l4"), node("h100").h100().driver("570.1"))
        .forEach(it -> cluster.putNode(it.object()));
  }

  @Test
  void oneFailureThatCannotPassRefusesTheModelUnderAnyOfItsNames() {
    cluster.putNode(node("new").label("node.kubernetes.io/instance-type", "g4dn.xlarge").object());
    fail(pod("a").on("t4").crashed(now, KERNEL));

    assertThat(effects(pod("b"))).isEqualTo("new:refuses t4:refuses t4-b:refuses");
  }

  @Test
  void aFailureThatCanPassDoubtsUntilItComesAgain() {
    PodYaml first = pod("a").on("t4").crashed(now, DRIVER);
    fail(first);
    fail(first);
    assertThat(effects(pod("b"))).isEqualTo("l4:high t4:high t4-b:high");

    fail(pod("a").on("t4").crashed(now.plusSeconds(10), DRIVER));
    assertThat(effects(pod("b"))).isEqualTo("l4:refuses t4:refuses t4-b:refuses");
  }

  @Test
  void aDriverThatSupportsTheImageIsBlamedOnItsOwnNodeOnly() {
    String image = "nvidia/cuda:12.2.0-runtime-ubuntu22.04";
    fail(pod("a").image(image).on("t4").crashed(now, DRIVER));
    fail(pod("b").image(image).on("t4").crashed(now, DRIVER));

    assertThat(effects(pod("c").image(image))).isEqualTo("t4:refuses");
  }

  @Test
  void aRolloutTurnsARefusalForMemoryIntoADoubtUntilTheNewRevisionFailsToo() {
    fail(pod("a").ofDeployment("web", "one").on("l4").crashed(now, MEMORY));
    fail(pod("b").ofDeployment("web", "one").on("l4").crashed(now, MEMORY));
    String refused = "l4:refuses t4:refuses t4-b:refuses";
    assertThat(effects(pod("c").ofDeployment("web", "one"))).isEqualTo(refused);
    assertThat(effects(pod("c").ofDeployment("web", "two"))).isEqualTo("l4:high t4:high t4-b:high");

    fail(pod("c").ofDeployment("web", "two").on("l4").crashed(now, MEMORY));
    assertThat(effects(pod("d").ofDeployment("web", "one"))).isEqualTo(refused);
    assertThat(effects(pod("d").ofDeployment("web", "two"))).isEqualTo(refused);
    assertThat(lessons().get(0).advice()).contains("kubectl rollout restart");
  }

  @Test
  void afterRunningOutOfMemoryTheRoomiestGpuRanksFirst() {
    cluster.putNode(node("l40s").product("NVIDIA-L40S").memory(46068).driver("550.1").object());
    fail(pod("a").on("t4").crashed(now, MEMORY));

    assertThat(effects(pod("b"))).isEqualTo("l4:low l40s:low t4:high t4-b:high");
    Map<String, Verdict> verdicts = verdicts(pod("b"));
    assertThat(ofLessons(verdicts.get("l40s")).map(Reason::shortfallMiB))
        .containsExactly(81559L - 46068);
    assertThat(ofLessons(verdicts.get("l4")).map(Reason::shortfallMiB))
        .containsExactly(81559L - 23034);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          t4 | not supported for the current GPU. Minimum capability: 90. | l4:refuses t4:refuses t4-b:refuses
          t4 | 16 GiB KV cache is needed, which is larger than the available KV cache memory (2 GiB) | l4:high t4:high t4-b:high
          h100 | FlashAttention only supports Ampere GPUs or newer. | h100:refuses
          l4 | RuntimeError: FlashInfer requires sm75+ | ''
          """)
  void aStatedNeedCoversGpusThatWereNotTriedIfTheNodeLackedIt(
      String node, String error, String expected) {
    fail(pod("a").on(node).crashed(now, error));

    assertThat(effects(pod("b"))).isEqualTo(expected);
  }

  @Test
  void aNodeIsClosedForThirtySecondsAndTwiceAsLongAfterEachFurtherFailure() {
    List<Long> closures = new ArrayList<>();
    for (int round = 0; round < 9; round++) {
      Instant closed = now;
      fail(pod("a" + round).on("t4").failedToStart(now, BOOT));
      fail(pod("twin" + round).on("t4").failedToStart(now, BOOT));
      while (effects(pod("b").container("args: [other]")).equals("t4:refuses")) {
        now = now.plusSeconds(30);
        revise(List.of());
      }
      closures.add(Duration.between(closed, now).toSeconds());
    }

    assertThat(closures).containsExactly(30L, 60L, 120L, 240L, 480L, 960L, 1920L, 3600L, 3600L);
  }

  @Test
  void aRefusalBecomesADoubtWhenNothingElseCouldTakeThePod() {
    Supplier<PodYaml> onT4s =
        () -> pod("b").spec("nodeSelector: {nvidia.com/gpu.product: Tesla-T4}");
    fail(pod("a").on("t4").crashed(now, KERNEL));
    assertThat(effects(onT4s.get())).isEqualTo("t4:high t4-b:high");

    cluster.putPod(pod("busy").container("args: [x]").on("l4").read());
    cluster.removeNode("h100");
    assertThat(effects(pod("b"))).as("a full node is worth waiting for").contains("t4:refuses");

    cluster.removePod("uid-busy");
    String unschedulable =
        "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: '%s'}]";
    assertThat(effects(pod("b").status(unschedulable.formatted("1 Insufficient nvidia.com/gpu"))))
        .contains("t4:refuses");
    assertThat(effects(pod("b").status(unschedulable.formatted("volume node affinity conflict"))))
        .contains("t4:high");
  }

  @ParameterizedTest
  @CsvSource({"g6.xlarge, 1, refuses", "g4dn.xlarge, 1, high", "g6.xlarge, -1, high"})
  void aPoolCountsIfItsNodesWouldDoAndThePodsAffinityCanSaySo(
      String type, int createdSecond, String effect) {
    Stream.of("l4", "h100", "t4-b").forEach(cluster::removeNode);
    cluster.setNodePool("gpus", Documents.parse(POOL.formatted(type)).get(0).root());
    fail(pod("a").on("t4").crashed(now, KERNEL));

    assertThat(effects(pod("b").created(now.plusSeconds(createdSecond)))).isEqualTo("t4:" + effect);
  }

  @Test
  void aClaimOnlyPrefersOtherGpusSinceItsSelectorOutlivesTheLesson() {
    String device =
        "{name: %s, attributes: {type: {string: gpu}, productName: {string: %s}, cudaComputeCapability: {version: %s}}}";
    Field slice =
        Documents.parse(
                "{metadata: {name: mixed}, spec: {driver: gpu.nvidia.com, nodeName: mixed, pool: {name: mixed}, devices: [%s, %s]}}"
                    .formatted(
                        device.formatted("a", "Tesla T4", "7.5.0"),
                        device.formatted("b", "NVIDIA L4", "8.9.0")))
            .get(0)
            .root();
    cluster.putNode(node("mixed").gpus(0).object());
    cluster.setSlice("mixed", ResourceSlice.decode(slice, readers.catalogue()).orElseThrow());
    fail(pod("a").on("t4").crashed(now, "FlashAttention only supports Ampere GPUs or newer."));

    Fleet fleet = cluster.snapshot();
    var selectors =
        DeviceSelectors.of(readers.tracker().track(pod("b").read(), fleet.cluster()), fleet);
    assertThat(selectors.required()).isEmpty();
    assertThat(selectors.preferred()).contains("Tesla T4").doesNotContain("L4");
  }

  @Test
  void karpenterLearnsOfALessonFromAPreferredTerm() {
    cluster.setNodePool(
        "gpus", Documents.parse(POOL.formatted("g4dn.xlarge, g6.xlarge")).get(0).root());
    fail(pod("a").on("t4").crashed(now, KERNEL));

    assertThat(admitted(pod("b")).scheduling().affinity().preferred())
        .contains(
            new Mutation.Preference(
                100,
                List.of(
                    Requirement.notIn("nvidia.com/gpu.product", List.of("Tesla-T4")),
                    Requirement.notIn(
                        "node.kubernetes.io/instance-type", List.of("g4dn.xlarge")))));
  }

  @Test
  void withoutTheExtenderOnlyALastingRefusalIsRequired() {
    Supplier<PodYaml> next = () -> pod("b").spec("schedulerName: another");
    TermChanges before = admitted(next.get()).scheduling().affinity().required();
    fail(pod("a").on("l4").failedToStart(now, BOOT));
    fail(pod("a").on("t4").crashed(now, MEMORY));
    assertThat(admitted(next.get()).scheduling().affinity().required()).isEqualTo(before);
    assertThat(admitted(next.get()).scheduling().affinity().preferred().get(0).toString())
        .contains("Tesla-T4", "NVIDIA-L4");

    fail(pod("again").on("t4").crashed(now, MEMORY));
    assertThat(admitted(next.get()).scheduling().affinity().required().toString())
        .contains("Tesla-T4")
        .doesNotContain("NVIDIA-L4");
  }

  static IntStream seeds() {
    return IntStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void whateverFailsAPodThatFittedSomeNodeStillFitsOne(int seed) {
    var random = new Random(seed);
    cluster = new FleetAssembler(readers, "");
    int nodes = 1 + random.nextInt(6);
    for (int at = 0; at < nodes; at++) {
      String name = "n" + at;
      Fixtures.NodeBuilder node =
          List.of(node(name).t4(), l4(name), node(name).h100(), node(name)).get(random.nextInt(4));
      node.label("zone", "z" + random.nextInt(2)).driver(random.nextBoolean() ? "535.1" : "570.1");
      if (random.nextInt(5) == 0) {
        node.taint("reserved", "", "NoSchedule");
      }
      cluster.putNode(node.object());
    }
    List<PodYaml> probes = IntStream.range(0, 12).mapToObj(at -> anyPod("p", random)).toList();
    List<Boolean> before = probes.stream().map(this::fitsSomeNode).toList();
    List<String> errors =
        List.of(KERNEL, MEMORY, DRIVER, BOOT, "GPU is lost", "requires gpus with sm90 or higher");

    for (int step = 0; step < 25; step++) {
      now = now.plusSeconds(random.nextInt(40));
      PodYaml failed = anyPod("f" + step, random).on("n" + random.nextInt(nodes));
      String error = errors.get(random.nextInt(errors.size()));
      fail(
          switch (random.nextInt(3)) {
            case 0 -> failed.crashed(now, error);
            case 1 -> failed.failedToStart(now, error);
            default ->
                failed.status(
                    "phase: Failed, reason: UnexpectedAdmissionError, message: '" + error + "'");
          });
      assertThat(probes.stream().map(this::fitsSomeNode)).isEqualTo(before);
    }
    assertThat(lessons()).isNotEmpty();
  }

  /** The blame in the file is model-labelled. Each ending is replayed on an L4. */
  @Test
  @EnabledIf(Corpus.PRESENT)
  void avoidsFourInFiveReportedFaultsAndBelievesFewLookAlikes() {
    Map<Boolean, List<Boolean>> avoidedByReal =
        Map.of(true, new ArrayList<>(), false, new ArrayList<>());
    for (String line : Corpus.read("errors/log-tails.jsonl").lines().toList()) {
      Field row = Json.read(line);
      cluster.setLessons(List.of());
      fail(pod("a").on("l4").crashed(now, row.get("text").text()));
      boolean real = !row.get("blame").text().equals("none");
      avoidedByReal.get(real).add(effects(pod("b")).matches(".*l4:(high|refuses).*"));
    }

    List<Boolean> faults = avoidedByReal.get(true);
    List<Boolean> lookAlikes = avoidedByReal.get(false);
    assertThat(faults).filteredOn(it -> !it).hasSizeLessThanOrEqualTo(faults.size() / 5);
    assertThat(lookAlikes).filteredOn(it -> it).hasSizeLessThanOrEqualTo(lookAlikes.size() / 10);
  }

  private static PodYaml anyPod(String name, Random random) {
    PodYaml pod =
        pod(name)
            .in("team-" + random.nextInt(2))
            .ofDeployment("web", "rev" + random.nextInt(2))
            .container("args: [mode-" + random.nextInt(2) + "]");
    return random.nextBoolean()
        ? pod
        : pod.spec("nodeSelector: {zone: z" + random.nextInt(2) + "}");
  }

  private static Fixtures.NodeBuilder l4(String name) {
    return node(name).product("NVIDIA-L4").capability("8.9").memory(23034).driver("550.54.15");
  }

  private void fail(PodYaml yaml) {
    Pod pod = yaml.read();
    cluster.putPod(pod);
    revise(
        AttributedFailure.of(pod, pod.status().gpuContainers().failure(), cluster.snapshot(), now)
            .map(AttributedFailure::lesson)
            .stream()
            .toList());
    cluster.removePod(pod.uid());
  }

  private void revise(List<Lesson> learned) {
    List<Lesson> revised =
        new LessonUpdate(cluster.snapshot(), Duration.ofDays(30), Set.of(), now)
            .apply(lessons(), learned);
    cluster.setLessons(
        LessonsJson.read(LessonsJson.write(StoredLessons.NONE.withLessons(revised))).lessons());
  }

  private Mutation admitted(PodYaml pod) {
    var admission =
        new Admission(AdmissionSettings.DEFAULT, readers.resolver(), readers.catalogue());
    return ((Decision.Admitted) admission.decide(pod.read(), cluster.snapshot())).mutation();
  }

  private List<Lesson> lessons() {
    return cluster.snapshot().cluster().lessons().all();
  }

  private Map<String, Verdict> verdicts(PodYaml pod) {
    Fleet fleet = cluster.snapshot();
    PodInfo info = PodInfo.of(fleet, readers.tracker().track(pod.read(), fleet.cluster()));
    var filter = new NodeFilter();
    Map<String, Verdict> verdicts = new TreeMap<>();
    fleet.nodes().forEach(node -> verdicts.put(node.name(), filter.check(info, node, fleet)));
    return verdicts;
  }

  private boolean fitsSomeNode(PodYaml pod) {
    return verdicts(pod).values().stream().anyMatch(Verdict::fitsWhenEmpty);
  }

  /** The strongest effect of lessons on each node that they concern, such as {@code t4:high}. */
  private String effects(PodYaml pod) {
    return verdicts(pod).entrySet().stream()
        .flatMap(
            node ->
                ofLessons(node.getValue())
                    .map(Reason::effect)
                    .max(Comparator.naturalOrder())
                    .stream()
                    .map(effect -> node.getKey() + ":" + wordFor(effect)))
        .collect(joining(" "));
  }

  private static String wordFor(Effect effect) {
    return Words.of(effect).replace("-doubt", "");
  }

  private static Stream<Reason> ofLessons(Verdict verdict) {
    Set<ReasonCode> codes = Set.of(ReasonCode.FAILED_HERE_BEFORE, ReasonCode.GPU_RUNTIME_BROKEN);
    return verdict.reasons().stream().filter(it -> codes.contains(it.code()));
  }
}
