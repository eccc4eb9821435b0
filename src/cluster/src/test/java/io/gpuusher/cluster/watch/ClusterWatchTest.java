package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.watch.FakeApiServer.Answer;
import io.gpuusher.cluster.watch.FakeApiServer.Verb;
import io.gpuusher.core.fleet.Fleet;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class ClusterWatchTest {
  private FakeApiServer server;
  private ClusterWatch watch;

  @BeforeEach
  void create(@TempDir Path folder) {
    server = new FakeApiServer(folder);
    watch =
        new ClusterWatch(
            server.client, Decoders.defaults(), "usher", "scheduler", Clock.systemUTC());
  }

  @AfterEach
  void close() {
    watch.close();
    server.close();
  }

  @Test
  void noOptionalApiKeepsTheFirstSnapshotBack() throws Exception {
    Map<String, Answer> faults =
        Map.of(
            "nodepools", Answer.of(500),
            "deviceclasses", Answer.of(503),
            "resourceslices", new Answer(429, 1, Duration.ZERO),
            "resourceclaims", new Answer(200, 0, Duration.ofMinutes(1)),
            "resourceclaimtemplates", Answer.of(401));
    server.answers = call -> faults.getOrDefault(call.kind(), Answer.USUAL);

    watch.start().get(30, TimeUnit.SECONDS);

    assertThat(watch.isConnected()).isTrue();
    assertThat(watch.failure()).isPresent();
    assertThat(watch.informers().filter(it -> !it.isCurrent()).map(it -> it.name()))
        .containsExactlyInAnyOrderElementsOf(faults.keySet());
  }

  @Test
  void leasesExpireWhileAnotherKindFails() throws Exception {
    server.objects.put(
        "leases",
        List.of(
            """
            {"metadata": {"name": "scheduler"},
             "spec": {"holderIdentity": "a", "renewTime": "%s", "leaseDurationSeconds": 4}}"""
                .formatted(Instant.now())));
    server.answers =
        call ->
            call.kind().equals("nodepools") && call.verb() != Verb.LIST
                ? new Answer(500, 0, Duration.ofSeconds(1))
                : Answer.USUAL;

    watch.start().get(30, TimeUnit.SECONDS);

    await().until(() -> !watch.current().orElseThrow().cluster().schedulerAlive());
    assertThat(watch.informers().filter(it -> !it.isCurrent()).map(it -> it.name()))
        .containsExactly("nodepools");
  }

  @Test
  void anOptionalListThatTakesLongButAdvancesIsWaitedFor() throws Exception {
    String pool = "{\"metadata\": {\"name\": \"pool-%d\"}}";
    server.objects.put(
        "nodepools", IntStream.range(0, 7).mapToObj(it -> pool.formatted(it)).toList());
    server.answers =
        call ->
            call.verb() == Verb.NEXT_PAGE
                ? new Answer(200, 0, Duration.ofSeconds(1))
                : Answer.USUAL;

    Fleet first = watch.start().get(30, TimeUnit.SECONDS);

    assertThat(first.cluster().pools()).hasSize(7);
  }

  @Test
  void podsAreConfirmedEverySecondOnlyForBills() {
    assertThat(watch.podWatchLength()).isEqualTo(Duration.ofSeconds(10));
    watch.paceForBilling();

    var unused = watch.start();

    await().until(() -> server.calls("pods", Verb.WATCH).size() >= 3);
    assertThat(server.calls("nodes", Verb.WATCH)).hasSizeLessThan(2);
  }
}
