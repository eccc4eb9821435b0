package io.gpuusher.e2e.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.differential.Batch;
import io.gpuusher.e2e.differential.Differential;
import io.gpuusher.e2e.differential.Outcome;
import io.gpuusher.e2e.differential.PodPlan;
import io.gpuusher.e2e.differential.PodPlan.Constraint;
import io.gpuusher.e2e.differential.PodPlan.Volume;
import io.gpuusher.e2e.differential.Pool;
import io.gpuusher.e2e.differential.Pools;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Usher beside the stock scheduler, on workloads that are known to be hard and on a few generated
 * ones. {@code ./usher bench differential} runs many more.
 */
@Tag("timed")
class DifferentialIT {
  private static Differential differential;

  @BeforeAll
  static void start() {
    differential = new Differential();
  }

  @AfterAll
  static void stop() {
    differential.close();
  }

  @Test
  void podsThatOtherSchedulersNeverPlaceHoldNoRoom() {
    List<PodPlan> besideCpuPods = times(10, at -> PodPlan.gpu(1, 4).at(500));
    besideCpuPods.addAll(times(6, at -> PodPlan.cpu(100).at(500L * at)));
    besideCpuPods.addAll(times(6, at -> PodPlan.cpu(16_000).volume(Volume.MISSING)));
    List<PodPlan> besideVolcano = times(4, at -> PodPlan.gpu(8, 4).at(500));
    besideVolcano.addAll(times(5, at -> PodPlan.stuck(8).at(1_500L * at)));
    List<PodPlan> urgent =
        List.of(PodPlan.running("n0", 8), PodPlan.stuck(8), PodPlan.gpu(1, 4).urgent().at(500));

    Outcome outcome =
        run(
            0,
            new Pool("cpu", nodes(4, 8, false, false), besideCpuPods),
            new Pool("volcano", nodes(4, 8, true, false), besideVolcano),
            new Pool("urgent", nodes(3, 8, false, false), urgent));

    assertThat(outcome.usher().bound()).isEqualTo(15);
    assertThat(outcome.usher().evicted()).isZero();
  }

  @Test
  void aNominationTakesNoPodsOnlyNode() {
    List<PodPlan> volumes = times(6, at -> PodPlan.running("n" + at, 3));
    volumes.addAll(times(6, at -> PodPlan.gpu(1, 1).volume(Volume.LOCAL).node("n" + (5 - at))));

    Outcome outcome = run(1_500, new Pool("volumes", nodes(6, 4, true, false), volumes));

    assertThat(outcome.usher().bound()).isEqualTo(6);
  }

  /** The running pod repels the third one, which therefore fits nowhere. */
  @Test
  void aPodThatMayNotPreemptKeepsNoRoomFromTheNext() {
    List<PodPlan> pods = times(2, at -> PodPlan.gpu(4, 1));
    pods.add(PodPlan.running("n0", 7).constraint(Constraint.REPELLING));
    pods.add(PodPlan.gpu(1, 1).neverPreempts());
    pods.add(PodPlan.gpu(1, 1).constraint(Constraint.NODE_AFFINITY).node("n0"));

    assertThat(run(1_500, new Pool("patient", nodes(2, 8, true, false), pods)).usher().bound())
        .isEqualTo(3);
  }

  /** Packing would nominate the third pod for the node from which the running pod repels it. */
  @Test
  void aRunningPodsAntiAffinityCostsNoPodItsTurn() {
    List<PodPlan> pods = times(2, at -> PodPlan.gpu(2, 1));
    pods.add(PodPlan.running("n0", 7).constraint(Constraint.REPELLING));
    pods.add(PodPlan.gpu(1, 1));
    pods.add(PodPlan.gpu(4, 1));

    assertThat(run(1_500, new Pool("repelled", nodes(2, 8, true, false), pods)).usher().bound())
        .isEqualTo(3);
  }

  /**
   * Usher assumes that the annotated pod is last in the queue, but the scheduler keeps it in its
   * place.
   */
  @Test
  void aWrongGuessAtTheOrderOfTheQueueEvictsNothing() {
    List<PodPlan> pods = new ArrayList<>(List.of(PodPlan.running("n0", 7)));
    pods.addAll(
        times(2, at -> PodPlan.gpu(2, 1).urgent().constraint(Constraint.NODE_AFFINITY).node("n1")));
    pods.add(PodPlan.gpu(1, 1).urgent().volume(Volume.LOCAL).node("n0").annotatedLater());
    pods.addAll(times(3, at -> PodPlan.gpu(1, 1).urgent()));

    Outcome outcome = run(2_000, new Pool("order", nodes(3, 8, true, false), pods));

    assertThat(outcome.usher().evicted()).isZero();
  }

  @Test
  void aFailedBindingEndsItsReservationAndNothingIsEvictedMeanwhile() {
    List<PodPlan> pods =
        List.of(
            PodPlan.running("n1", 4),
            PodPlan.gpu(2, 1).linked(2_000).volume(Volume.FAILING).node("n0"),
            PodPlan.gpu(1, 1).urgent().at(1_000));

    Outcome outcome = run(0, new Pool("binding", nodes(2, 4, true, true), pods));

    assertThat(outcome.usher().bound()).isOne();
    assertThat(outcome.usher().evicted()).isZero();
  }

  @Test
  void aBurstBesideCpuPodsBindsAtHalfTheStockRateOrMore() {
    List<PodPlan> pods = times(100, at -> PodPlan.gpu(1, 4).at(1_200));
    pods.addAll(times(45, at -> PodPlan.cpu(4_000).at(at * 1000L / 15)));

    Outcome outcome = differential.race(new Pool("stream", nodes(30, 8, false, false), pods));

    assertThat(outcome.violations()).isEmpty();
    assertThat(outcome.usher().bound()).isEqualTo(100);
  }

  @Test
  void generatedWorkloadsHoldTheRulesWhenUsherIsKilledAmidItsNominations() {
    List<Pool> pools = LongStream.rangeClosed(1, 6).mapToObj(Pools::mixed).toList();

    assertThat(differential.run(new Batch(pools, true, 1_500, OptionalLong.of(2_000))).violations())
        .isEmpty();
  }

  private static Outcome run(long backlogMillis, Pool... pools) {
    Outcome outcome =
        differential.run(new Batch(List.of(pools), true, backlogMillis, OptionalLong.empty()));
    assertThat(outcome.violations()).isEmpty();
    return outcome;
  }

  private static List<Pool.Node> nodes(int count, int gpus, boolean tainted, boolean pairs) {
    return times(count, at -> new Pool.Node("n" + at, gpus, 64, tainted, pairs));
  }

  private static <T> List<T> times(int count, IntFunction<T> one) {
    return new ArrayList<>(IntStream.range(0, count).mapToObj(one).toList());
  }
}
