package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Creates GPU pods continuously. Closing it fails the test if any pod was refused or not mutated.
 */
final class NewPods implements AutoCloseable {
  private final Release release;
  private final String path;
  private final Duration pause;
  private final AtomicInteger sent = new AtomicInteger();
  private final List<String> failures = new CopyOnWriteArrayList<>();
  private final List<CompletableFuture<Void>> callers = new ArrayList<>();
  private volatile boolean running = true;

  private NewPods(Release release, String path, Duration pause) {
    this.release = release;
    this.path = path;
    this.pause = pause;
    await().atMost(Chart.LIMIT).until(() -> create().isEmpty());
    for (int caller = 0; caller < 2; caller++) {
      callers.add(CompletableFuture.runAsync(this::keepCreating, task -> new Thread(task).start()));
    }
  }

  static NewPods dryRuns(Release release) {
    return new NewPods(release, Api.PODS + "?dryRun=All", Duration.ofMillis(5));
  }

  static NewPods in(String namespace, Release release) {
    return new NewPods(release, Api.pods(namespace), Duration.ofMillis(200));
  }

  /** Replaces the replicas one by one, as a Deployment does. */
  List<Replica> whileReplacing(List<Replica> old) {
    List<Replica> fresh = new ArrayList<>();
    for (Replica replica : old) {
      fresh.add(new Replica(release).launch().awaitReady());
      replica.terminate();
      awaitMore();
    }
    return fresh;
  }

  /**
   * Waits until more pods have been created, for long enough that the API server picks up a changed
   * webhook.
   */
  void awaitMore() {
    int enough = sent.get() + 10;
    await().pollDelay(Duration.ofMillis(500)).atMost(Chart.LIMIT).until(() -> sent.get() > enough);
    assertThat(failures).as("of %d pods", sent.get()).isEmpty();
  }

  private void keepCreating() {
    while (running) {
      String failure = create();
      if (!failure.isEmpty()) {
        failures.add(failure);
      }
      LockSupport.parkNanos(pause.toNanos());
    }
  }

  /** Returns what went wrong, if anything. */
  private String create() {
    Api.Answer answer =
        release.api.send("POST", path, PodJson.of("new-" + sent.incrementAndGet(), 1).json());
    return answer.body().at("/metadata/annotations").has("status.gpu-usher.io/needs")
        ? ""
        : "not mutated: " + answer.message();
  }

  @Override
  public void close() {
    running = false;
    callers.forEach(CompletableFuture::join);
    assertThat(failures).as("of %d pods", sent.get()).isEmpty();
  }
}
