package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import io.gpuusher.sandbox.Tool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The life of a release in the default scheduler mode, with Kafka over SCRAM, from install to
 * upgrade.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BundledInstallIT {
  private static final String MIG = "nvidia.com/mig-1g.10gb";
  private static final String STORAGE_CLASSES = "/apis/storage.k8s.io/v1/storageclasses";

  private static Release release;
  private static Kafka kafka;
  private static String values;
  private static Replica replica;
  private static ChildProcess scheduler;

  @BeforeAll
  static void install() {
    Sandbox sandbox = new Sandbox();
    var starting = CompletableFuture.supplyAsync(sandbox::startSecureKafka);
    release = new Release(sandbox);
    kafka = starting.join();
    Map<String, String> secure = kafka.secureProperties();
    release.putSecret("kafka-ca", Map.of("ca.crt", Chart.read(sandbox.authority().certFile())));
    release.putSecret(
        "kafka-user",
        Map.of("username", "usher", "password", secure.get("sasl.jaas.config").split("\"", -1)[3]));
    release.putSecret("pull", Map.of(".dockerconfigjson", "{\"auths\": {}}"));
    values =
        """
        runtimeClass: {create: true}
        registryCredentialsSecret: pull
        networkPolicy: {enabled: true}
        monitoring: {dashboard: {enabled: true}}
        kafka:
          bootstrapServers: "%s"
          tls: {caSecret: kafka-ca}
          sasl: {secret: kafka-user}
          libraries: {image: example.test/libraries}
          topicConfig: {retention.ms: 8640000000}
        """
            .formatted(secure.get("bootstrap.servers"));
    // A registry's login has a metric only if the registry is listed. No pod here uses this one.
    release.apply(
        values, "--set", "config.images.registries={127.0.0.1:" + release.service.port() + "}");
    release.api.createAll(
        Api.NODES,
        List.of(
            NodeJson.t4("t4", 4).json(),
            NodeJson.a100("a100", 4).json(),
            NodeJson.a100("sliced", 0).allocatable(MIG, 7).json()));
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  @Test
  @Order(1)
  void withEveryReplicaDeadOnlyGpuPodsOfUsersAreRefused() {
    release.api.create(Api.NAMESPACES, Api.yaml("metadata: {name: gpu-operator}"));
    release.simulateOutage();
    String init =
        "initContainers: [{name: init, image: x, resources: {limits: {nvidia.com/gpu.shared: \"1\"}}}]";

    for (PodJson pod :
        List.of(
            PodJson.of("mig", 0).limit(MIG, 1),
            PodJson.of("class", 0).limit("deviceclass.resource.kubernetes.io/gpu.nvidia.com", 1),
            PodJson.of("init", 0).spec(init))) {
      assertThat(release.dryRun("default", pod).message()).contains(Release.OUTAGE);
    }
    for (PodJson pod :
        List.of(
            PodJson.of("plain", 0),
            PodJson.of("cpu", 0).limit("cpu", 1),
            PodJson.of("nic", 0).limit("nvidia.com/gpu-nic", 1),
            PodJson.of("mirror", 1)
                .annotation("kubernetes.io/config.mirror", "x")
                .spec("nodeName: t4"))) {
      assertThat(release.dryRun("default", pod).message()).isEmpty();
    }
    assertThat(release.dryRun("kube-system", PodJson.of("gpu", 1)).message()).isEmpty();
    assertThat(release.dryRun("gpu-operator", PodJson.of("gpu", 1)).message()).isEmpty();
    assertThat(release.dryRun(Chart.NAMESPACE, PodJson.of("gpu", 1)).message())
        .contains("violates PodSecurity");
    assertThat(
            release.dryRun("default", PodJson.of("broken", 0).spec("containers: null")).message())
        .contains("spec.containers: Required value");
  }

  @Test
  @Order(2)
  void podsAreRoutedOnlyOnceTheSchedulerHoldsItsLease() {
    createClaim(0);
    replica = new Replica(release, "gpu-usher-0").launch().awaitReady();
    assertThat(schedulerOfANewPod()).isEqualTo("default-scheduler");

    scheduler = BundledScheduler.start(release);

    await().atMost(Chart.LIMIT).until(() -> schedulerOfANewPod().equals("gpu-usher"));
  }

  @Test
  @Order(3)
  void aPodIsMutatedPlacedAndStreamed() {
    JsonNode pod = release.place(PodJson.of("model", 1).needs("features", "bf16"));

    assertThat(pod.at("/spec/runtimeClassName").asString()).isEqualTo("nvidia");
    assertThat(Stage.nodeOf(pod)).isEqualTo("a100");
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            kafka.bootstrapServers(),
            "group.id",
            "test",
            "auto.offset.reset",
            "earliest",
            "allow.auto.create.topics",
            false);
    List<String> types = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("gpu-usher.placements"));
      await()
          .pollInSameThread()
          .atMost(Chart.LIMIT)
          .until(
              () -> {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                  if (pod.at("/metadata/uid").asString().equals(record.key())) {
                    types.add(Json.MAPPER.readTree(record.value()).path("type").asString());
                  }
                }
                return types.size() >= 2;
              });
    }
    assertThat(types).containsExactly("io.gpuusher.pod.observed.v1", "io.gpuusher.pod.placed.v1");
    assertThat(
            ShippedJar.command()
                .with("doctor", "--no-lookups")
                .env("KUBECONFIG", release.plane.kubeconfig())
                .run(Chart.LIMIT))
        .satisfies(
            it ->
                assertThat(it.out())
                    .startsWith("Fleet")
                    .doesNotContain("EventsStuck", "WebhookBroken", "SchedulerGone"))
        .satisfies(
            it -> assertThat(it.err()).contains("installed release").doesNotContain("not checked"));
    await().until(() -> Metrics.sum(replica, "usher_events_topic_retention_seconds") == 8_640_000);
  }

  @Test
  @Order(4)
  void migPodsReachTheExtender() {
    double before = Metrics.filterCalls(replica);

    assertThat(Stage.nodeOf(release.place(PodJson.of("slice", 0).limit(MIG, 1))))
        .isEqualTo("sliced");
    await().until(() -> Metrics.filterCalls(replica) > before);
  }

  @Test
  @Order(5)
  void aCanaryTaintOutranksPacking() {
    release.api.create(Api.NODES, NodeJson.a100("spare", 4).json());
    await().until(() -> replica.metrics().contains("usher_nodes{state=\"ready\"} 4"));
    assertThat(Stage.nodeOf(release.place(PodJson.of("packed", 1).needs("features", "bf16"))))
        .isEqualTo("a100");

    release
        .plane
        .kubectl("taint", "node", "a100", "driver-canary=true:PreferNoSchedule")
        .run(Chart.LIMIT)
        .orThrow();

    assertThat(Stage.nodeOf(release.place(PodJson.of("production", 1).needs("features", "bf16"))))
        .isEqualTo("spare");
  }

  /**
   * kube-scheduler reads its CA only when it starts, so a new CA would cut it off from the
   * extender.
   */
  @Test
  @Order(5)
  void theSchedulersSecretIsRestoredAsItWas() {
    Map<String, String> before = release.secret("gpu-usher-extender-tls");

    release.api.delete(Release.OBJECTS + "/secrets/gpu-usher-extender-tls");

    await()
        .atMost(Chart.LIMIT)
        .ignoreExceptions()
        .until(() -> release.secret("gpu-usher-extender-tls").equals(before));
  }

  @Test
  @Order(6)
  void promtoolAcceptsTheMetricsAndEveryOneThatWeChartExists() {
    Path scrape =
        Chart.write(release.sandbox.newFolder("scrape").resolve("metrics"), replica.metrics());

    Command.of("/bin/sh", "-c", "\"$0\" check metrics < \"$1\"", Tool.PROMTOOL.path(), scrape)
        .run(Chart.LIMIT)
        .orThrow();
    for (String file : List.of("alerts.yaml", "dashboard.json")) {
      assertThat(
              Metrics.missing(
                  Chart.read(Chart.FOLDER.resolve("files").resolve(file)), Chart.read(scrape)))
          .as(file)
          .isEmpty();
    }
  }

  @Test
  @Order(7)
  void theAccountHasWhatItUsesAndNoOtherSecrets() {
    release.api.create(Api.PODS, PodJson.of("unfit", 1).needs("features", "fp8").json());
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                release
                    .api
                    .list(
                        "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3Dunfit")
                    .toString()
                    .contains("8.9"));

    assertThat(replica.process().log() + scheduler.log()).doesNotContainIgnoringCase("forbidden");
    assertThat(release.allows(Chart.NAMESPACE, Chart.NAME, "list", "pods")).isTrue();
    for (String verb : List.of("get", "list", "watch")) {
      assertThat(release.allows(Chart.NAMESPACE, Chart.NAME, verb, "secrets")).isFalse();
    }
  }

  @Test
  @Order(8)
  void anUpgradeKeepsTheCertificate() {
    Map<String, String> secret = release.secret("gpu-usher-tls");
    JsonNode template = release.podTemplate();

    release.apply(values + "config: {mode: warn}");

    assertThat(release.secret("gpu-usher-tls")).isEqualTo(secret);
    assertThat(release.caBundles()).containsOnly(secret.get("ca.crt"));
    assertThat(release.podTemplate())
        .as("a changed setting restarts the replicas")
        .isNotEqualTo(template);
  }

  @Test
  @Order(9)
  void anUpgradeEnlargesTheOutboxOrSaysWhyItCannot() {
    String claim = createClaim(1);
    release.api.create(STORAGE_CLASSES, Api.yaml("{metadata: {name: disks}, provisioner: x}"));
    Command.Result refused =
        release.helm(values, "upgrade", "--set", "kafka.outbox.size=4Gi").run(Chart.LIMIT);
    assertThat(refused.err()).contains("the StorageClass disks does not allow volume expansion");

    release.api.patch(STORAGE_CLASSES + "/disks", "allowVolumeExpansion: true");
    release.apply(values, "--set", "kafka.outbox.size=4Gi");
    new Replica(release, "gpu-usher-1").launch().awaitReady();

    assertThat(release.api.get(claim).at("/spec/resources/requests/storage").asString())
        .isEqualTo("4Gi");
    assertThat(release.api.get(Release.OBJECTS + "/configmaps/gpu-usher").toString())
        .contains("outboxMiB: 1024");
  }

  /**
   * Creates a replica's volume claim, as the StatefulSet controller and a provisioner would, and
   * returns its API path.
   */
  private static String createClaim(int ordinal) {
    String claims = Release.OBJECTS + "/persistentvolumeclaims";
    String name = "data-gpu-usher-" + ordinal;
    var claim =
        (ObjectNode)
            release
                .api
                .get(Release.APPS + "/statefulsets/gpu-usher")
                .at("/spec/volumeClaimTemplates/0");
    claim.putObject("metadata").put("name", name);
    claim.withObjectProperty("spec").put("storageClassName", "disks").put("volumeName", name);
    release.api.create(claims, claim);
    release.api.patch(
        claims + "/" + name + "/status", "status: {phase: Bound, capacity: {storage: 1Gi}}");
    return claims + "/" + name;
  }

  private static String schedulerOfANewPod() {
    return release
        .dryRun("default", PodJson.of("probe", 1))
        .orThrow()
        .at("/spec/schedulerName")
        .asString();
  }
}
