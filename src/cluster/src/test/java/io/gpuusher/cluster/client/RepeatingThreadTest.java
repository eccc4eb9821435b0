package io.gpuusher.cluster.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RepeatingThreadTest {
  private final AtomicInteger steps = new AtomicInteger();

  @Test
  void outlivesFailuresAndKnowsWhenTheyEnd() {
    var broken = new AtomicBoolean(true);
    try (var thread =
        RepeatingThread.every(
            Duration.ofMillis(1),
            "test",
            "work",
            () -> {
              steps.incrementAndGet();
              if (broken.get()) {
                throw new IOException("down");
              }
            })) {
      thread.start();
      await().until(() -> steps.get() > 2);
      assertThat(thread.isFailing()).isTrue();

      broken.set(false);

      await().until(() -> !thread.isFailing());
    }
  }

  @Test
  void aStopEndsTheRetryDelayAndRunsTheLastStep() throws InterruptedException {
    var thread =
        new RepeatingThread(
            "test",
            "work",
            Duration.ofHours(1),
            () -> {
              throw new IOException("down");
            },
            steps::incrementAndGet);
    thread.start();
    await().until(thread::isFailing);

    thread.stop(Duration.ofSeconds(30));

    assertThat(thread.isAlive()).isFalse();
    assertThat(steps).hasValue(1);
  }
}
