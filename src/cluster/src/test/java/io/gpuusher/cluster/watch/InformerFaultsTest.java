package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.informer.Pace;
import io.gpuusher.cluster.informer.ResourceClient;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.cluster.watch.FakeApiServer.Answer;
import io.gpuusher.cluster.watch.FakeApiServer.Call;
import io.gpuusher.cluster.watch.FakeApiServer.Verb;
import io.gpuusher.format.json.Field;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One informer against an API server that lags, throttles or lacks the resource. */
@Execution(ExecutionMode.CONCURRENT)
class InformerFaultsTest {
  private static final String KIND = "things";

  private final Set<String> known = ConcurrentHashMap.newKeySet();
  private final List<Instant> confirmed = new CopyOnWriteArrayList<>();
  private final AtomicInteger relists = new AtomicInteger();
  private FakeApiServer server;
  private ResourceInformer informer;

  @BeforeEach
  void create(@TempDir Path folder) {
    server = new FakeApiServer(folder);
    server.objects.put(KIND, List.of(object("a"), object("b")));
    var sink =
        new ResourceInformer.Sink() {
          @Override
          public void put(Field object) {
            known.add(ResourceInformer.keyOf(object));
          }

          @Override
          public void remove(String key, String uid, Field last) {
            known.remove(key);
          }

          @Override
          public void relisting(Instant lastCurrent) {
            relists.incrementAndGet();
          }

          @Override
          public void current(Instant asOf) {
            confirmed.add(asOf);
          }
        };
    informer =
        new ResourceInformer(
            new ResourceClient(server.client, "apis/x/v1/" + KIND, ResourceClient.METADATA),
            () -> Pace.every(1),
            true,
            sink,
            () -> {},
            Clock.systemUTC());
  }

  @AfterEach
  void close() {
    informer.close();
    server.close();
  }

  @Test
  void compressedPagesAreReadToTheirEndSoThatTheConnectionIsKept() {
    server.compresses = true;
    informer.start();
    await().until(() -> server.calls(KIND, Verb.WATCH).size() >= 2);

    assertThat(known).containsExactlyInAnyOrder("a", "b");
    assertThat(server.compressedCalls)
        .startsWith(Verb.LIST, Verb.NEXT_PAGE)
        .doesNotContain(Verb.WATCH);
    assertThat(server.calls(KIND, Verb.NEXT_PAGE).get(0).port())
        .isEqualTo(server.calls(KIND, Verb.LIST).get(0).port());
  }

  @Test
  void watchesThatEndOnTimeConfirmNothingOnAServerWithoutEtcd() {
    informer.start();
    await().until(() -> confirmed.size() >= 2);

    server.answers = call -> call.verb() == Verb.WATCH ? Answer.USUAL : Answer.of(504);
    Instant lost = Instant.now();
    int reads = server.calls(KIND, Verb.CONSISTENT_READ).size();
    await().until(() -> server.calls(KIND, Verb.CONSISTENT_READ).size() >= reads + 3);

    assertThat(confirmed).allMatch(lost::isAfter);
    assertThat(informer.isCurrent()).isFalse();

    server.answers = call -> Answer.USUAL;
    await().until(() -> confirmed.stream().anyMatch(lost::isBefore));
    assertThat(informer.isCurrent()).isTrue();
    assertThat(relists).hasValue(0);
  }

  @Test
  void aReadThatOutlastsTheCachesWaitConfirmsNothingAndLeavesTheServer() {
    server.answers =
        call ->
            call.verb() == Verb.CONSISTENT_READ && server.calls(KIND, call.verb()).size() == 1
                ? new Answer(200, 0, Duration.ofSeconds(3))
                : Answer.USUAL;
    informer.start();

    await().until(() -> server.calls(KIND, Verb.WATCH).size() >= 3);

    List<Call> reads = server.calls(KIND, Verb.CONSISTENT_READ);
    List<Call> watches = server.calls(KIND, Verb.WATCH);
    assertThat(Duration.between(confirmed.get(0), confirmed.get(1)))
        .isGreaterThan(Duration.ofSeconds(3));
    assertThat(watches.get(0).port()).isNotEqualTo(reads.get(0).port());
    assertThat(watches.get(1).port()).isEqualTo(reads.get(1).port());
  }

  @Test
  void aWatchThatEndsWhileOlderChangesStillArriveConfirmsNothing() {
    String event =
        """
        {"type": "MODIFIED", "object": {"metadata": {"name": "a", "uid": "a", "resourceVersion": "%d"}}}
        """;
    server.watchEvent = event.formatted(9);
    informer.start();

    await().atMost(Duration.ofSeconds(30)).until(() -> server.calls(KIND, Verb.WATCH).size() >= 2);
    assertThat(confirmed).as("only the list").hasSize(1);

    server.watchEvent = event.formatted(11);
    await().atMost(Duration.ofSeconds(30)).until(() -> confirmed.size() > 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"NEXT_PAGE", "CONSISTENT_READ", "WATCH"})
  void waitsAsLongAsA429AsksAndRepeatsOnlyThatRequest(Verb verb) {
    server.answers =
        call ->
            call.verb() == verb && server.calls(KIND, verb).size() <= 2
                ? new Answer(429, server.calls(KIND, verb).size(), Duration.ZERO)
                : Answer.USUAL;
    informer.start();

    await().until(() -> server.calls(KIND, verb).size() >= 3 && known.size() == 2);

    List<Call> tries = server.calls(KIND, verb);
    assertThat(Duration.ofNanos(tries.get(2).nanoTime() - tries.get(1).nanoTime()))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    assertThat(server.calls(KIND, Verb.LIST)).hasSize(1);
    assertThat(server.calls(KIND, Verb.HISTORY_CHECK)).isEmpty();
    assertThat(relists).hasValue(0);
  }

  @ParameterizedTest
  @CsvSource({"429, 1, 0", "500, 2, 0", "500, 3, 1", "410, 1, 1"})
  void givesUpItsVersionOnlyWhenTheHistoryCannotBeChecked(int status, int times, int gaps) {
    server.answers =
        call -> {
          int count = server.calls(KIND, call.verb()).size();
          if (call.verb() == Verb.WATCH && count == 1) {
            return Answer.of(503);
          }
          return call.verb() == Verb.HISTORY_CHECK && count <= times
              ? Answer.of(status)
              : Answer.USUAL;
        };
    informer.start();

    await()
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> server.calls(KIND, Verb.HISTORY_CHECK).size() >= times && informer.isCurrent());

    assertThat(relists).hasValue(gaps);
  }

  @ParameterizedTest
  @CsvSource({
    "the API is absent, 0, 404, true, 0",
    "we have no right to it, 0, 403, true, 0",
    "the API is removed, 2, 404, true, 0",
    "the right is taken away, 2, 403, false, 2"
  })
  void anOptionalResourceCountsAsEmptyUnlessARightWasLost(
      String name, int served, int status, boolean current, int objects) {
    server.answers = call -> server.calls.size() <= served ? Answer.USUAL : Answer.of(status);

    informer.start();

    await()
        .until(
            () ->
                server.calls.size() > served
                    && informer.hasListed()
                    && informer.isCurrent() == current
                    && informer.failure().isEmpty() == current
                    && known.size() == objects);
  }

  private static String object(String name) {
    return "{\"metadata\": {\"name\": \"%s\", \"uid\": \"%<s\"}}".formatted(name);
  }
}
