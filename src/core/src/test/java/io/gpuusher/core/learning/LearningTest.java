package io.gpuusher.core.learning;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.Failure.Origin;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.filter.Rules;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.InspectedImages;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearningTest {
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
  private static final String KERNEL = "no kernel image is available";
  private static final String LOST = "GPU is lost";

  private final List<Node> nodes =
      new ArrayList<>(
          List.of(
              node("t4").t4().driver("535.1").build(),
              node("t4-new").t4().driver("570.1").build(),
              node("a100").a100().driver("535.1").build(),
              node("shared")
                  .h100()
                  .driver("570.1")
                  .label("nvidia.com/gpu.sharing-strategy", "time-slicing")
                  .label("nvidia.com/gpu.replicas", "4")
                  .build()));

  @ParameterizedTest
  @CsvSource({
    "no kernel image is available, t4, 5, t4 t4-new",
    "no kernel image is available, t4, 7200, ''",
    "driver version is insufficient, t4, 5, a100 t4",
    "PTX was compiled with an unsupported toolchain, t4, 5, t4",
    "CUDA out of memory, t4, 5, t4 t4-new",
    "CUDA out of memory, t4, 300, ''",
    "CUDA out of memory in load_model, t4, 300, t4 t4-new",
    "CUDA out of memory, shared, 5, ''",
    "GPU is lost, t4, 7200, t4",
    "Failed to initialize NVML, t4, 5, t4",
    "nvidia-container-cli: device error, t4, 5, ''"
  })
  void learnsNoMoreThanWasShown(String log, String node, int seconds, String closed) {
    List<Lesson> lessons = lessonOf(app("a", "x").on(node), log, Origin.CONTAINER, seconds);

    assertThat(closedTo(app("a", "x"), lessons)).isEqualTo(closed);
    assertThat(closedTo(app("a", "y"), lessons)).isEmpty();
    assertThat(closedTo(app("b", "x"), lessons)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"CONTAINER, '', ''", "RUNTIME, t4, ''", "KUBELET, t4, t4"})
  void textReachesOnlyThoseWhoCouldHaveWrittenIt(Origin origin, String own, String others) {
    List<Lesson> lessons = lessonOf(app("a", "x").on("t4"), LOST, origin, 0);

    assertThat(closedTo(app("a", "y"), lessons)).isEqualTo(own);
    assertThat(closedTo(app("b", "x"), lessons)).isEqualTo(others);
  }

  @ParameterizedTest
  @CsvSource({
    "a, t4-new, 60, one, 0",
    "a, t4-new, 15, one, 1",
    "a, a100, 60, one, 1",
    "b, t4-new, 60, two, 1",
    "a, a100, 1, two, 0"
  })
  void aContainerThatRunsWellThereOrANewImageCancels(
      String namespace, String node, int seconds, String image, int left) {
    List<Lesson> lessons = lessonOf(app("a", "x").on("t4"), KERNEL, Origin.CONTAINER, 5);
    var run = new GpuContainers.Run("gpu", NOW.plusSeconds(1), NOW.plusSeconds(1), false, image);
    TrackedPod running =
        app(namespace, "x")
            .on(node)
            .status(
                new PodStatus(
                    "Running",
                    "",
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    new GpuContainers(null, List.of(run), false, null, null)))
            .tracked();

    assertThat(revision(Duration.ofSeconds(seconds), running).apply(lessons, List.of()))
        .hasSize(left);
  }

  @Test
  void lessonsEndWithTimeAndANodesWithItsDriver() {
    List<Lesson> ofModel = lessonOf(app("a", "x").on("t4"), KERNEL, Origin.CONTAINER, 5);
    List<Lesson> ofNode = lessonOf(app("a", "x").on("t4"), LOST, Origin.KUBELET, 0);

    assertThat(revision(Duration.ofDays(29)).apply(ofModel, List.of())).hasSize(1);
    assertThat(revision(Duration.ofDays(30)).apply(ofModel, List.of())).isEmpty();
    assertThat(revision(Duration.ofMinutes(60)).apply(ofNode, List.of())).hasSize(1);
    assertThat(revision(Duration.ofMinutes(61)).apply(ofNode, List.of())).isEmpty();
    nodes.set(0, node("t4").t4().driver("535.2").build());
    assertThat(revision(Duration.ZERO).apply(ofNode, List.of())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "a tag that has moved, app, YES, 1",
    "a tag that has not, app, NO, 0",
    "a digest, app@sha256:0123456789abcdef0123456789abcdef, YES, 0",
    "a tag that cannot be read, app, UNKNOWN, 0"
  })
  void aWaitingPodTriesAgainWhereAFixHasBeenPushed(
      String name, String image, Truth moved, int due) {
    List<Lesson> lessons = lessonOf(app("a", "x", image).on("t4"), KERNEL, Origin.CONTAINER, 5);
    var status =
        new PodStatus(
            "Pending",
            "",
            new PodStatus.Scheduled(false, "Unschedulable", "", null),
            NOW,
            null,
            null,
            null,
            null,
            null,
            GpuContainers.NONE);
    Fleet fleet =
        Fixtures.fleet(
            ClusterFacts.NONE.withLessons(Lessons.of(lessons, InspectedImages.NONE, true, "")),
            nodes,
            app("a", "x", image).status(status).tracked());
    var retries = new RepushedImages((tag, failed, maxAge, in) -> moved);

    assertThat(retries.due(fleet)).as(name).hasSize(due);
  }

  @Test
  void aFaultOfMostNodesClosesNone() {
    List<Lesson> half = lose("t4", "t4-new");
    List<Lesson> most = lose("t4", "t4-new", "a100");

    assertThat(closedTo(app("b", "x"), half)).isEqualTo("t4 t4-new");
    assertThat(closedTo(app("b", "x"), most)).isEmpty();
    assertThat(most).hasSize(3).allMatch(Lesson::suspended);
  }

  @Test
  void oneNamespaceClosesFewNodesToOthers() {
    IntStream.range(0, 9).forEach(at -> nodes.add(node("n" + at).t4().build()));
    List<Lesson> lessons = lose("n0", "n1", "n2", "n3", "n4");

    assertThat(closedTo(app("a", "x"), lessons)).isEqualTo("n0 n1 n2 n3 n4");
    assertThat(closedTo(app("b", "x"), lessons)).isEqualTo("n0 n1 n2");
  }

  @ParameterizedTest
  @CsvSource({"1, 33", "10, 200"})
  void busyNamespacesDoNotPushOutAQuietOne(int busy, int size) {
    List<Lesson> quiet = lessonOf(app("quiet", "x").on("t4"), KERNEL, Origin.CONTAINER, 5);
    List<Lesson> flood =
        IntStream.range(0, 400)
            .boxed()
            .flatMap(
                at ->
                    lessonOf(app("n" + at % busy, "x" + at).on("t4"), KERNEL, Origin.CONTAINER, 5)
                        .stream())
            .toList();

    assertThat(revision(Duration.ZERO).apply(quiet, flood)).hasSize(size).containsAll(quiet);
  }

  private List<Lesson> lose(String... names) {
    return revision(Duration.ZERO)
        .apply(
            List.of(),
            Stream.of(names)
                .flatMap(name -> lessonOf(app("a", "x").on(name), LOST, Origin.KUBELET, 0).stream())
                .toList());
  }

  private static Fixtures.PodBuilder app(String namespace, String digest) {
    return app(namespace, digest, "app");
  }

  private static Fixtures.PodBuilder app(String namespace, String digest, String image) {
    return pod("p")
        .namespace(namespace)
        .container(
            new Container(
                "gpu",
                Container.Kind.APP,
                1,
                image,
                Map.of(Fixtures.GPU, 1L),
                Map.of(),
                Launch.NONE,
                false,
                digest));
  }

  private List<Lesson> lessonOf(Fixtures.PodBuilder pod, String text, Origin origin, int seconds) {
    var failure =
        new Failure(
            "gpu",
            origin,
            Symptom.in(text).orElseThrow(),
            false,
            NOW,
            Duration.ofSeconds(seconds),
            "one");
    return AttributedFailure.of(pod.build(), failure, Fixtures.fleet(nodes), NOW)
        .map(AttributedFailure::lesson)
        .stream()
        .toList();
  }

  private LessonUpdate revision(Duration later, TrackedPod... pods) {
    return new LessonUpdate(
        Fixtures.fleet(nodes, pods), Duration.ofDays(30), Set.of(), NOW.plus(later));
  }

  private String closedTo(Fixtures.PodBuilder pod, List<Lesson> learned) {
    Lessons lessons = Lessons.of(learned, InspectedImages.NONE, true, "");
    PodRequirements requirements =
        PodRequirements.of(pod.tracked(), ClusterFacts.NONE.withLessons(lessons));
    return nodes.stream()
        .filter(
            it ->
                !Rules.judge(requirements, Fixtures.READER.withLessons(it, lessons.on(it)).facts())
                    .isMilderThan(Effect.HIGH_DOUBT))
        .map(Node::name)
        .sorted()
        .collect(joining(" "));
  }
}
