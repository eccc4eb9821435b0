package io.gpuusher.e2e.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.AwkwardPods;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.StreamStage;
import io.gpuusher.e2e.stage.StreamStage.Replica;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Tests the event stream under silent faults, which end no process and give a replica no error. */
class OutageIT {
  private static final List<String> RELEASED = List.of("observed", "placed", "released");
  private static final List<String> CANCELLED = List.of("observed", "cancelled");

  private static StreamStage stage;
  private static Api api;

  private List<Replica> replicas;
  private Usher usher;
  private Records topic;
  private String pods;

  @BeforeAll
  static void start() {
    stage = new StreamStage();
    api = stage.api;
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void endReplicas() {
    replicas.forEach(replica -> replica.usher().process().kill());
    replicas.forEach(replica -> replica.toKafka().mend());
    api.delete(pods);
  }

  @Test
  void aPublisherThatAloneCannotReachKafkaHandsOver() {
    start("cut", 2);
    Wait.until(
        "the standby has joined",
        () ->
            replicas.stream()
                .allMatch(replica -> replica.usher().metric("usher_events_outbox_depth") == 0));
    Replica cut = stage.publisher(replicas);

    cut.toKafka().cut();
    String uid = run("job");
    api.delete(pods + "/job");

    assertThat(Records.verbs(topic.await(uid, "released")))
        .containsExactly("observed", "placed", "released");
    assertThat(cut.isPublishing()).isFalse();
    assertThat(topic.gaps()).isEmpty();
  }

  @Test
  void silentConnectionsAreNoticedAndNoUnseenTimeIsBilled() {
    start("silent", 1);
    String deleted = run("deleted");
    String lost = run("lost");
    topic.await(lost, "placed");

    replicas.get(0).toApi().silence();
    api.delete(pods + "/deleted");
    api.patch(pods + "/lost/status", AwkwardPods.Loss.EVICTED.status(null, null));
    String brief = run("brief");
    api.delete(pods + "/brief");
    Instant gone = Instant.now();

    Wait.until("it knows that it is blind", () -> usher.metric("usher_watch_connected") == 0);
    assertThat(Records.verbs(topic.await(brief, "released")))
        .containsExactly("observed", "placed", "released");
    Wait.until("it sees again", () -> usher.metric("usher_watch_connected") == 1);
    assertThat(List.of(deleted, lost))
        .allSatisfy(
            uid ->
                assertThat(Instant.parse(release(uid).get("releasedAt").asString()))
                    .isBefore(gone));
    assertThat(List.of(deleted, lost)).noneMatch(uid -> release(uid).get("estimated").asBoolean());
    assertThat(topic.gaps()).isEmpty();
  }

  @Test
  void anApiServerThatHasLostEtcdIsNoticedAndNoUnseenTimeIsBilled() {
    prepare("lagging", 1);
    try (var server = stage.secondApiServer()) {
      server.serve(replicas);
      stage.start("lagging", replicas);
      String deleted = run("deleted");
      topic.await(deleted, "placed");

      server.loseEtcd();
      Instant lost = Instant.now();
      api.delete(pods + "/deleted");
      Wait.until("it knows that it is behind", () -> usher.metric("usher_watch_connected") == 0);
      // After a restart only the time of the last confirmation says when the pod ended.
      usher.process().kill();
      server.close();
      usher.start();

      assertThat(Instant.parse(release(deleted).get("releasedAt").asString())).isBefore(lost);
      assertThat(topic.events())
          .filteredOn(event -> Records.verb(event).equals("gap"))
          .singleElement()
          .matches(gap -> Instant.parse(gap.at("/data/from").asString()).isBefore(lost));
    }
  }

  @Test
  void aRestoredEtcdIsAGapAndWhatFollowsIsTold() {
    start("restored", 1);
    Runnable restore = stage.plane.backUp();
    api.createAll(
        pods, IntStream.range(0, 200).mapToObj(i -> PodJson.of("plain-" + i, 0).json()).toList());
    String undone = run("undone");
    topic.await(undone, "placed");

    restore.run();
    String after = run("after");
    topic.await(after, "placed");
    api.delete(pods + "/after");

    assertThat(release(after).get("estimated").asBoolean()).isFalse();
    assertThat(release(undone).get("estimated").asBoolean()).isTrue();
    assertThat(topic.gaps()).contains("ClusterRestored");
  }

  @Test
  void podsThatEndAfterAFailedDiskAndAKillAreReleased() {
    start("disk", 1);
    assumeTrue(System.getProperty("os.name").equals("Linux"), "it takes prlimit");
    List<String> running = IntStream.range(0, 10).mapToObj(i -> run("long-" + i)).toList();
    topic.await(running.get(9), "placed");

    replicas.get(0).failWrites(true);
    String brief = run("brief");
    api.delete(pods + "/brief");
    topic.await(brief, "released");
    assertThat(usher.metric("usher_events_outbox_durable")).isZero();
    usher.process().kill();
    api.delete(pods);
    usher.start();

    assertThat(running).allMatch(uid -> release(uid).get("estimated").asBoolean());
    assertThat(topic.gaps()).containsExactly("NotRunning");
  }

  @Test
  void podsWithClaimsThatRanUnwatchedAreBilledForNoMoreThanTheyHeld() {
    prepare("claims", 1);
    api.create(Api.NAMESPACES, Api.yaml("metadata: {name: claims}"));
    String claims = DraJson.API + "/namespaces/claims/resourceclaims";
    String templates = DraJson.API + "/namespaces/claims/resourceclaimtemplates";
    api.create(claims, DraJson.claim("shared", DraJson.request(GpuResources.DRIVER, 1)));
    for (String name : List.of("replaced", "deleted")) {
      api.create(templates, DraJson.template(name, DraJson.request(GpuResources.DRIVER, 2)));
    }
    stage.start("claims", replicas);
    String waited =
        Records.uidOf(api.create(pods, job("deleted", "d").claimFrom("deleted").json()));
    topic.await(waited, "observed");
    usher.process().kill();

    Stream.of("a", "b", "c")
        .forEach(it -> api.create(pods, job("shared", it).claim("shared").json()));
    api.create(pods, job("replaced", "r").claimFrom("replaced").json());
    Instant start = Instant.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
    Wait.until("the pods are a second old", () -> Instant.now().isAfter(start));
    api.list(pods).forEach(pod -> runForTenSeconds(pod.at("/metadata/name").asString(), start));
    api.delete(templates);
    api.create(templates, DraJson.template("replaced", DraJson.request(GpuResources.DRIVER, 4)));
    usher.start();

    api.list(pods)
        .forEach(
            pod -> assertThat(release(Records.uidOf(pod)).get("estimated").asBoolean()).isTrue());
    assertThat(Output.of(usher, "--usage", "--by", "label:team", "-o", "csv").out().lines().skip(1))
        .containsExactly("deleted,1,0.0056,20", "replaced,1,0.0028,10", "shared,3,0.0028,10");
  }

  private static PodJson job(String team, String name) {
    return PodJson.of(name, 0).label("team", team);
  }

  private void runForTenSeconds(String name, Instant start) {
    Churn.bind(api, pods, name, "t4");
    api.patch(
        pods + "/" + name + "/status",
        """
        status:
          phase: Succeeded
          conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: '%s'}]
          containerStatuses: [{name: main, state: {terminated: {exitCode: 0, finishedAt: '%s'}}}]
        """
            .formatted(start, start.plusSeconds(10)));
  }

  /** The README beside the test resources says how the files were made. */
  @ParameterizedTest
  @ValueSource(strings = {"0.1.0", "0.2.0"})
  void whatAReleaseStoredOpensWholeAndSumsToThatReleasesBill(String release) throws Exception {
    String name = "upgrade-" + release.replace('.', '-');
    prepare(name, 1);
    Path outbox = Files.createDirectories(usher.dataDir().resolve(name)).resolve("outbox.db");
    try (var in = new GZIPInputStream(released(release, "outbox.db.gz"))) {
      Files.copy(in, outbox);
    }
    Map<String, Object> broker = Map.of("bootstrap.servers", stage.kafka.bootstrapServers());
    try (var producer =
        new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer())) {
      for (String event : linesOf(release, "sent.jsonl")) {
        producer.send(new ProducerRecord<>(name, event)).get();
      }
    }

    stage.start(name, replicas);

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(Output.of(usher, "--usage", "-o", "csv").out().lines())
                    .containsExactlyElementsOf(linesOf(release, "bill.csv")));
    Wait.until("the pod that only waited has its end", () -> stories().containsValue(CANCELLED));
    assertThat(stories().values()).isSubsetOf(RELEASED, CANCELLED);
    assertThat(usher.metric("usher_events_store_faults_total")).isZero();
  }

  /** The verbs of each pod that bear on a bill, repeats included. */
  private Map<String, List<String>> stories() {
    return topic.events().stream()
        .filter(event -> event.at("/data/pod").isObject())
        .filter(event -> !Records.verb(event).equals("allocated"))
        .collect(
            groupingBy(event -> event.get("subject").asString(), mapping(Records::verb, toList())));
  }

  private static InputStream released(String release, String file) {
    return OutageIT.class.getResourceAsStream("/released/" + release + "/" + file);
  }

  private static List<String> linesOf(String release, String file) throws IOException {
    try (InputStream in = released(release, file)) {
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    }
  }

  private void start(String name, int count) {
    prepare(name, count);
    stage.start(name, replicas);
  }

  private void prepare(String name, int count) {
    replicas = stage.replicas.subList(0, count);
    usher = replicas.get(0).usher();
    topic = new Records(stage.kafka, name);
    pods = Api.pods(name);
  }

  private String run(String name) {
    return Records.uidOf(api.create(pods, PodJson.of(name, 1).spec("nodeName: t4").json()));
  }

  private JsonNode release(String uid) {
    return topic.await(uid, "released").stream()
        .filter(event -> Records.verb(event).equals("released"))
        .findFirst()
        .orElseThrow()
        .get("data");
  }
}
