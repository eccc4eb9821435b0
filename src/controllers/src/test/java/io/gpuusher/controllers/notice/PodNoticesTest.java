package io.gpuusher.controllers.notice;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.controllers.MockCluster;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the sweeps by hand, over the real watch and a mock API server. */
class PodNoticesTest {
  private static final String UNSCHEDULABLE =
      """
      metadata: {namespace: team, name: %s, annotations: {gpu-usher.io/min-gpu-memory: %s}}
      spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
      status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}
      """;

  @AutoClose private final MockCluster cluster = new MockCluster();
  private final MockApiServer server = cluster.server;
  private final PodNotices notices = new PodNotices(server.client, cluster.watch, cluster::now);

  @BeforeEach
  void start() {
    // A listener that is added later misses "synced", which would start the thread.
    cluster.start();
    cluster.watch.addListener(notices);
  }

  @Test
  void postsOnceForACauseAndAgainForAnother() {
    putAndSweep("a", "100Gi");
    putAndSweep("a", "100Gi");

    assertThat(cluster.events())
        .singleElement()
        .asString()
        .startsWith("a: GpuPodNotMutated")
        .contains("100");
    assertThat(server.requests("POST", "/events")).hasSize(1);

    putAndSweep("a", "200Gi");

    assertThat(cluster.events()).hasSize(2).last().asString().contains("200");
  }

  @Test
  void bringsAnExpiredEventBack() {
    putAndSweep("a", "100Gi");
    server.delete("events", server.list("events").get(0));

    cluster.advance(Duration.ofMinutes(11));
    notices.sweep();

    assertThat(cluster.events()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"429, 1", "403, 0"})
  void triesAgainOnlyIfThatCanHelp(int status, int events) {
    server.intercept(it -> it.method().equals("POST") ? Reply.error(status) : null);
    putAndSweep("a", "100Gi");

    server.intercept(request -> null);
    notices.sweep();

    assertThat(cluster.events()).hasSize(events);
  }

  @Test
  void spreadsABurstOverSeveralSweeps() {
    IntStream.range(0, 29)
        .forEach(it -> server.put("pods", UNSCHEDULABLE.formatted("p" + it, "100Gi")));

    putAndSweep("last", "100Gi");
    assertThat(cluster.events()).hasSize(25);

    notices.sweep();
    assertThat(cluster.events()).hasSize(30);
  }

  private void putAndSweep(String name, String memory) {
    server.put("pods", UNSCHEDULABLE.formatted(name, memory));
    cluster.syncPods();
    notices.sweep();
  }
}
