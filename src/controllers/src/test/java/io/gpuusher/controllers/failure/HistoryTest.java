package io.gpuusher.controllers.failure;

import static io.gpuusher.controllers.failure.PodYaml.pod;
import static io.gpuusher.core.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.history.History;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests the workload history, from pods as the API server shows them to the history's answers. */
class HistoryTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final Instant HOUR_AGO = NOW.minusSeconds(3600);
  private static final Duration MONTH = Duration.ofDays(30);
  private static final PodHistory ON_A100 =
      new PodHistory(81920, Map.of("NVIDIA-A100-SXM4-80GB@550", 81920L));
  private static final PodHistory ONLY_MEMORY = new PodHistory(81920, Map.of());

  private final FleetBuilder builder = replica();

  static Stream<Arguments> statuses() {
    String exit0 = PodYaml.terminated(0, "Completed", HOUR_AGO, "");
    String running = "state: {running: {startedAt: '" + HOUR_AGO + "'}}";
    return Stream.of(
        argumentSet("ready for ten minutes", pod("p").readySince(NOW.minusSeconds(600)), true),
        argumentSet("a second short", pod("p").readySince(NOW.minusSeconds(599)), false),
        argumentSet("succeeded", pod("p").succeeded(HOUR_AGO), true),
        argumentSet("succeeded too long ago", pod("p").succeeded(NOW.minus(MONTH)), false),
        argumentSet("crashing", pod("p").crashed(HOUR_AGO, ""), false),
        argumentSet("exited 0 when told to stop", pod("p").deleted(NOW).succeeded(NOW), false),
        argumentSet(
            "a server that exited 0",
            pod("p").status("containerStatuses: [{name: main, state: " + exit0 + "}]"),
            false),
        argumentSet(
            "running but not ready",
            pod("p").status("containerStatuses: [{name: main, " + running + "}]"),
            false),
        argumentSet(
            "ready only just now, after an hour of loading",
            pod("p")
                .status(
                    "conditions: [{type: Ready, status: 'True', lastTransitionTime: '%s'}], containerStatuses: [{name: main, ready: true, %s}]"
                        .formatted(NOW, running)),
            false),
        argumentSet(
            "only its init container is done",
            pod("p")
                .spec("initContainers: [{name: check, resources: {limits: {nvidia.com/gpu: 1}}}]")
                .status("initContainerStatuses: [{name: check, state: " + exit0 + "}]"),
            false));
  }

  @ParameterizedTest
  @MethodSource("statuses")
  void aPodRanWellIfItSucceededOrStayedReady(PodYaml pod, boolean well) {
    put(pod.on("a100"));

    assertThat(at(NOW).of(pod.read())).isEqualTo(well ? ON_A100 : PodHistory.NONE);
  }

  static Stream<Arguments> successors() {
    String train = "command: [python], args: [train.py, --lr, '%s']";
    return Stream.of(
        argumentSet(
            "a Deployment's next revision",
            pod("a").ofDeployment("web", "abc"),
            pod("b").ofDeployment("web", "def").image("example.test/other:2"),
            ONLY_MEMORY),
        argumentSet(
            "a Deployment's manifest",
            pod("a").ofDeployment("web", "abc"),
            pod("b").ownedBy("Deployment", "web"),
            ON_A100),
        argumentSet(
            "another Deployment",
            pod("a").ofDeployment("web", "abc"),
            pod("b").ofDeployment("api", "abc").container("args: [api]"),
            PodHistory.NONE),
        argumentSet(
            "a StatefulSet",
            pod("a").ownedBy("StatefulSet", "db"),
            pod("b").ownedBy("StatefulSet", "db").container("args: [new]"),
            ONLY_MEMORY),
        argumentSet(
            "a CronJob's next Job",
            pod("a").ownedBy("Job", "nightly-31557600"),
            pod("b").ownedBy("Job", "nightly-31559040").container("args: [new]"),
            ONLY_MEMORY),
        argumentSet(
            "a Job with a new tag and other options",
            pod("a").ownedBy("Job", "run-1").container(train.formatted("0.1")),
            pod("b")
                .ownedBy("Job", "run-2")
                .image("example.test/app:2")
                .container(train.formatted("0.2")),
            ONLY_MEMORY),
        argumentSet(
            "another model under the same engine",
            pod("a").container("args: [--model, large]"),
            pod("b").container("args: [--model, small]"),
            PodHistory.NONE),
        argumentSet(
            "an idle pod proves nothing for another container of its image",
            pod("a").container("command: [sleep, infinity]"),
            pod("b").container(train.formatted("0.1")),
            PodHistory.NONE),
        argumentSet("another namespace", pod("a"), pod("b").in("other"), PodHistory.NONE),
        argumentSet(
            "a further GPU container that has never run",
            pod("a").ownedBy("StatefulSet", "db"),
            pod("b")
                .ownedBy("StatefulSet", "db")
                .spec("initContainers: [{name: new, resources: {limits: {nvidia.com/gpu: 1}}}]"),
            ONLY_MEMORY));
  }

  @ParameterizedTest
  @MethodSource("successors")
  void historyBelongsToAWorkloadAndAContainer(PodYaml ran, PodYaml next, PodHistory expected) {
    put(ran.on("a100").readySince(HOUR_AGO));

    assertThat(at(NOW).of(next.read())).isEqualTo(expected);
  }

  @Test
  void aPodMaturesWithoutAnyChangeAndOutlivesItsDeletionUntilItIsForgotten() {
    Pod pod = put(pod("p").on("a100").readySince(NOW));
    assertThat(at(NOW).of(pod)).isEqualTo(PodHistory.NONE);
    Instant later = NOW.plusSeconds(600);
    assertThat(at(later).of(pod)).isEqualTo(ON_A100);

    put(pod("p").on("a100").deleted(later).crashed(later, "stopped by SIGTERM"));
    builder.removePod(pod.uid());
    assertThat(at(later).of(pod)).isEqualTo(ON_A100);
    assertThat(at(later.plus(MONTH).minusSeconds(600)).of(pod)).isEqualTo(ON_A100);
    assertThat(at(later.plus(MONTH)).of(pod)).isEqualTo(PodHistory.NONE);
  }

  @Test
  void aJobThatIsDeletedAsSoonAsItSucceedsCounts() {
    Pod pod = put(pod("p").on("a100").succeeded(NOW));
    builder.removePod(pod.uid());

    assertThat(at(NOW).of(pod)).isEqualTo(ON_A100);
  }

  @Test
  void aLaterFailureCancelsOnlyItsOwnKindOfGpuAndIsNotUndoneByTheStore() {
    put(pod("large").on("a100").succeeded(HOUR_AGO));
    Pod pod = put(pod("small").on("t4").readySince(HOUR_AGO));
    History stored = History.NONE.updatedBy(at(NOW), MONTH, NOW);
    assertThat(stored.of(pod).smallestMemoryMiB()).isEqualTo(15360);

    // The watch lags, so the failure is dated before the pod was last seen running.
    put(pod("small").on("t4").crashed(NOW.minusSeconds(2), ""));
    builder.restoreHistory(stored);
    History seen = at(NOW.plusSeconds(1));

    assertThat(seen.of(pod)).isEqualTo(ON_A100);
    assertThat(stored.updatedBy(seen, MONTH, NOW).of(pod)).isEqualTo(ON_A100);
  }

  @Test
  void theOrderOfASuccessAndAFailureDecidesAndNotTheOrderOfReading() {
    Pod pod = put(pod("failed").on("a100").crashed(HOUR_AGO, ""));
    put(pod("before").on("a100").succeeded(HOUR_AGO.minusSeconds(1)));
    assertThat(at(NOW).of(pod)).isEqualTo(PodHistory.NONE);

    put(pod("after").on("a100").succeeded(HOUR_AGO.plusSeconds(1)));
    assertThat(at(NOW).of(pod)).isEqualTo(ON_A100);
  }

  @Test
  void aCrashingSiblingOrRevisionOrNodeCancelsNothing() {
    Pod web = put(pod("well").ofDeployment("web", "abc").on("a100").readySince(HOUR_AGO));
    put(pod("sibling").ofDeployment("web", "abc").on("a100").crashed(NOW, ""));
    assertThat(at(NOW).of(web)).isEqualTo(ON_A100);

    builder.removePod("uid-well");
    builder.removePod("uid-sibling");
    at(NOW);
    Instant later = NOW.plusSeconds(60);
    put(
        pod("typo")
            .ofDeployment("web", "def")
            .container("args: [x]")
            .on("a100")
            .crashed(later, ""));
    put(pod("unlucky").ofDeployment("web", "abc").on("a100").failedToStart(later, ""));
    assertThat(at(later).of(web)).isEqualTo(ON_A100);
  }

  @Test
  void aRunningPodIsWrittenOnceADayAndANewReplicaKnowsItFromTheStore() {
    Pod pod = put(pod("p").on("a100").readySince(HOUR_AGO));
    History stored = History.NONE.updatedBy(at(NOW), MONTH, NOW);
    Instant soon = NOW.plus(Duration.ofHours(23));
    Instant later = NOW.plus(Duration.ofHours(25));
    assertThat(stored.updatedBy(at(soon), MONTH, soon)).isEqualTo(stored);
    assertThat(stored.updatedBy(at(later), MONTH, later)).isNotEqualTo(stored);

    FleetBuilder restarted = replica();
    restarted.restoreHistory(stored);
    restarted.reviewHistory(later, MONTH);
    assertThat(restarted.history().of(pod)).isEqualTo(ON_A100);

    restarted.restoreHistory(History.NONE);
    restarted.reviewHistory(later, MONTH);
    assertThat(restarted.history().of(pod)).isEqualTo(PodHistory.NONE);
  }

  @Test
  void floodsPushOutNeitherAnotherNamespaceNorAnotherWorkload() {
    Pod quiet = put(pod("quiet").in("quiet").on("a100").succeeded(HOUR_AGO));
    Pod neighbour =
        put(pod("old").in("busy-0").container("args: [old]").on("a100").succeeded(HOUR_AGO));
    Pod last = neighbour;
    for (int job = 0; job < 2400; job++) {
      PodYaml run = pod("job-" + job).in("busy-" + job % 4).container("args: [--seed=" + job + "]");
      last = put(run.on("a100").succeeded(NOW));
    }
    History seen = at(NOW);
    History stored = History.NONE.updatedBy(seen, MONTH, NOW);

    assertThat(seen.size()).isEqualTo(2402);
    assertThat(seen.of(last)).isEqualTo(ON_A100);
    assertThat(stored.size()).isEqualTo(History.MAX_RUNS);
    assertThat(stored.of(quiet)).isEqualTo(ON_A100);
    assertThat(stored.of(neighbour)).isEqualTo(ON_A100);
    assertThat(stored.updatedBy(seen, MONTH, NOW)).isEqualTo(stored);
  }

  private static FleetBuilder replica() {
    var fresh = new FleetBuilder(Catalogue.BUILT_IN);
    fresh.putNode(node("t4").t4().build());
    fresh.putNode(node("a100").a100().build());
    return fresh;
  }

  private Pod put(PodYaml yaml) {
    Pod pod = yaml.read();
    builder.putPod(new TrackedPod(pod, NeedsResolver.DEFAULT.resolve(pod, null).needs(), true));
    return pod;
  }

  private History at(Instant now) {
    builder.reviewHistory(now, MONTH);
    return builder.history();
  }
}
