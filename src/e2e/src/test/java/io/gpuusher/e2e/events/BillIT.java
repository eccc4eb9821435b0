package io.gpuusher.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.AwkwardPods;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.StreamStage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/**
 * Tests the usage report for one replica with default settings. The last tests delete records from
 * its topic.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BillIT {
  private static final String TOPIC = "bill";
  private static final ConfigResource CONFIG = new ConfigResource(ConfigResource.Type.TOPIC, TOPIC);
  private static final int AFTER_THE_OTHERS = Order.DEFAULT + 1;

  private static StreamStage stage;
  private static Usher usher;
  private static Api api;
  private static Records topic;
  private static Admin admin;

  @BeforeAll
  static void start() {
    stage = new StreamStage();
    api = stage.api;
    // Every kind that is watched has an object that nests deeply, before the first list.
    api.create(Api.PODS, PodJson.of("deep", 0).json());
    Stream.of(Api.PODS + "/deep", Api.NODES + "/h100", Api.NAMESPACES + "/default")
        .forEach(BillIT::deepen);
    stage.start(TOPIC, stage.replicas.subList(0, 1));
    usher = stage.replicas.get(0).usher();
    topic = new Records(stage.kafka, TOPIC);
    admin = Admin.create(Map.of("bootstrap.servers", stage.kafka.bootstrapServers()));
    Wait.until("events flow", () -> usher.metric("usher_events_sent_total") > 0);
  }

  @AfterAll
  static void stop() {
    admin.close();
    stage.close();
  }

  @Test
  void aLostPodWithAnInitContainerIsBilledLikeItsTwinWithout() {
    String pods = namespace("lost", "");
    Map<String, JsonNode> made = new LinkedHashMap<>();
    for (String name : List.of("orphan-init", "orphan-twin", "evicted-init", "evicted-twin")) {
      PodJson pod = on(name, 1, "t4");
      made.put(
          name, api.create(pods, (name.endsWith("init") ? AwkwardPods.withInit(pod) : pod).json()));
    }
    Instant initEnded = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Wait.until("they have run for a while", () -> Instant.now().isAfter(initEnded.plusSeconds(2)));

    made.forEach(
        (name, pod) -> {
          AwkwardPods.Loss loss =
              name.startsWith("orphan") ? AwkwardPods.Loss.NODE_DELETED : AwkwardPods.Loss.EVICTED;
          api.patch(
              pods + "/" + name + "/status",
              loss.status(name.endsWith("init") ? initEnded : null, null));
        });

    made.forEach(
        (name, pod) -> {
          JsonNode release = topic.await(Records.uidOf(pod), "released").get(2).get("data");
          assertThat(Instant.parse(release.get("releasedAt").asString()))
              .as(name)
              .isBetween(initEnded.plusSeconds(2), Instant.now());
        });
  }

  @Test
  void neitherAHugeOwnerNorADeepObjectStopsTheStreamOrACommand() {
    String pods = namespace("awkward", "");
    String huge =
        Records.uidOf(api.create(pods, AwkwardPods.withHugeOwner(on("huge", 1, "h100")).json()));
    deepen(pods + "/huge");
    assertThat(usher.command("explain", "huge", "-n", "awkward").run(Duration.ofMinutes(1)).out())
        .contains("awkward/huge");
    api.send("DELETE", pods + "/huge?gracePeriodSeconds=0", null).orThrow();

    assertThat(Records.verbs(topic.await(huge, "released")))
        .containsExactly("observed", "placed", "released");
    assertThat(topic.gaps()).isEmpty();
    assertThat(usher.command("doctor").run(Duration.ofMinutes(1)).out()).contains("3 GPU nodes");
  }

  @Test
  void runningPodsAreBilledByTeamAndInMoney() throws IOException {
    String lab = namespace("lab", "team: vision");
    String ml = namespace("ml", "");
    JsonNode first = api.create(lab, on("inherits", 2, "t4").json());
    api.create(lab, on("forged", 1, "t4").label("team", "speech").json());
    api.create(ml, on("own", 1, "t4").label("team", "speech").json());
    topic.await(Records.uidOf(api.create(ml, on("none", 4, "a100").json())), "placed");
    Instant since = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Wait.until("the period is over", () -> Instant.now().isAfter(since.plusSeconds(1)));
    Path prices =
        Files.writeString(stage.sandbox.newFolder("prices").resolve("prices.yaml"), "T4: 01800\n");
    String period = "--usage;-o;csv;--since;%s;--until;%s;".formatted(since, since.plusSeconds(1));

    assertThat(events(period + "-n;Lab, ml"))
        .isEqualTo(
            new Output(
                0,
                csv(
                    "namespace,model,resource,sharing,pods,gpuHours,gpuSeconds",
                    "lab,Tesla-T4,nvidia.com/gpu,none,2,0.0008,3",
                    "ml,NVIDIA-A100-80GB-PCIe,nvidia.com/gpu,none,1,0.0011,4",
                    "ml,Tesla-T4,nvidia.com/gpu,none,1,0.0003,1"),
                ""));
    assertThat(events(period + "-n;lab,ml;--by;label:team;--prices;" + prices))
        .isEqualTo(
            new Output(
                1,
                csv(
                    "label:team,pods,gpuHours,gpuSeconds,cost",
                    "\"\",1,0.0011,4,no price",
                    "speech,1,0.0003,1,0.50",
                    "vision,2,0.0008,3,1.50"),
                "usher: no price for NVIDIA-A100-80GB-PCIe; lines that include it have no cost\n"));
    assertThat(events(period + "-n;lab;--no-include-running").out().lines()).hasSize(1);
    assertThat(events("--usage;--node;a10").err())
        .isEqualTo("usher: no event names the node \"a10\"; did you mean a100?\n");
    assertThat(topic.of(Records.uidOf(first)).get(1).at("/data/labels/team").asString())
        .isEqualTo("vision");
  }

  @Test
  void theIdleTimeThatANodeReportsReachesTheBill() {
    String pods = namespace("idle", "");
    String uid = Records.uidOf(api.create(pods, on("idle", 1, "t4").json()));
    topic.await(uid, "placed");
    Instant placed = Instant.now();
    api.patch(
        Api.NODES + "/t4",
        """
        metadata: {annotations: {gpu-usher.io/devices:
          '[{"index":0,"pod":"idle/idle","peakMemoryMiB":512,"idleSeconds":1}]'}}""");
    topic.await(uid, "allocated");
    Wait.until("it has run for a second", () -> Instant.now().isAfter(placed.plusSeconds(1)));
    api.send("DELETE", pods + "/idle?gracePeriodSeconds=0", null).orThrow();
    topic.await(uid, "released");
    api.patch(Api.NODES + "/t4", "metadata: {annotations: {gpu-usher.io/devices: null}}");

    assertThat(events("--usage;--idle;-n;idle;--by;namespace;-o;csv").out())
        .startsWith(csv("namespace,pods,gpuHours,gpuSeconds,idleGpuHours,idleGpuSeconds"))
        .containsPattern("\nidle,1,[\\d.]+,\\d+,0.0003,1\r");
  }

  @Test
  void aGpuThatIsAskedForByItsDeviceClassIsBilled() {
    String pods = namespace("class", "");
    PodJson pod =
        on("class", 0, "t4").limit("deviceclass.resource.kubernetes.io/gpu.nvidia.com", 2);
    String uid = Records.uidOf(api.create(pods, pod.json()));
    api.delete(pods + "/class");

    assertThat(topic.await(uid, "released").get(2).at("/data/resources"))
        .hasToString("{\"gpu.nvidia.com\":2}");
  }

  @Test
  void aPeriodFromBeforeTheStreamBeganGetsNoBill() {
    Output refused = events("--usage;--since;2020-01");

    assertThat(List.of(refused.status(), refused.out())).containsExactly(1, "");
    assertThat(refused.err()).containsPattern("began later, and .* complete only from \\S+ on");
  }

  @Test
  void aPodDeletedWhileItWaitsIsCancelled() {
    String pods = namespace("waiting", "");
    String uid = Records.uidOf(api.create(pods, PodJson.of("waiting", 1).json()));
    api.delete(pods + "/waiting");

    assertThat(Records.verbs(topic.await(uid, "cancelled")))
        .containsExactly("observed", "cancelled");
  }

  @Test
  @Order(AFTER_THE_OTHERS)
  void aTopicThatHasLostRecordsBillsOnlyWhatIsCompleteWithThePodsThatStillRun() throws Exception {
    String pods = namespace("long", "");
    topic.await(Records.uidOf(api.create(pods, on("long", 8, "h100").json())), "placed");
    assertThat(retention()).isEqualTo(Duration.ofDays(400));

    admin
        .deleteRecords(Map.of(new TopicPartition(TOPIC, 0), RecordsToDelete.beforeOffset(-1)))
        .all()
        .get();

    assertOnlyTheCompleteTimeIsBilled();
  }

  @Test
  @Order(AFTER_THE_OTHERS + 1)
  void soDoesOneThatWasDeletedAndMadeAgain() throws Exception {
    admin.deleteTopics(List.of(TOPIC)).all().get();
    await()
        .ignoreExceptions()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                admin.listTopics().names().get().contains(TOPIC)
                    && topic.gaps().contains("TopicLost"));

    assertThat(retention()).isEqualTo(Duration.ofDays(400));
    assertOnlyTheCompleteTimeIsBilled();
  }

  @Test
  @Order(AFTER_THE_OTHERS + 2)
  void aRetentionOfAWeekIsToldWithTheStepThatMendsIt() throws Exception {
    var week =
        new AlterConfigOp(new ConfigEntry("retention.ms", null), AlterConfigOp.OpType.DELETE);
    admin.incrementalAlterConfigs(Map.of(CONFIG, List.of(week))).all().get();
    usher.process().kill();
    usher.start();
    String advice = "keeps events for 7 days, too short for a monthly bill; run: kafka-configs.sh";

    Wait.until("the log has it", () -> usher.process().log().contains(advice));
    Wait.until(
        "the metric has it", () -> usher.metric("usher_events_topic_retention_seconds") == 604_800);
    assertThat(events("--usage").err()).contains(advice);
  }

  private static void assertOnlyTheCompleteTimeIsBilled() {
    Output refused = events("--usage;--since;2020-01");
    assertThat(List.of(refused.status(), refused.out())).containsExactly(1, "");
    Matcher named = Pattern.compile("complete only from (\\S+) on").matcher(refused.err());
    assertThat(named.find()).as(refused.err()).isTrue();
    Instant since = Instant.parse(named.group(1));
    Wait.until("the period is over", () -> Instant.now().isAfter(since.plusSeconds(1)));

    Output bill =
        events(
            "--usage;-n;long;--by;workload;-o;csv;--since;%s;--until;%s"
                .formatted(since, since.plusSeconds(1)));
    assertThat(List.of(bill.status(), bill.out()))
        .as(bill.err())
        .containsExactly(0, csv("workload,pods,gpuHours,gpuSeconds", "Pod/long,1,0.0022,8"));
  }

  private static Duration retention() throws Exception {
    return Duration.ofMillis(
        Long.parseLong(
            admin
                .describeConfigs(List.of(CONFIG))
                .all()
                .get()
                .get(CONFIG)
                .get("retention.ms")
                .value()));
  }

  private static void deepen(String path) {
    assertThat(api.patchText(path, AwkwardPods.deepManagedFields()))
        .contains("\"f:a\":{".repeat(600));
  }

  private static String namespace(String name, String labels) {
    api.create(
        Api.NAMESPACES, Api.yaml("metadata: {name: %s, labels: {%s}}".formatted(name, labels)));
    return Api.pods(name);
  }

  private static PodJson on(String name, int gpus, String node) {
    return PodJson.of(name, gpus).spec("nodeName: " + node);
  }

  /** The arguments are separated by semicolons. */
  private static Output events(String arguments) {
    return Output.of(usher, arguments.split(";", -1));
  }

  private static String csv(String... lines) {
    return String.join("\r\n", lines) + "\r\n";
  }
}
