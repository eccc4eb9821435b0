package io.gpuusher.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cloudevents.CloudEvent;
import io.cloudevents.kafka.CloudEventDeserializer;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Real replicas, a real broker and a real API server, each killed in turn. */
class FaultsIT {
  private static final long SEED = Long.getLong("usher.seed", 1);
  private static final List<String> NODES = List.of("t4", "a100", "h100");
  private static final List<String> ORDER = List.of("observed", "placed", "released");

  private static Sandbox sandbox;
  private static ControlPlane plane;
  private static Kafka kafka;
  private static Api api;

  private final List<Usher> replicas = new ArrayList<>();
  private Records topic;
  private String pods;

  @BeforeAll
  static void start() {
    sandbox = new Sandbox();
    CompletableFuture<Kafka> starting = CompletableFuture.supplyAsync(sandbox::startKafka);
    plane = sandbox.startControlPlane();
    api = new Api(sandbox, plane);
    Stream.of(NodeJson.t4("t4", 8), NodeJson.a100("a100", 8), NodeJson.h100("h100", 8))
        .forEach(node -> api.create(Api.NODES, node.json()));
    kafka = starting.join();
  }

  @AfterAll
  static void stop() {
    sandbox.close();
  }

  @AfterEach
  void endReplicas() {
    replicas.forEach(replica -> replica.process().kill());
    api.delete(pods);
  }

  @Test
  void theDistinctEventsOf2000PodsAreWhatAnIndependentWatcherSaw() throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
      admin.createTopics(List.of(new NewTopic("churn", 3, (short) 1))).all().get();
    }
    startReplicas("churn", 2);
    var random = new Random(SEED);
    try (var witness = new Witness(sandbox, plane, "churn");
        var churn = new Churn(api, "churn", NODES, random)) {
      Wait.until("the standby has joined", this::isSettled);
      Runnable work = () -> churn.advance(100 + random.nextInt(100), 3);
      during(work, kafka::stop);
      Usher lost = publisher();
      during(work, () -> killWithDisk(lost));
      during(work, lost::start);
      during(work, kafka::start);
      work.run();
      Wait.until("the backlog is sent", this::isSettled);

      // Nobody can see a pod that comes and goes between a watch's end and the next list.
      Wait.until("the watcher is current", () -> witness.living().equals(nodesByPod()));
      plane.stopApiServer();
      plane.startApiServer();
      churn.advance(100, 1);
      Wait.until(
          "both have listed again",
          () ->
              replicas.stream()
                  .allMatch(
                      replica -> replica.metric("usher_events_recorded_total", "stream.gap") >= 3));
      Wait.until("the gap is told", this::isSettled);

      Usher killed = publisher();
      during(work, () -> killed.process().kill());
      during(work, killed::start);
      while (churn.created() < 2000) {
        churn.advance(Math.min(200, 2000 - churn.created()), 3);
      }
      churn.deleteAll();
      awaitEnd(witness);

      Map<String, List<String>> stories = new HashMap<>();
      Set<String> facts = distinctFacts(stories);
      assertThat(stories).hasSize(2000);
      assertThat(facts.stream().filter(fact -> !witness.facts().contains(fact)))
          .as("invented")
          .isEmpty();

      assertThat(stories.values()).isSubsetOf(ORDER, List.of("observed", "cancelled"));
      assertThat(topic.gaps())
          .contains("WatchExpired")
          .isSubsetOf("WatchExpired", "NodeWatchExpired");
    }
  }

  @Test
  void withKafkaNeverUpAndAKillEverythingArrivesAndTheRestIsReconstructed() {
    kafka.stop();
    Usher usher = startReplicas("outage", 1).get(0);
    String brief = create(PodJson.of("brief", 1).spec("nodeName: t4"));
    api.delete(pods + "/brief");
    String waiting = create(PodJson.of("waiting", 1));
    String replaced = create(PodJson.of("web-0", 2).spec("nodeName: a100"));
    Wait.until(
        "they are stored",
        () ->
            usher.metric("usher_events_recorded_total", "pod.placed") == 2
                && usher.metric("usher_events_publisher") == 1);
    assertThat(usher.metric("usher_events_outbox_depth")).isEqualTo(NODES.size() + 6);
    assertThat(usher.metric("usher_events_outbox_oldest_age_seconds")).isPositive();

    usher.process().kill();
    Churn.bind(api, pods, "waiting", "h100");
    api.delete(pods + "/web-0");
    String successor = create(PodJson.of("web-0", 2).spec("nodeName: a100"));
    during(kafka::start, usher::start);
    topic.await(successor, "placed");

    assertThat(story(brief)).containsExactly("observed", "placed", "released");
    assertThat(story(waiting)).containsExactly("observed", "placed*");
    assertThat(story(replaced)).containsExactly("observed", "placed", "released*");
    assertThat(story(successor)).containsExactly("observed*", "placed*");
    assertThat(topic.gaps()).containsExactly("NotRunning");
  }

  @Test
  void aRollingRestartUnderLoadLeavesNoRepeatAndNoGap() {
    startReplicas("rolling", 2);
    try (var witness = new Witness(sandbox, plane, "rolling");
        var churn = new Churn(api, "rolling", NODES, new Random(SEED))) {
      for (int turn = 0; turn < 2; turn++) {
        Wait.until("both are current", this::isSettled);
        Usher leaving = publisher();
        during(() -> churn.advance(60, 3), () -> leaving.process().stop());
        during(() -> churn.advance(30, 3), leaving::start);
      }
      churn.deleteAll();
      awaitEnd(witness);

      assertThat(distinctFacts(new HashMap<>())).isEqualTo(witness.facts());
      assertThat(topic.events().stream().map(event -> event.get("id"))).doesNotHaveDuplicates();
      assertThat(topic.gaps()).isEmpty();
    }
  }

  /** Each test has a namespace, a Lease and a topic of this name. */
  private List<Usher> startReplicas(String name, int count) {
    api.create(Api.NAMESPACES, Api.yaml("metadata: {name: " + name + "}"));
    topic = new Records(kafka, name);
    pods = Api.pods(name);
    String settings =
        "{namespace: %s, events: {topic: %<s, leaseSeconds: 3, kafka: {bootstrap.servers: '%s'}}}"
            .formatted(name, kafka.bootstrapServers());
    Stream.generate(() -> new Usher(sandbox, plane.kubeconfig(), settings))
        .limit(count)
        .forEach(replicas::add);
    replicas.forEach(Usher::launch);
    replicas.forEach(replica -> replica.process().awaitReady(replica::isReady));
    return replicas;
  }

  private void awaitEnd(Witness witness) {
    Wait.until("the watcher has seen all go", () -> witness.living().isEmpty());
    Wait.until("all is sent", this::isSettled);
    await()
        .pollDelay(Duration.ZERO)
        .untilAsserted(
            () -> {
              Set<String> lost = new HashSet<>(witness.facts());
              lost.removeAll(distinctFacts(new HashMap<>()));
              assertThat(lost).as("lost").isEmpty();
            });
  }

  /**
   * Reads the topic with the stock CloudEvents deserializer, and fills {@code stories} with each
   * pod's verbs in the order read.
   */
  private Set<String> distinctFacts(Map<String, List<String>> stories) {
    Set<String> ids = new HashSet<>();
    Set<String> facts = new HashSet<>();
    for (ConsumerRecord<String, CloudEvent> record : topic.read(new CloudEventDeserializer())) {
      CloudEvent event = record.value();
      if (ids.add(event.getId()) && event.getType().startsWith("io.gpuusher.pod.")) {
        String verb = event.getType().split("\\.", -1)[3];
        String node = Json.MAPPER.readTree(event.getData().toBytes()).path("node").asString("");
        facts.add(Witness.fact(record.key(), verb, node));
        stories.computeIfAbsent(record.key(), uid -> new ArrayList<>()).add(verb);
      }
    }
    return facts;
  }

  /** Every replica has seen the pods that exist, one publishes, and nothing waits. */
  private boolean isSettled() {
    long bound =
        api.list(pods).stream()
            .filter(
                pod ->
                    !Stage.nodeOf(pod).isEmpty()
                        && pod.at("/status/phase").asString().equals("Pending"))
            .count();
    return replicas.stream().mapToDouble(replica -> replica.metric("usher_events_publisher")).sum()
            == 1
        && replicas.stream()
            .allMatch(
                replica ->
                    replica.metric("usher_pods", "placed") == bound
                        && replica.metric("usher_events_recorded_total") > 0
                        && replica.metric("usher_events_outbox_depth") == 0);
  }

  private Usher publisher() {
    var found = new AtomicReference<Usher>();
    Wait.until(
        "a replica publishes",
        () -> {
          replicas.stream()
              .filter(replica -> replica.metric("usher_events_publisher") == 1)
              .forEach(found::set);
          return found.get() != null;
        });
    return found.get();
  }

  private Map<String, String> nodesByPod() {
    return api.list(pods).stream().collect(Collectors.toMap(Records::uidOf, Stage::nodeOf));
  }

  private String create(PodJson pod) {
    return Records.uidOf(api.create(pods, pod.json()));
  }

  /** Returns the verbs of a pod's events, with a star on each reconstructed event. */
  private List<String> story(String uid) {
    return topic.of(uid).stream()
        .map(
            event ->
                Records.verb(event) + (event.path("reconstructed").asBoolean(false) ? "*" : ""))
        .toList();
  }

  /** Runs the work, and injects the fault a moment after it has begun. */
  private static void during(Runnable work, Runnable fault) {
    Executor shortly = CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS);
    CompletableFuture<Void> falling = CompletableFuture.runAsync(fault, shortly);
    work.run();
    falling.join();
  }

  private static void killWithDisk(Usher replica) {
    replica.process().kill();
    try (Stream<Path> files = Files.list(replica.dataDir())) {
      for (Path file : files.toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
