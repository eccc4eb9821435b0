package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSelector;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.Preferences;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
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
import org.junit.jupiter.params.provider.CsvSource;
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
        argumentSet(
            "a preference that Usher does not read", pod("x").constraints(Scheduling.PREFERRING)),
        argumentSet(
            "affinity to pods",
            pod("x").constraints(new NodeConstraints(Map.of(), List.of(), List.of(), false, true))),
        argumentSet(
            "a host port",
            pod("x")
                .constraints(
                    new NodeConstraints(
                        Map.of(),
                        List.of(),
                        List.of(),
                        Preferences.NONE,
                        false,
                        true,
                        List.of(),
                        List.of()))),
        argumentSet("audit mode", pod("x").needs("mode", "audit")),
        argumentSet("no room", pod("x").gpus(4)),
        argumentSet("no node that fits", pod("x").needs("features", "fp8")));
  }

  @ParameterizedTest
  @MethodSource("podsThatNeedASearch")
  void noPodOvertakesOneThatNeedsASearch(PodBuilder pod) {
    assertThat(nominate(pod("before"), pod, pod("after"))).containsOnly(entry("before", "n"));
  }

  private static NodeConstraints constraints(Preferences preferences, String... claims) {
    return new NodeConstraints(
        Map.of(), List.of(), List.of(), preferences, false, false, List.of(claims), List.of());
  }

  private static SelectorTerm inZone(String zone) {
    return new SelectorTerm(List.of(new Requirement("zone", "In", List.of(zone))), List.of());
  }

  private static PodSelector ofApp(String app) {
    return new PodSelector(List.of(new Requirement("app", "In", List.of(app))), List.of(), false);
  }

  private static Preferences spreadOver(String... keys) {
    return new Preferences(
        List.of(),
        Stream.of(keys)
            .map(key -> new Preferences.Spread(key, ofApp("web"), List.of(), true))
            .toList(),
        false);
  }

  /** Replaces the node "n" by this many nodes, which alternate between the zones 0 and 1. */
  private void twoZones(int nodes) {
    stage.fleet.removeNode("n");
    for (int at = 0; at < nodes; at++) {
      stage.put(node("n" + at).a100().gpus(4).label("host", "n" + at).label("zone", "" + at % 2));
    }
  }

  @Test
  void aSpreadCountsBoundPodsWithoutGpusAndThePodsNominatedBefore() {
    twoZones(6);
    stage.fleet.book(pod("router").gpus(0).priority(100).label("app", "web").on("n0").build());
    PodBuilder[] replicas = pods(5);
    Stream.of(replicas)
        .forEach(it -> it.label("app", "web").constraints(constraints(spreadOver("host", "zone"))));

    Map<String, String> nominated = nominate(replicas);

    assertThat(Stream.of(replicas).map(it -> nominated.get(it.build().name())))
        .containsExactly("n1", "n2", "n3", "n4", "n5");
  }

  @Test
  void aSpreadIgnoresOtherNamespacesAndPodsThatHaveGone() {
    twoZones(2);
    PodBuilder router = pod("router").gpus(0).priority(100).label("app", "web").on("n0");
    stage.fleet.book(router.build());
    stage.fleet.removePod(router.build().uid());
    stage.fleet.book(router.namespace("other").build());

    assertThat(nominate(pod("p").constraints(constraints(spreadOver("host")))))
        .containsOnly(entry("p", "n0"));
  }

  @Test
  void aPreferredNodeComesBeforePacking() {
    twoZones(4);
    stage.put(pod("holder").priority(100).on("n0"));
    var prefers =
        new Preferences(List.of(new Preferences.NodeTerm(1, inZone("1"))), List.of(), false);

    assertThat(nominate(pod("p").constraints(constraints(prefers)))).containsOnly(entry("p", "n1"));
  }

  @Test
  void theSchedulerWeighsPreferencesThatDisagree() {
    twoZones(2);
    stage.put(pod("replica").priority(100).label("app", "web").on("n1"));
    var both =
        new Preferences(
            List.of(new Preferences.NodeTerm(1, inZone("1"))), spreadOver("host").spreads(), false);

    assertThat(nominate(pod("p").constraints(constraints(both)))).isEmpty();
  }

  @Test
  void theSchedulerWeighsAPreferenceForANodeThatUsherRanksInALowerTier() {
    stage.put(
        node("shunned").a100().gpus(4).label("zone", "1").taint("a", "b", "PreferNoSchedule"));
    var prefers =
        new Preferences(List.of(new Preferences.NodeTerm(1, inZone("1"))), List.of(), false);

    assertThat(nominate(pod("p").constraints(constraints(prefers)))).isEmpty();
  }

  static Stream<Arguments> volumes() {
    return Stream.of(
        argumentSet("a volume in a large zone", 100, "data", Map.of("p", "n1")),
        argumentSet("few nodes can mount it", 20, "data", Map.of()),
        argumentSet("the claim is not bound", 100, "unbound", Map.of()));
  }

  @ParameterizedTest
  @MethodSource("volumes")
  void aPodWithAVolumeIsNominatedWhereManyNodesCanMountIt(
      int nodes, String claim, Map<String, String> expected) {
    twoZones(nodes);
    stage.fleet.changeVolumes(
        all -> all.withClaim("default/data", "disk").withVolume("disk", List.of(inZone("1"))));

    assertThat(nominate(pod("p").constraints(constraints(Preferences.NONE, claim))))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"default, false", "other, true"})
  void aRequiredAntiAffinityEndsNominationsOnlyInItsNamespace(String namespace, boolean nominated) {
    var repelsAll =
        new NodeConstraints(
            Map.of(),
            List.of(),
            List.of(),
            Preferences.NONE,
            true,
            false,
            List.of(),
            List.of(new PodSelector(List.of(), List.of(), false)));
    stage.fleet.book(
        pod("loner")
            .namespace(namespace)
            .gpus(0)
            .priority(100)
            .constraints(repelsAll)
            .on("n")
            .build());
    PodBuilder first = pod("first").status(status(0, "", null));
    stage.put(pod("second").status(status(1, "", null)), pod("p").status(status(2, "", null)));

    assertThat(schedule(first, "n").containsKey("p")).isEqualTo(nominated);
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
  void aPodThatIsUpdatedWhileItWaitsKeepsItsPlace() {
    putAtVersion(pod("old").gpus(4), "1000");
    putAtVersion(pod("young").gpus(4), "1001");
    putAtVersion(pod("old").gpus(4), "1002");

    assertThat(nominate()).containsOnlyKeys("old");
  }

  @Test
  void aPodKeepsThePlaceThatItGotWhileItWasGated() {
    putAtVersion(pod("old").gpus(4).gated(), "1000");
    putAtVersion(pod("young").gpus(4), "1001");
    putAtVersion(pod("old").gpus(4), "1002");

    assertThat(nominate()).containsOnlyKeys("old");
  }

  @Test
  void nominatesNothingBehindAPodThatHasOvertakenTheCurrentOne() {
    assertThat(nominate(pod("old"), pod("young"), pod("urgent").priority(101))).isEmpty();
  }

  @Test
  void aPodOfAHigherPriorityThatIsBackingOffOvertakesNothing() {
    var failed = new PodStatus.Scheduled(false, "SchedulerError", "", null);
    stage.put(pod("urgent").priority(101).status(status(0, "", failed)));

    assertThat(nominate(pod("old"))).containsOnlyKeys("old");
  }

  private void putAtVersion(PodBuilder builder, String version) {
    TrackedPod tracked = builder.status(status(2, "", null)).tracked();
    Pod pod = tracked.pod();
    Pod changed = pod.withResourceVersion(version);
    stage.fleet.putPod(new TrackedPod(changed, tracked.needs(), tracked.mutated()));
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
