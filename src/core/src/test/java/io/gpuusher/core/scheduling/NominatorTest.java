package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.PodStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class NominatorTest {
  private static final PlacementSettings ANY_SIZE = new PlacementSettings(0, true, List.of(), 0);
  private static final PodStatus.Scheduled NO_NODE =
      new PodStatus.Scheduled(false, "Unschedulable", "", null);

  private Scheduling stage =
      new Scheduling(ANY_SIZE, node("front").t4().gpus(2), node("n").a100().gpus(4));

  private static PodStatus status(int second, String nominated, PodStatus.Scheduled scheduled) {
    return new PodStatus(
        "Pending",
        nominated,
        scheduled,
        Scheduling.START.plusSeconds(second),
        null,
        null,
        null,
        null);
  }

  /**
   * Queues the pods behind two others that select the node "front", with the scheduler at the first
   * of those two.
   */
  private Map<String, String> nominate(PodBuilder... pods) {
    NodeConstraints front =
        new NodeConstraints(Map.of("pool", "front"), List.of(), List.of(), false, false);
    stage.put(node("front").t4().gpus(2).label("pool", "front"));
    PodBuilder first = pod("first").priority(100).constraints(front).status(status(0, "", null));
    stage.put(pod("second").priority(100).constraints(front).status(status(1, "", null)));
    for (int at = 0; at < pods.length; at++) {
      stage.put(pods[at].status(status(2 + at, "", null)));
    }
    return schedule(first, "front");
  }

  private Map<String, String> schedule(PodBuilder pod, String node) {
    Fleet fleet = stage.put(pod).fleet.snapshot();
    stage.placement.filter(pod.tracked(), Candidates.named(fleet, List.of(node)));
    return byPod(stage.placement.nominateAfter(pod.build(), fleet));
  }

  private Map<String, String> withdrawals() {
    return byPod(stage.placement.withdrawals(stage.fleet.snapshot()));
  }

  private static Map<String, String> byPod(List<Nomination> nominations) {
    return nominations.stream().collect(Collectors.toMap(it -> it.pod().name(), Nomination::node));
  }

  private static PodBuilder[] pods(int count) {
    return IntStream.range(0, count).mapToObj(at -> pod("p" + at)).toArray(PodBuilder[]::new);
  }

  @Test
  void choosesTheNodesThatASearchWould() {
    var random = new Random(1);
    PodBuilder[] pods = pods(15);
    Stream.of(pods).forEach(pod -> pod.gpus(1L << random.nextInt(3)));
    var searching = new Scheduling();
    for (int at = 0; at < 12; at++) {
      NodeBuilder node = Scheduling.board("b" + at, at % 2 == 0 ? Boards.pairs(8) : Boards.pcie(4));
      stage.put(node);
      searching.put(node);
    }
    stage.fleet.removeNode("n");

    Map<String, String> nominated = nominate(pods);

    assertThat(Stream.of(pods).map(pod -> nominated.get(pod.build().name())))
        .containsExactlyElementsOf(searching.burst(List.of(pods)));
  }

  static Stream<Arguments> podsThatNeedASearch() {
    return Stream.of(
        argumentSet("a preference", pod("x").constraints(Scheduling.PREFERRING)),
        argumentSet(
            "affinity to pods",
            pod("x").constraints(new NodeConstraints(Map.of(), List.of(), List.of(), false, true))),
        argumentSet(
            "a volume or a host port",
            pod("x")
                .constraints(
                    new NodeConstraints(
                        Map.of(), List.of(), List.of(), false, false, true, List.of()))),
        argumentSet("audit mode", pod("x").needs("mode", "audit")),
        argumentSet("no room", pod("x").gpus(4)),
        argumentSet("no node that fits", pod("x").needs("features", "fp8")));
  }

  @ParameterizedTest
  @MethodSource("podsThatNeedASearch")
  void noPodOvertakesOneThatNeedsASearch(PodBuilder pod) {
    assertThat(nominate(pod("before"), pod, pod("after"))).containsOnly(entry("before", "n"));
  }

  @Test
  void passesOverPodsThatAreNotInTheQueue() {
    stage.put(pod("tried").status(status(2, "", NO_NODE)));
    var wasGated = new PodStatus.Scheduled(false, "SchedulingGated", "", null);
    stage.put(pod("ungated").status(status(2, "", wasGated)));

    assertThat(
            nominate(pod("gated").gated(), pod("theirs").scheduler("other").gpus(8), pod("ours")))
        .containsOnlyKeys("ours", "ungated");
  }

  @Test
  void theLastRoomGoesByPriorityAndThenByAge() {
    assertThat(nominate(pod("old").gpus(2), pod("new").gpus(2), pod("urgent").gpus(2).priority(1)))
        .containsOnlyKeys("old", "urgent");
  }

  @Test
  void keepsOffTaintedNodesAndThoseClearedForAnotherPod() {
    stage.put(node("tainted").a100().gpus(1).taint("pool", "other", "NoSchedule"));
    stage.put(node("cleared").a100().gpus(1));
    stage.put(pod("preemptor").status(status(0, "cleared", NO_NODE)));

    assertThat(nominate(pods(6)))
        .hasSize(4)
        .allSatisfy((pod, node) -> assertThat(node).isEqualTo("n"));
  }

  @Test
  void aSmallClusterIsSearched() {
    stage = new Scheduling(node("n").a100().gpus(4));

    assertThat(nominate(pods(3))).isEmpty();
  }

  @Test
  void sendsNoMoreUntilTheWatchShowsTheEarlierOnes() {
    stage.put(node("n").gpus(64).allocatable(1L << 30, 1L << 50));
    PodBuilder[] pods = pods(60);
    assertThat(nominate(pods)).hasSize(23);
    assertThat(schedule(pods[0], "n")).isEmpty();

    IntStream.range(1, 23).forEach(at -> stage.put(pods[at].status(status(2 + at, "n", null))));
    assertThat(schedule(pod("restarted").status(status(0, "", null)), "n")).hasSize(23);
  }

  @Test
  void filterWaitsAMomentForTheNextPodsNomination() {
    PodBuilder next = pod("next");
    nominate(next);
    BooleanSupplier waits =
        () ->
            stage
                .placement
                .filterOrWait(pod("second").tracked(), stage.all(), Duration.ZERO)
                .isEmpty();
    assertThat(waits.getAsBoolean()).isTrue();

    stage.put(next.status(status(2, "n", null)));
    assertThat(waits.getAsBoolean()).isFalse();

    stage.put(next.status(status(2, "", null)));
    stage.now = stage.now.plusMillis(200);
    assertThat(waits.getAsBoolean()).isFalse();
  }

  @Test
  void aPodThatOutranksABoundOneIsNotNominated() {
    stage.fleet.book(pod("bound").gpus(0).priority(99).on("n").build());

    assertThat(nominate(pods(3))).isEmpty();
  }

  @Test
  void stopsExpectingAPodThatFoundNoNode() {
    PodBuilder pod = pod("p").gpus(4);
    nominate(pod);
    stage.put(pod.status(status(2, "n", NO_NODE)));
    withdrawals();

    assertThat(stage.placement.podsInFlight()).as("first and second").isEqualTo(2);
  }

  /** Returns a pod that was nominated by a replica, which may have died since. */
  private static PodBuilder nominated(String name, PodStatus.Scheduled scheduled) {
    return pod(name).annotation(Nomination.ANNOTATION, "n").status(status(2, "n", scheduled));
  }

  @Test
  void withdrawsTheNominationOfAPodWithoutANodeUntilItIsGone() {
    stage.put(nominated("p", NO_NODE));
    assertThat(withdrawals()).containsOnly(entry("p", ""));
    assertThat(withdrawals()).isEmpty();

    stage.now = stage.now.plusSeconds(1);
    assertThat(withdrawals()).containsOnlyKeys("p");

    stage.put(pod("p").status(status(2, "", NO_NODE)));
    stage.now = stage.now.plusSeconds(1);
    assertThat(withdrawals()).isEmpty();
  }

  @Test
  void withdrawsFromAPodThatIsNeverTriedButNotFromOneThatHasPreempted() {
    stage.put(nominated("untried", null), pod("preemptor").status(status(2, "n", NO_NODE)));
    assertThat(withdrawals()).isEmpty();

    stage.now = stage.now.plusSeconds(15);
    assertThat(withdrawals()).containsOnlyKeys("untried");
  }

  @Test
  void withdrawsWhenAPodOfALowerPriorityIsBound() {
    stage.put(nominated("p", null));
    stage.fleet.book(pod("low").gpus(0).priority(-1).on("n").build());

    assertThat(withdrawals()).containsOnlyKeys("p");
  }
}
