package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class OtherSchedulersTest {
  private static final Duration LONGEST_WAIT = Duration.ofMillis(1500);

  private final Scheduling stage = new Scheduling(node("n").gpus(4).allocatable(96_000, 1L << 40));

  private static PodBuilder ours(long cores) {
    return pod("ours").scheduler("usher").requests(cores * 1000, 0);
  }

  private static PodBuilder theirs(long cores) {
    return pod("theirs").gpus(0).requests(cores * 1000, 0);
  }

  /** The pod is already queued, so it does not wait for the end of its own burst. */
  @BeforeEach
  void queueOurPod() {
    see(ours(24));
  }

  private Scheduling see(PodBuilder pod) {
    stage.fleet.book(pod.build());
    stage.placement.catchUp(stage.fleet.snapshot());
    return stage;
  }

  private void seeCreatedAndBoundElsewhere(PodBuilder pod) {
    see(pod);
    see(pod.on("elsewhere"));
  }

  static Stream<Arguments> rivals() {
    NodeConstraints elsewhere =
        NodeConstraints.NONE.with(
            List.of(
                new SelectorTerm(
                    List.of(),
                    List.of(new Requirement(Requirement.NODE_NAME, "In", List.of("m"))))),
            List.of());
    return Stream.of(
        argumentSet("both fit", theirs(72), Duration.ZERO),
        argumentSet("one core too many", theirs(73), LONGEST_WAIT),
        argumentSet("it cannot fit there", theirs(97), Duration.ZERO),
        argumentSet("it wants the same GPUs", theirs(0).gpus(4), LONGEST_WAIT),
        argumentSet("our scheduler counts its own", theirs(73).scheduler("usher"), Duration.ZERO),
        argumentSet("it is gated", theirs(73).gated(), Duration.ZERO),
        argumentSet(
            "it is tied to another node", theirs(73).constraints(elsewhere), Duration.ZERO));
  }

  @ParameterizedTest
  @MethodSource("rivals")
  void waitsForARivalThatMayFillTheOnlyNodeAndThenGoesThere(PodBuilder rival, Duration wait) {
    see(rival);

    assertThat(waitOf(ours(24))).isEqualTo(wait);
  }

  @Test
  void aTaintKeepsTheOthersAway() {
    stage.put(node("n").allocatable(96_000, 1).taint("nvidia.com/gpu", "", "NoSchedule"));
    see(theirs(73));

    assertThat(waitOf(ours(24))).isZero();
  }

  @Test
  void takesASafeNodeAtOnce() {
    stage.put(node("roomy").gpus(4).allocatable(192_000, 1L << 40));

    assertThat(see(theirs(73)).filterPatiently(ours(24)))
        .isEqualTo(Map.of("n", "NodeReserved", "roomy", "passes"));
    assertThat(stage.now).isEqualTo(Scheduling.START);
  }

  @Test
  void waitsRatherThanGiveUpBetterLinks() {
    stage.put(Scheduling.board("n", Topology.nvSwitch(4, 12)).allocatable(96_000, 1L << 40));
    stage.put(Scheduling.board("roomy", Boards.sockets(4)).allocatable(192_000, 1L << 40));
    see(theirs(73));

    assertThat(waitOf(ours(24).gpus(2))).isEqualTo(LONGEST_WAIT);
  }

  @Test
  void manySmallRivalsAreSharedAmongTheNodes() {
    IntStream.range(0, 29)
        .forEach(at -> stage.put(node("m" + at).gpus(4).allocatable(96_000, 1L << 40)));
    IntStream.range(0, 40)
        .forEach(at -> see(theirs(0).uid("theirs-" + at).requests(4_000 + at, 0)));

    assertThat(waitOf(ours(24))).isZero();
  }

  @Test
  void aPodThatStaysUnboundCountsAgainOnlyWhereItDidNotFitBefore() {
    see(pod("small").gpus(0).requests(1_000, 0).on("n"));
    see(theirs(73));
    stage.now = stage.now.plusSeconds(3);
    assertThat(waitOf(ours(24))).isZero();

    stage.fleet.removePod("uid-small");
    assertThat(waitOf(ours(24))).isZero();

    see(pod("large").gpus(0).requests(50_000, 0).on("n"));
    stage.fleet.removePod("uid-large");
    assertThat(waitOf(ours(24))).isEqualTo(LONGEST_WAIT);
  }

  @Test
  void refusesANodeThatARivalFillsDuringTheWaitButLetsThePodEvict() {
    see(theirs(73));

    assertThat(stage.filterPatiently(ours(24), () -> see(theirs(73).on("n"))))
        .isEqualTo(Map.of("n", "NodeReserved"));
    assertThat(stage.preempt(ours(24), "n", "theirs")).containsKey("n");
  }

  @Test
  void trustsTheSchedulerWhenNoRivalExplainsWhyTheNodeSeemsFull() {
    stage.put(pod("deleted").gpus(4).on("n"));
    see(theirs(1));
    see(theirs(1).on("n"));

    assertThat(waitOf(ours(24))).isZero();
  }

  /** The GPU node has room for 3 of the stream's pods, and the other node for 100. */
  @ParameterizedTest(name = "a pod every {0} ms")
  @CsvSource({"500, PT0S", "25, PT0.6S"})
  void anEndlessStreamIsWaitedForAtItsStartAndThenOnlyIfItIsFast(int gapMillis, Duration later) {
    stage.put(node("cpu").gpus(0).allocatable(3_000_000, 1L << 40));
    List<Duration> waits = new ArrayList<>();
    int last = 6_000 / gapMillis;
    for (int at = 0; at <= last; at++) {
      seeCreatedAndBoundElsewhere(theirs(30).uid("theirs-" + at));
      if (at == 0 || at == last) {
        waits.add(waitOf(ours(90)));
      } else {
        stage.now = stage.now.plusMillis(gapMillis);
      }
    }

    assertThat(waits).containsExactly(Duration.ofSeconds(1), later);
  }

  /**
   * Another scheduler binds a CPU pod every 500 ms. The GPU node is the only node that Usher knows,
   * so filter expects those pods to land there and waits, although they all go elsewhere.
   */
  @Test
  void aSlowStreamThatNeverEndsHoldsAPodOnTheOnlyNodeForAtMostFourSeconds() {
    Runnable stream =
        () -> {
          long millis = Duration.between(Scheduling.START, stage.now).toMillis();
          // A filter that never answers must fail this test rather than hang it.
          assertThat(millis).as("the milliseconds since the stream began").isLessThan(60_000);
          if (millis % 500 == 0) {
            seeCreatedAndBoundElsewhere(theirs(30).uid("theirs-" + millis));
          }
        };
    // The stream first runs for six seconds, so that it no longer counts as a burst.
    for (int at = 0; at < 12; at++) {
      stage.now = stage.now.plusMillis(500);
      stream.run();
    }
    Instant called = stage.now;

    assertThat(stage.filterPatiently(ours(90), stream)).containsEntry("n", "passes");
    assertThat(Duration.between(called, stage.now))
        .isPositive()
        .isLessThanOrEqualTo(Duration.ofSeconds(4));
  }

  @Test
  void aQueueIsDelayedByFourSecondsInAllAndLaterPodsAreGuardedAgain() {
    stage.fleet.removePod("uid-ours");
    List<PodBuilder> queue =
        IntStream.range(0, 20).mapToObj(at -> ours(24).uid("ours-" + at)).toList();
    queue.forEach(stage::put);

    Duration total = Duration.ZERO;
    for (PodBuilder pod : queue) {
      see(theirs(73).uid("before-" + pod.build().uid()));
      total = total.plus(waitOf(pod));
      stage.fleet.removePod(pod.build().uid());
      stage.now = stage.now.plusSeconds(1);
    }

    assertThat(total).isEqualTo(Duration.ofSeconds(4));
    see(theirs(73));
    assertThat(waitOf(ours(24))).isEqualTo(LONGEST_WAIT);
  }

  /** Returns how long filter delays its answer, and asserts that the node then passes. */
  private Duration waitOf(PodBuilder pod) {
    Instant called = stage.now;
    assertThat(stage.filterPatiently(pod)).containsEntry("n", "passes");
    return Duration.between(called, stage.now);
  }
}
