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
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds every face against the others, and against the real scheduler. */
class OneVerdictIT {
  private static final int SEEDS = Integer.getInteger("usher.seeds", 60);
  private static final Pattern CODE = Pattern.compile("\\[(\\w+)]");
  private static final String SOCKETS = Boards.sockets(4).toString();

  /** A pod, and the one node that it selects. {@code code} is empty where a seed decides it. */
  private record Case(String name, NodeJson node, PodJson pod, String code) {}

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

  private static JsonNode console(Stage stage, String view) {
    return Json.MAPPER.readTree(stage.usher().get("console", "/api/" + view).body());
  }

  private static JsonNode run(Stage stage, Object... arguments) {
    return Json.MAPPER.readTree(stage.usher().command(arguments).run(Duration.ofMinutes(2)).out());
  }

  @Test
  void everyFaceGivesTheSameReasons(@TempDir Path folder) throws IOException {
    List<Case> cases =
        Stream.concat(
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
    Sandbox sandbox = new Sandbox();
    try (Stage stage =
        Stage.start(
            sandbox,
            "events: {kafka: {bootstrap.servers: '"
                + sandbox.startKafka().bootstrapServers()
                + "'}}")) {
      stage.addNodes(cases.stream().map(Case::node).toList());
      Path manifest =
          Files.writeString(
              folder.resolve("pods.json"),
              cases.stream()
                  .map(it -> it.pod().json().toString())
                  .collect(joining(",", "{\"kind\":\"List\",\"items\":[", "]}")));
      JsonNode explained =
          run(
              stage,
              "explain",
              "-f",
              manifest,
              "-o",
              "json",
              "--config",
              stage.usher().configFile());
      List<Api.Answer> admitted =
          cases.stream().map(it -> stage.api().send("POST", Api.PODS, it.pod().json())).toList();
      List<String> placed = cases.stream().map(it -> stage.outcome(it.name())).toList();
      long waiting = placed.stream().filter(String::isEmpty).count();
      Supplier<List<JsonNode>> notices =
          () ->
              stage
                  .api()
                  .list("/api/v1/namespaces/default/events?fieldSelector=reason%3DGpuNeedsUnmet");
      Wait.until(
          "every waiting pod has its Event, and Kafka every event",
          () ->
              notices.get().size() >= waiting
                  && stage.usher().metric("usher_events_recorded_total", "pod.unschedulable")
                      >= waiting
                  && stage.usher().metric("usher_events_outbox_depth") == 0);
      List<JsonNode> posted = notices.get();
      List<JsonNode> kafka =
          stage
              .usher()
              .command(
                  "events", "--config", stage.usher().configFile(), "--no-follow", "-o", "json")
              .run(Duration.ofMinutes(1))
              .orThrow()
              .lines()
              .map(Json.MAPPER::readTree)
              .toList();
      JsonNode doctor = run(stage, "doctor", "-o", "json", "--config", stage.usher().configFile());

      assertThat(waiting).isBetween(10L, cases.size() - 10L);
      for (int at = 0; at < cases.size(); at++) {
        Case each = cases.get(at);
        String key = "default/" + each.name();
        JsonNode verdict =
            explained
                .at("/workloads/" + at + "/nodes")
                .valueStream()
                .filter(it -> it.path("name").asString().equals(each.name()))
                .findFirst()
                .orElseThrow();
        boolean fits = !placed.get(at).isEmpty();
        Set<String> codes =
            fits
                ? Set.of()
                : Set.copyOf(
                    console(stage, "pods/" + key)
                        .at("/groups/0/reasons")
                        .findValuesAsString("code"));

        assertThat(verdict.path("fits").asBoolean())
            .as("explain against the scheduler, %s", key)
            .isEqualTo(fits);
        assertThat(verdict.path("reasons").findValuesAsString("code"))
            .as("explain against the console, %s", key)
            .containsAll(codes);
        assertThat(codes)
            .as(key)
            .hasSizeGreaterThanOrEqualTo(fits ? 0 : 1)
            .containsAll(each.code().isEmpty() ? List.of() : List.of(each.code()));
        Set<String> warned =
            codesIn(admitted.get(at).warnings().stream().filter(it -> !it.contains("mode warn")));
        assertThat(warned)
            .as("the webhook, %s", key)
            .isSubsetOf(codes)
            .hasSize(Math.min(3, codes.size()));
        assertThat(
                codesIn(
                    posted.stream()
                        .filter(it -> it.at("/involvedObject/name").asString().equals(each.name()))
                        .map(it -> it.path("message").asString())))
            .as("the Event, %s", key)
            .isEqualTo(codes);
        assertThat(
                kafka.stream()
                    .filter(it -> it.path("subject").asString("").equals(key))
                    .flatMap(it -> it.at("/data/reasons").findValuesAsString("code").stream())
                    .collect(Collectors.toSet()))
            .as("Kafka, %s", key)
            .isEqualTo(codes);
        assertThat(
                doctor
                    .path("findings")
                    .valueStream()
                    .filter(
                        it ->
                            it.path("code").asString().equals("PodFitsNowhere")
                                && it.path("subjects")
                                    .valueStream()
                                    .anyMatch(pod -> pod.asString().equals(key)))
                    .flatMap(it -> it.path("details").valueStream())
                    .map(it -> it.asString().split(":", 2)[0])
                    .collect(Collectors.toSet()))
            .as("doctor, %s", key)
            .isEqualTo(codes);
      }
    }
  }
}
