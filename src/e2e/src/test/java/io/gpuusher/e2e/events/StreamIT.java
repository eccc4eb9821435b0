package io.gpuusher.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.events.kafka.KafkaSettings;
import io.gpuusher.events.kafka.KafkaSink;
import io.gpuusher.events.kafka.TopicSettings;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The whole path: webhook, scheduler, watch, outbox, and a broker reached by TLS and SCRAM. */
class StreamIT {
  private static final String PAIR = "\tGPU0\tGPU1\nGPU0\tX\tNV12\nGPU1\tNV12\tX\n";

  private static Stage stage;
  private static Kafka kafka;
  private static Records topic;
  private static String password;
  private static Path passwordFile;

  @BeforeAll
  static void start() throws IOException {
    var sandbox = new Sandbox();
    kafka = sandbox.startSecureKafka();
    Map<String, String> properties = new HashMap<>(kafka.secureProperties());
    password = properties.remove("sasl.jaas.config").replaceFirst(".*password=\"(.*)\";", "$1");
    passwordFile =
        Files.writeString(
            sandbox.newFolder("secret").resolve("password"), "wrong-" + password + "\n");
    properties.put("sasl.username", "usher");
    properties.put("sasl.password", "${file:" + passwordFile + "}");
    String events =
        "{podLabels: [team], kafka: " + Json.MAPPER.writeValueAsString(properties) + "}";
    stage = Stage.start(sandbox, "{cluster: lab, events: " + events + "}");
    topic = new Records(kafka, "gpu-usher.placements");
    stage.addNodes(NodeJson.t4("t4", 4), NodeJson.a100("a100", 2).topology(PAIR));

    Wait.until("the wrong password is reported", () -> log().contains("cannot send events"));
    Files.writeString(passwordFile, password + "\n");
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @Test
  void aPodThatOneNodeFitsIsObservedPlacedAndReleasedAndADryRunIsNothing() {
    stage.dryRun(PodJson.of("rehearsal", 1)).orThrow();
    PodJson pod =
        PodJson.of("train", 2)
            .needs("features", "bf16")
            .label("team", "vision")
            .label("other", "x")
            .owner("batch/v1", "Job", "train");
    String uid = Records.uidOf(stage.submit(pod));
    assertThat(stage.outcome("train")).isEqualTo("a100");
    topic.await(uid, "placed");
    stage.api().delete(Api.PODS + "/train");

    List<JsonNode> events = topic.await(uid, "released");

    assertThat(Records.verbs(events)).containsExactly("observed", "placed", "released");
    assertThat(events.get(0).at("/data/mutated").asBoolean()).isTrue();
    assertThat(events.get(0).at("/data/needs/0/value").asString()).isEqualTo("bf16");
    JsonNode placed = events.get(1);
    assertThat(placed.get("id").asString()).isEqualTo(uid + ":io.gpuusher.pod.placed.v1");
    assertThat(placed.get("source").asString()).isEqualTo("/clusters/lab");
    assertThat(
            ((ObjectNode) placed.get("data"))
                .retain("node", "model", "driver", "expectedLink", "gpus", "labels", "workload"))
        .isEqualTo(
            Json.MAPPER.readTree(
                """
                {"node": "a100", "model": "NVIDIA-A100-80GB-PCIe", "driver": "550.54.15", "expectedLink": "NV12",
                 "gpus": 2, "labels": {"team": "vision"}, "workload": {"kind": "Job", "name": "train"}}"""));
    assertThat(events.get(2).at("/data/outcome").asString()).isEqualTo("deleted");
    assertThat(topic.read(new StringDeserializer()))
        .noneMatch(record -> record.value().contains("rehearsal"))
        .filteredOn(record -> record.value().contains(uid))
        .allMatch(record -> record.key().equals(uid));
    assertThat(topic.gaps()).isEmpty();
  }

  @Test
  void aWaitingPodSaysWhy() {
    String uid = Records.uidOf(stage.submit(PodJson.of("fp8", 1).needs("features", "fp8")));

    JsonNode reasons = topic.await(uid, "unschedulable").get(1).at("/data/reasons");

    assertThat(
            reasons
                .valueStream()
                .map(reason -> reason.get("code").asString() + " " + reason.get("nodes")))
        .containsExactly("ComputeCapabilityTooLow 1", "ComputeCapabilityTooLow 1");
    stage.api().delete(Api.PODS + "/fp8");
  }

  @Test
  void theAgentsReportGivesDevicesAndHealth() {
    stage.addNodes(NodeJson.unlabelled("pair", 2).topology(PAIR));
    String uid = Records.uidOf(stage.submit(PodJson.of("paired", 2).spec("nodeName: pair")));
    topic.await(uid, "placed");

    report(
        "[{\"index\":0,\"uuid\":\"GPU-a\",\"pod\":\"default/paired\",\"healthy\":true},"
            + "{\"index\":1,\"uuid\":\"GPU-b\",\"pod\":\"default/paired\",\"healthy\":true}]");
    JsonNode allocated = topic.await(uid, "allocated").get(2).get("data");
    report(
        "[{\"index\":0,\"uuid\":\"GPU-a\",\"healthy\":false},{\"index\":1,\"uuid\":\"GPU-b\",\"healthy\":true}]");
    stage.api().delete(Api.NODES + "/pair");
    Wait.until("the node is gone", () -> healthOfPair().contains("removed"));

    assertThat(allocated.get("devices").findValuesAsString("uuid"))
        .containsExactly("GPU-a", "GPU-b");
    assertThat(allocated.get("weakestLink").asString()).isEqualTo("NV12");
    assertThat(healthOfPair()).containsExactly("unknown", "healthy", "unhealthy", "removed");
  }

  @Test
  void theCommandFiltersTheTopicAndSumsUsage() {
    stage.api().create(Api.NAMESPACES, Api.yaml("metadata: {name: billing}"));
    String pods = Api.pods("billing");
    JsonNode pod = stage.api().create(pods, PodJson.of("job", 3).spec("nodeName: t4").json());
    Instant end = Instant.parse(pod.at("/metadata/creationTimestamp").asString()).plusSeconds(1800);
    stage
        .api()
        .patch(
            pods + "/job/status",
            "status: {phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {exitCode: 0, finishedAt: '%s'}}}]}"
                .formatted(end));
    topic.await(Records.uidOf(pod), "released");

    assertThat(events("--usage", "-n", "billing", "-o", "csv").out().lines())
        .containsExactly(
            "namespace,model,resource,sharing,pods,gpuHours,gpuSeconds",
            "billing,Tesla-T4,nvidia.com/gpu,none,1,1.5000,5400");
    assertThat(events("--no-follow", "-n", "billing", "--type", "released").out().lines().skip(1))
        .singleElement()
        .asString()
        .contains("pod.released", "billing/job", "succeeded on t4, 5400 GPU seconds");
    assertThat(events("--no-follow", "--topic", "absent"))
        .isEqualTo(
            new Output(
                2,
                "",
                "usher: the topic absent does not exist; the service creates it as it starts\n"));
  }

  @Test
  void aRefusedPasswordIsReportedWithoutItselfAndARotatedOneIsTaken() {
    Wait.until("events flow", () -> stage.usher().metric("usher_events_sent_total") > 0);

    assertThat(log())
        .contains("Authentication failed", "created the topic")
        .doesNotContain(password);
    assertThat(stage.usher().metric("usher_events_failed_total")).isPositive();
  }

  @Test
  void aTopicThatMayNotBeCreatedIsSaidSoAndServesOnceItExists() throws Exception {
    var settings = new KafkaSettings(kafka.secureProperties(), Map.of());
    Vertx vertx = Vertx.vertx();
    var sink = new KafkaSink(vertx, settings, new TopicSettings("guarded", Map.of()));
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
      admin
          .createAcls(
              List.of(
                  allow(
                      new ResourcePattern(
                          ResourceType.CLUSTER, "kafka-cluster", PatternType.LITERAL),
                      AclOperation.DESCRIBE),
                  allow(
                      new ResourcePattern(ResourceType.TOPIC, "guarded", PatternType.LITERAL),
                      AclOperation.WRITE)))
          .all()
          .get();

      assertThatThrownBy(sink::connect)
          .hasMessageStartingWith(
              "the broker does not let this user create or see the topic guarded; create it, and grant Write on it");

      admin.createTopics(List.of(new NewTopic("guarded", 1, (short) 1))).all().get();
      await().untilAsserted(() -> assertThatCode(sink::connect).doesNotThrowAnyException());
      sink.send("key", "{}").get();
      assertThat(new Records(kafka, "guarded").events()).containsExactly(Json.object());
    } finally {
      sink.close();
      vertx.close().await();
    }
  }

  private static AclBinding allow(ResourcePattern resource, AclOperation operation) {
    return new AclBinding(
        resource, new AccessControlEntry("User:usher", "*", operation, AclPermissionType.ALLOW));
  }

  private static void report(String devices) {
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/annotations").put("gpu-usher.io/devices", devices);
    stage.api().send("PATCH", Api.NODES + "/pair", patch).orThrow();
  }

  private static List<String> healthOfPair() {
    return topic.events().stream()
        .filter(event -> event.get("subject").asString().equals("pair"))
        .map(event -> event.at("/data/after/health").asString("removed"))
        .toList();
  }

  private static String log() {
    return stage.usher().process().log();
  }

  private static Output events(String... arguments) {
    return Output.of(stage.usher(), arguments);
  }
}
