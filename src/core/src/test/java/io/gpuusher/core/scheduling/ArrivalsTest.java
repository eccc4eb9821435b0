package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures.PodBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests how long filter waits for the rest of a burst, which may be another scheduler's. */
class ArrivalsTest {
  /** A node of the fixtures has the CPU for 32 pods of this size. */
  private static final long CPU_MILLI = 2_000;

  private final Scheduling stage = new Scheduling(node("n").gpus(8));
  private int created;

  @BeforeEach
  void startInAQuietCluster() {
    tick();
  }

  @Test
  void eachOfManyCloseBurstsIsWaitedFor() {
    for (int burst = 0; burst < 10; burst++) {
      assertThat(waitOf("ours-" + burst, 2)).isEqualTo(Duration.ofMillis(300));
    }
  }

  @Test
  void anEndlessStreamIsWaitedForOnlyAtItsStart() {
    assertThat(waitOf("first", 100)).isEqualTo(Duration.ofMillis(800));
    assertThat(waitOf("second", 100)).isZero();
  }

  @Test
  void aPodDoesNotWaitForABurstThatBeganAfterItsOwn() {
    stage.put(gpuPod("queued"));
    tick();
    tick();
    createAnother();

    assertThat(waitOf("queued", 100)).isZero();
  }

  @Test
  void nobodyWaitsWhereEveryNodeHasATaint() {
    stage.put(node("n").gpus(8).taint("nvidia.com/gpu", "", "NoSchedule"));

    assertThat(waitOf("ours", 100)).isZero();
  }

  @Test
  void nobodyWaitsWhileTheNodesWithoutATaintHaveAmpleCpu() {
    stage.put(node("tainted").gpus(8).taint("nvidia.com/gpu", "", "NoSchedule"));
    stage.put(node("m").gpus(8).allocatable(31 * CPU_MILLI, 1L << 40));
    assertThat(waitOf("with-room-for-63", 0)).isEqualTo(Duration.ofMillis(100));

    stage.put(node("m").gpus(8).allocatable(32 * CPU_MILLI, 1L << 40));
    assertThat(waitOf("with-room-for-64", 0)).isZero();
  }

  @Test
  void aPodThatIsOfferedOneNodeDoesNotWaitIfOthersHaveAmpleCpu() {
    stage.put(node("m").gpus(8));
    PodBuilder nominated = gpuPod("nominated");
    Candidates offered = Candidates.named(stage.put(nominated).fleet.snapshot(), List.of("n"));

    assertThat(stage.placement.filterOrWait(nominated.tracked(), offered, Duration.ZERO))
        .isPresent();
  }

  @Test
  void aStreamOfCpuPodsHidesNoBurst() {
    for (int at = 0; at < 20; at++) {
      stage.fleet.book(pod("cpu-" + at).gpus(0).scheduler("other").requests(100, 0).build());
      tick();
    }

    assertThat(waitOf("ours", 2)).isEqualTo(Duration.ofMillis(300));
  }

  /** Returns how long the pod waits while up to {@code others} pods follow it, 100 ms apart. */
  private Duration waitOf(String name, int others) {
    Instant called = stage.now;
    int last = created + others;
    stage.filterPatiently(
        gpuPod(name),
        () -> {
          if (created < last) {
            createAnother();
          }
        });
    return Duration.between(called, stage.now);
  }

  private static PodBuilder gpuPod(String name) {
    return pod(name).requests(CPU_MILLI, 0);
  }

  private void createAnother() {
    stage.put(pod("other-" + created++));
  }

  private void tick() {
    stage.now = stage.now.plusMillis(100);
    stage.placement.catchUp(stage.fleet.snapshot());
  }
}
