package io.gpuusher.e2e.insight;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Usher says why a pod fits nowhere in six places: explain, the console, the webhook's warnings,
 * the pod's Event, Kafka and doctor. These tests submit pods to a real scheduler once, and check
 * that each place agrees with the scheduler and gives the same reason codes as the console.
 */
class OneVerdictIT {
  private static final int SEEDS = Integer.getInteger("usher.seeds", 60);
  private static final Pattern CODE = Pattern.compile("\\[(\\w+)]");
  private static final String SOCKETS = Boards.sockets(4).toString();

  private static Sandbox sandbox;
  private static Stage stage;
  private static JsonNode explained;
  private static List<Result> results;

  /** A pod, and the only node that it selects. A generated case has no expected {@code code}. */
  private record Case(String name, NodeJson node, PodJson pod, String code) {}

  /** What happened to a case. {@code codes} are the console's reasons, and none for a bound pod. */
  private record Result(Case given, List<String> warnings, boolean bound, Set<String> codes) {
    String key() {
      return "default/" + given.name();
    }
  }

  private static Case of(
      String name,
      String code,
      int gpus,
      UnaryOperator<NodeJson> node,
      UnaryOperator<PodJson> pod) {
    return new Case(
        name,
        node.apply(NodeJson.t4(name, 4).allocatable("cpu", 16)),
        pod.apply(
            PodJson.of(name, gpus).spec("nodeSelector: {kubernetes.io/hostname: " + name + "}")),
        code);
  }

  private static NodeJson reserved(NodeJson node) {
    ((ObjectNode) node.json().at("/spec/taints/0")).put("value", "reserved");
    return node;
  }

  private static Case seeded(int seed) {
    var random = new Random(seed);
    String name = "seed-" + seed;
    List<UnaryOperator<NodeJson>> nodes =
        List.of(
            node -> NodeJson.a100(name, 4).allocatable("cpu", 16),
            node -> node.driver("525.60.13", "12.0"),
            node -> node.topology(SOCKETS),
            node -> node.label("nvidia.com/gpu.replicas", 4),
            node -> node.label("nvidia.com/gpu-driver-upgrade-state", "drain-required"),
            OneVerdictIT::reserved);
    List<UnaryOperator<PodJson>> pods =
        List.of(
            pod -> pod.needs("features", "bf16"),
            pod -> pod.needs("min-cuda", "12.2"),
            pod -> pod.needs("min-gpu-memory", "40G"),
            pod -> pod.needs("interconnect", "numa"),
            pod -> pod.env("TORCH_CUDA_ARCH_LIST", "8.0"),
            pod -> pod.limit("cpu", 17),
            pod -> pod.limit("memory", "1Ti"),
            pod -> pod.needs("mode", "warn"));
    return of(
        name,
        "",
        List.of(1, 1, 1, 2, 2, 4, 8).get(random.nextInt(7)),
        some(nodes, random),
        some(pods, random));
  }

  private static <T> UnaryOperator<T> some(List<UnaryOperator<T>> changes, Random random) {
    return given -> {
      T changed = given;
      for (UnaryOperator<T> change : changes) {
        changed = random.nextInt(6) == 0 ? change.apply(changed) : changed;
      }
      return changed;
    };
  }

  private static Set<String> codesIn(Stream<String> texts) {
    return texts
        .flatMap(text -> CODE.matcher(text).results())
        .map(match -> match.group(1))
        .collect(Collectors.toSet());
  }

  private static List<Case> cases() {
    return Stream.concat(
            Stream.of(
                of("gpus", "NotEnoughGpus", 8, node -> node, pod -> pod),
                of("taint", "TaintNotTolerated", 1, OneVerdictIT::reserved, pod -> pod),
                of("cores", "NotEnoughCpu", 1, node -> node, pod -> pod.limit("cpu", 64)),
                of(
                    "links",
                    "FactUnknown",
                    2,
                    node -> node,
                    pod -> pod.needs("interconnect", "nvlink"))),
            IntStream.range(0, SEEDS).mapToObj(OneVerdictIT::seeded))
        .toList();
  }

  @BeforeAll
  static void explainAndSubmitThePods(@TempDir Path folder) throws IOException {
    sandbox = new Sandbox();
    String broker = sandbox.startKafka().bootstrapServers();
    stage = Stage.start(sandbox, "events: {kafka: {bootstrap.servers: '" + broker + "'}}");
    List<Case> cases = cases();
    stage.addNodes(cases.stream().map(Case::node).toList());

    // explain runs first, while no pod holds a GPU yet.
    Path manifest =
        Files.writeString(
            folder.resolve("pods.json"),
            cases.stream()
                .map(it -> it.pod().json().toString())
                .collect(joining(",", "{\"kind\":\"List\",\"items\":[", "]}")));
    explained = Json.MAPPER.readTree(usher("explain", "-f", manifest).out());

    List<Api.Answer> admitted =
        cases.stream().map(it -> stage.api().send("POST", Api.PODS, it.pod().json())).toList();
    List<Boolean> bound = cases.stream().map(it -> !stage.outcome(it.name()).isEmpty()).toList();
    long waiting = Collections.frequency(bound, false);
    Wait.until(
        "every waiting pod has its Event, and Kafka every event",
        () ->
            notices().size() >= waiting
                && stage.usher().metric("usher_events_recorded_total", "pod.unschedulable")
                    >= waiting
                && stage.usher().metric("usher_events_outbox_depth") == 0);
    results =
        IntStream.range(0, cases.size())
            .mapToObj(at -> result(cases.get(at), admitted.get(at), bound.get(at)))
            .toList();
  }

  @AfterAll
  static void stop() {
    sandbox.close();
  }

  @Test
  void theCasesIncludeBoundAndWaitingPods() {
    assertThat(results).filteredOn(Result::bound).hasSizeBetween(10, results.size() - 10);
  }

  @Test
  void theConsoleGivesAReasonForEveryWaitingPod() {
    for (Result result : results) {
      String expected = result.given().code();
      assertThat(result.codes())
          .as(result.key())
          .hasSizeGreaterThanOrEqualTo(result.bound() ? 0 : 1)
          .containsAll(expected.isEmpty() ? List.of() : List.of(expected));
    }
  }

  @Test
  void explainPredictsTheSchedulersDecisionAndTheReasons() {
    for (int at = 0; at < results.size(); at++) {
      Result result = results.get(at);
      JsonNode verdict =
          explained
              .at("/workloads/" + at + "/nodes")
              .valueStream()
              .filter(it -> it.path("name").asString().equals(result.given().name()))
              .findFirst()
              .orElseThrow();

      assertThat(verdict.path("fits").asBoolean()).as(result.key()).isEqualTo(result.bound());
      assertThat(verdict.path("reasons").findValuesAsString("code"))
          .as(result.key())
          .containsAll(result.codes());
    }
  }

  @Test
  void theWebhookWarnsOfUpToThreeOfTheReasons() {
    for (Result result : results) {
      assertThat(codesIn(result.warnings().stream().filter(it -> !it.contains("mode warn"))))
          .as(result.key())
          .isSubsetOf(result.codes())
          .hasSize(Math.min(3, result.codes().size()));
    }
  }

  @Test
  void thePodsEventGivesTheSameReasons() {
    List<JsonNode> notices = notices();
    for (Result result : results) {
      Stream<String> messages =
          notices.stream()
              .filter(it -> it.at("/involvedObject/name").asString().equals(result.given().name()))
              .map(it -> it.path("message").asString());

      assertThat(codesIn(messages)).as(result.key()).isEqualTo(result.codes());
    }
  }

  @Test
  void kafkaGetsTheSameReasons() {
    List<JsonNode> events =
        usher("events", "--no-follow").orThrow().lines().map(Json.MAPPER::readTree).toList();
    for (Result result : results) {
      Set<String> codes =
          events.stream()
              .filter(it -> it.path("subject").asString("").equals(result.key()))
              .flatMap(it -> it.at("/data/reasons").findValuesAsString("code").stream())
              .collect(Collectors.toSet());

      assertThat(codes).as(result.key()).isEqualTo(result.codes());
    }
  }

  @Test
  void doctorGivesTheSameReasons() {
    JsonNode findings = Json.MAPPER.readTree(usher("doctor").out()).path("findings");
    for (Result result : results) {
      Set<String> codes =
          findings
              .valueStream()
              .filter(it -> it.path("code").asString().equals("PodFitsNowhere"))
              .filter(
                  it ->
                      it.path("subjects")
                          .valueStream()
                          .anyMatch(pod -> pod.asString().equals(result.key())))
              .flatMap(it -> it.path("details").valueStream())
              .map(it -> it.asString().split(":", 2)[0])
              .collect(Collectors.toSet());

      assertThat(codes).as(result.key()).isEqualTo(result.codes());
    }
  }

  private static Result result(Case given, Api.Answer admitted, boolean bound) {
    return new Result(given, admitted.warnings(), bound, bound ? Set.of() : consoleCodes(given));
  }

  private static Set<String> consoleCodes(Case given) {
    String page = stage.usher().get("console", "/api/pods/default/" + given.name()).body();
    return Set.copyOf(
        Json.MAPPER.readTree(page).at("/report/groups/0/reasons").findValuesAsString("code"));
  }

  private static List<JsonNode> notices() {
    return stage
        .api()
        .list("/api/v1/namespaces/default/events?fieldSelector=reason%3DGpuNeedsUnmet");
  }

  private static Command.Result usher(Object... arguments) {
    return stage
        .usher()
        .command(arguments)
        .with("-o", "json", "--config", stage.usher().configFile())
        .run(Duration.ofMinutes(2));
  }
}
