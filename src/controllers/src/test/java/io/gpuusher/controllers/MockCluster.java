package io.gpuusher.controllers;

import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.controllers.failure.LessonStore;
import io.gpuusher.core.fleet.Fleet;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/**
 * A mock API server with a T4 node and an A100 node, the real watch over it, and a clock to set.
 */
public final class MockCluster implements AutoCloseable {
  private static final String NODE =
      """
      metadata:
        name: %s
        labels: {kubernetes.io/arch: amd64, nvidia.com/gpu.product: %s, nvidia.com/cuda.driver-version.full: 550.54.15}
      status: {allocatable: {cpu: 8, memory: 8Gi, nvidia.com/gpu: 4}}
      """;

  public final MockApiServer server = new MockApiServer();
  public final ClusterWatch watch =
      new ClusterWatch(server.client, Decoders.defaults(), "usher", "", Clock.systemUTC());
  public final LessonStore store = new LessonStore(server.client, "usher");
  public final MeterRegistry meters = new SimpleMeterRegistry();

  private volatile Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private int syncs;

  public MockCluster() {
    server.put("nodes", NODE.formatted("t4", "Tesla-T4"));
    server.put("nodes", NODE.formatted("a100", "NVIDIA-A100-SXM4-80GB"));
    List.of("team", "other")
        .forEach(it -> server.put("namespaces", "metadata: {name: " + it + "}"));
  }

  public Instant now() {
    return now;
  }

  public void advance(Duration time) {
    now = now.plus(time);
  }

  public void start() {
    watch.start().orTimeout(30, TimeUnit.SECONDS).join();
  }

  public Fleet fleet() {
    return watch.current().orElseThrow();
  }

  /**
   * Waits until the listeners have heard of all changes to pods so far. A snapshot is published
   * before its listeners are called, so it takes two further changes to be sure.
   */
  public void syncPods() {
    for (int i = 0; i < 2; i++) {
      JsonNode marker =
          server.put(
              "pods",
              "{metadata: {namespace: team, name: sync-%d}, spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Succeeded}}"
                  .formatted(syncs++));
      await()
          .pollInterval(Duration.ofMillis(10))
          .until(() -> fleet().pod(marker.at("/metadata/uid").asString()).isPresent());
    }
  }

  /** Returns each Event as "pod: reason: message". */
  public List<String> events() {
    return server.list("events").stream()
        .map(
            it ->
                String.join(
                    ": ",
                    it.at("/involvedObject/name").asString(),
                    it.path("reason").asString(),
                    it.path("message").asString()))
        .toList();
  }

  @Override
  public void close() {
    watch.close();
    server.close();
  }
}
