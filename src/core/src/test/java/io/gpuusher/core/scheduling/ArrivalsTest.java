package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests how long filter waits for the rest of a burst, which may be another scheduler's. */
class ArrivalsTest {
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
    stage.put(pod("queued"));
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
  void nobodyWaitsWhileThereIsAmpleRoom() {
    IntStream.range(0, 7).forEach(at -> stage.put(node("m" + at).gpus(8)));
    assertThat(waitOf("ours", 0)).isZero();

    stage.put(pod("running").on("n"));
    assertThat(waitOf("next", 0)).isEqualTo(Duration.ofMillis(100));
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
        pod(name),
        () -> {
          if (created < last) {
            createAnother();
          }
        });
    return Duration.between(called, stage.now);
  }

  private void createAnother() {
    stage.put(pod("other-" + created++));
  }

  private void tick() {
    stage.now = stage.now.plusMillis(100);
    stage.placement.catchUp(stage.fleet.snapshot());
  }
}
