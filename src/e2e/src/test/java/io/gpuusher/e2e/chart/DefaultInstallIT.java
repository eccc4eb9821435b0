package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Sandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The default failure policy, and the certificate that the replicas make. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DefaultInstallIT {
  private static final String VALUES = "webhook: {timeoutSeconds: 30}";
  private static final String SECRET = "gpu-usher-tls";

  /** Each namespace's name and label. */
  private static final Map<String, String> LABELS =
      Map.of(
          "enforce", "enforce",
          "mixed-case", "EnForce",
          "warn", "warn",
          "audit", "Audit",
          "mistyped", "enforec",
          "empty", "");

  private static Release release;
  private static List<Replica> replicas;

  @BeforeAll
  static void start() {
    release = new Release(new Sandbox());
    LABELS.forEach(
        (name, label) ->
            release.api.create(
                Api.NAMESPACES,
                Api.yaml(
                    "metadata: {name: %s, labels: {gpu-usher.io/mode: '%s'}}"
                        .formatted(name, label))));
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  /** No replica ever starts here, as when the image of a first install cannot be pulled. */
  @Test
  @Order(0)
  void aReleaseThatNeverStartedRefusesNothing() {
    release.apply(VALUES, "--set", "webhook.failurePolicy=Fail");
    // An earlier release that did start must leave nothing behind, in the API server's caches
    // either.
    release.simulateOutage();
    release.plane.helm("uninstall", Chart.NAME, "-n", Chart.NAMESPACE).run(Chart.LIMIT).orThrow();
    await().until(() -> outcomes(PodJson.of("pod", 1)).equals("-------"));
    release.adoptService();

    release.apply(VALUES, "--set", "webhook.failurePolicy=Fail");

    await()
        .during(Duration.ofSeconds(2))
        .atMost(Chart.LIMIT)
        .until(() -> outcomes(annotated("enforce")).equals("-------"));
    release.simulateOutage();
  }

  /**
   * In the table, F means refused and - means admitted. The first character is for a namespace
   * without a label, and the rest are for the namespaces of LABELS.
   */
  @ParameterizedTest
  @Order(1)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          webhook.failurePolicy=Ignore                | ------- | ------- | -------
          webhook.failurePolicy=Fail,config.mode=warn | FFFFFFF | FFFFFFF | FFFFFFF
          config.mode=warn                            | -FF---- | FFFFFFF | -------
          config.mode=enforce                         | FFF---- | FFFFFFF | -------
          """)
  void withoutAReplicaAGpuPodIsRefusedByItsMode(
      String values, String unannotated, String enforced, String unenforced) {
    release.apply(VALUES, "--set", values);

    await().untilAsserted(() -> assertThat(outcomes(PodJson.of("pod", 1))).isEqualTo(unannotated));
    await().untilAsserted(() -> assertThat(outcomes(annotated("enforce"))).isEqualTo(enforced));
    assertThat(outcomes(annotated("strict"))).isEqualTo(unannotated);
    assertThat(outcomes(annotated(" Enforce\n"))).isEqualTo(enforced);
    assertThat(outcomes(annotated("warn"))).isEqualTo(unenforced);
    assertThat(outcomes(PodJson.of("pod", 1).needs("Mode", "AUDIT"))).isEqualTo(unenforced);
    assertThat(outcomes(PodJson.of("cpu", 0).needs("mode", "enforce"))).isEqualTo("-------");
    String claims = "resourceClaims: [{name: device, resourceClaimTemplateName: any}]";
    assertThat(outcomes(PodJson.of("claims", 0).needs("mode", "enforce").spec(claims)))
        .isEqualTo("-------");
    assertThat(outcomes(PodJson.of("both", 1).spec(claims))).isEqualTo(unannotated);
  }

  @ParameterizedTest
  @Order(2)
  @ValueSource(strings = {"0", "0.0", "0m", "00", "+0", "0e3", "0Ki"})
  void aLimitOfZeroIsNoGpu(String zero) {
    assertThat(outcomes(PodJson.of("cpu", 0).limit("nvidia.com/gpu", zero))).isEqualTo("-------");
  }

  @Test
  @Order(2)
  void theRefusalNamesTheCauseAndTheWaysIn() {
    assertThat(release.dryRun("default", PodJson.of("pod", 1)).message())
        .contains(
            "GPU Usher did not answer",
            "kubectl -n usher-system get pods",
            "gpu-usher.io/mode=warn",
            "usher reschedule --switch-off");
  }

  /** A LimitRange stands in for a later webhook, whose pods even a healthy replica never sees. */
  @Test
  @Order(2)
  void aPodThatGetsItsGpuOnlyFromAdmissionIsNotRefused() {
    String ranges = Api.NAMESPACES + "/enforce/limitranges";
    release.api.create(
        ranges,
        Api.yaml(
            "{metadata: {name: gpu}, spec: {limits: [{type: Container, default: {nvidia.com/gpu: 1}}]}}"));

    await()
        .untilAsserted(
            () ->
                assertThat(
                        release
                            .dryRun("enforce", PodJson.of("pod", 0))
                            .body()
                            .at("/spec/containers/0/resources/requests")
                            .has("nvidia.com/gpu"))
                    .isTrue());
    release.api.delete(ranges + "/gpu");
    await()
        .until(
            () ->
                !release
                    .dryRun("enforce", PodJson.of("pod", 0))
                    .body()
                    .toString()
                    .contains("nvidia.com"));
  }

  @Test
  @Order(2)
  void noNumberOfAnnotationsChangesThat() {
    PodJson pod = PodJson.of("cpu", 0);
    IntStream.range(0, 70_000).forEach(n -> pod.annotation(Integer.toString(n, 36), ""));

    assertThat(release.dryRun("default", pod).message()).isEmpty();
    assertThat(release.dryRun("default", pod.limit("nvidia.com/gpu", 1)).message())
        .contains(Release.OUTAGE);
    assertThat(release.dryRun("default", pod.needs("mode", "warn")).message()).isEmpty();
  }

  @Test
  @Order(2)
  void aDebugContainerNeedsTheWebhookOnlyUnderTheClassThatWeAdded() {
    String debug = "spec: {ephemeralContainers: [{name: debug, image: x}]}";
    List<String> messages = new ArrayList<>();
    release.api.create(
        Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    for (String name : List.of("ours", "theirs")) {
      PodJson pod = PodJson.of(name, 1).spec("runtimeClassName: nvidia");
      if (name.equals("ours")) {
        pod.label("status.gpu-usher.io/runtime-class", "nvidia");
      }
      String path = Api.pods("warn") + "/" + name;
      release.api.create(Api.pods("warn"), pod.json());
      release.api.patch(path, "metadata: {annotations: {gpu-usher.io/mode: enforce}}");
      messages.add(
          release.api.send("PATCH", path + "/ephemeralcontainers", Api.yaml(debug)).message());
    }

    assertThat(messages.get(0)).contains("this debug container is refused");
    assertThat(messages.get(1)).isEmpty();
  }

  @Test
  @Order(3)
  void replicasThatStartTogetherAgreeOnOneCertificateThatEveryEntryTrusts() {
    release.apply(VALUES);
    release.api.patch(
        Release.STARTED_ACCOUNT, "metadata: {labels: {status.gpu-usher.io/started: null}}");
    replicas = List.of(new Replica(release).launch(), new Replica(release).launch());
    replicas.forEach(Replica::awaitReady);
    release.awaitStarted();

    assertThat(release.caBundles()).containsOnly(awaitServing().get("ca.crt"));
    await().until(() -> outcomes(PodJson.of("pod", 1)).equals("-------"));
    for (String mode : List.of("enforce", "warn")) {
      assertThat(release.dryRun("warn", annotated(mode)).body().toString())
          .contains("status.gpu-usher.io/needs");
    }
    assertThat(replicas)
        .flatMap(replica -> replica.process().log().lines().toList())
        .noneMatch(line -> line.toString().contains("\"WARN\""));
  }

  @Test
  @Order(4)
  void aDebugContainerIsLetInOnceItsGpusAreHidden() {
    JsonNode pod =
        release.api.patch(
            Api.pods("warn") + "/ours/ephemeralcontainers",
            "spec: {ephemeralContainers: [{name: debug, image: x}]}");

    assertThat(pod.at("/spec/ephemeralContainers/0/env/0/value").asString()).isEqualTo("void");
  }

  /** The API server's metrics name the entry that it called, and so the timeout that applies. */
  @ParameterizedTest
  @Order(4)
  @CsvSource({
    "nic, rdma, other-devices.pods.gpu-usher.io",
    "gpu, any, pods.gpu-usher.io",
    "device, one-gpu, pods.gpu-usher.io"
  })
  void onlyAClaimThatIsNamedLikeAGpuGetsTheFullTimeout(String name, String template, String entry) {
    List<String> before = webhookCalls();

    String claims =
        "resourceClaims: [{name: %s, resourceClaimTemplateName: %s}]".formatted(name, template);
    release.dryRun("default", PodJson.of("pod", 0).spec(claims)).orThrow();

    assertThat(webhookCalls())
        .filteredOn(line -> !before.contains(line))
        .singleElement()
        .asString()
        .contains("name=\"" + entry);
  }

  private static List<String> webhookCalls() {
    return release
        .plane
        .kubectl("get", "--raw", "/metrics")
        .run(Chart.LIMIT)
        .orThrow()
        .lines()
        .filter(
            line ->
                line.startsWith("apiserver_admission_webhook_request_total")
                    && line.contains("pods.gpu-usher.io"))
        .toList();
  }

  @Test
  @Order(5)
  void noUpgradeRollbackOrRenewalFailsAnAdmission() {
    Map<String, String> first = release.secret(SECRET);
    try (NewPods pods = NewPods.dryRuns(release)) {
      release.apply(VALUES, "--set", "replicas=3");
      release.plane.helm("rollback", Chart.NAME, "-n", Chart.NAMESPACE).run(Chart.LIMIT).orThrow();
      pods.awaitMore();
      assertThat(release.secret(SECRET)).isEqualTo(first);

      release.api.patch(Release.OBJECTS + "/secrets/" + SECRET, "data: {tls.crt: null}");
      assertThat(awaitServing())
          .containsEntry("ca.crt", first.get("ca.crt"))
          .doesNotContainEntry("tls.crt", first.get("tls.crt"));
      pods.awaitMore();

      release.api.delete(Release.OBJECTS + "/secrets/" + SECRET);
      assertThat(awaitServing()).doesNotContainEntry("ca.crt", first.get("ca.crt"));
      pods.awaitMore();
      release.apply(VALUES);
      pods.awaitMore();
    }
  }

  @Test
  @Order(6)
  void deletingTheWebhookRefusesNoPodAndAnUpgradeBringsItBackTrusted() {
    release.plane.startControllers("garbagecollector", "namespace");
    release.api.delete(Stage.WEBHOOK + "/" + Chart.NAME);
    await()
        .atMost(Chart.LIMIT)
        .until(() -> release.api.send("GET", Release.STARTED_ACCOUNT, null).status() == 404);
    await().until(() -> outcomes(annotated("enforce")).equals("-------"));

    release.apply(VALUES);

    String ca = release.secret(SECRET).get("ca.crt");
    await().untilAsserted(() -> assertThat(release.caBundles()).containsOnly(ca));
  }

  @Test
  @Order(7)
  void helmCanStillMoveToTheUsersOwnCertificate() {
    CertifiedKey own = release.sandbox.authority().server();
    release.putSecret("own", Map.of("tls.crt", own.certPem(), "tls.key", own.keyPem()));
    var ca = release.sandbox.authority().certFile();

    release.apply(
        "tls: {source: secret, secret: {name: own}}", "--set-file", "tls.secret.caBundle=" + ca);

    await().until(() -> replicas.get(0).process().log().contains("is forbidden"));
    assertThat(release.caBundles()).containsOnly(Chart.read(ca));
  }

  @Test
  @Order(8)
  void aReleaseWhoseNamespaceWasDeletedRefusesNothing() {
    replicas.forEach(Replica::crash);
    release.simulateOutage();

    release.api.delete(Release.OBJECTS);

    await().atMost(Chart.LIMIT).until(() -> outcomes(annotated("enforce")).equals("-------"));
  }

  private static Map<String, String> awaitServing() {
    Map<String, String> secret =
        await()
            .ignoreExceptions()
            .until(() -> release.secret(SECRET), data -> data.containsKey("tls.crt"));
    release.awaitServing(replicas, secret.get("ca.crt"), secret.get("tls.crt"));
    return secret;
  }

  private static PodJson annotated(String mode) {
    return PodJson.of("pod", 1).needs("mode", mode);
  }

  private static String outcomes(PodJson pod) {
    StringBuilder outcomes = new StringBuilder();
    for (String namespace :
        List.of("default", "enforce", "mixed-case", "warn", "audit", "mistyped", "empty")) {
      String message = release.dryRun(namespace, pod).message();
      outcomes.append(message.isEmpty() ? "-" : message.contains(Release.OUTAGE) ? "F" : message);
    }
    return outcomes.toString();
  }
}
