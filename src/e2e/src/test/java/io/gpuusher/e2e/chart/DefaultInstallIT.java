package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.json.Field;
import io.gpuusher.cluster.object.ConstraintsDecoder;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Sandbox;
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

  /** F is refused and - admitted: in a namespace without a label, then in those of LABELS. */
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

  /** The API server converts the pod for each of them, which is a good part of creating it. */
  @Test
  @Order(2)
  void aNewPodIsHeldAgainstTwoEntries() {
    List<Field> entries =
        Field.root(release.api.get(Stage.WEBHOOK + "/" + Chart.NAME))
            .get("webhooks")
            .items()
            .stream()
            .filter(entry -> entry.node().at("/rules/0/resources/0").asString().equals("pods"))
            .toList();
    List<Map<String, String>> namespaces = new ArrayList<>(List.of(Map.of()));
    LABELS.values().forEach(mode -> namespaces.add(Map.of("gpu-usher.io/mode", mode)));

    for (Map<String, String> labels : namespaces) {
      assertThat(entries)
          .filteredOn(
              entry ->
                  ConstraintsDecoder.labelSelector(entry.get("namespaceSelector")).stream()
                      .allMatch(it -> it.matches(labels)))
          .extracting(entry -> entry.get("failurePolicy").text())
          .containsExactlyInAnyOrder("Fail", "Ignore");
    }
  }

  @Test
  @Order(2)
  void noNumberOfAnnotationsChangesThat() {
    PodJson pod = PodJson.of("cpu", 0);
    IntStream.range(0, 70_000).forEach(n -> pod.annotation(Integer.toString(n, 36), ""));

    assertThat(release.dryRun("default", pod).message()).isEmpty();
    assertThat(release.dryRun("default", pod.limit("nvidia.com/gpu", 1)).message())
        .contains("failed calling webhook");
    assertThat(release.dryRun("default", pod.needs("mode", "warn")).message()).isEmpty();
  }

  @Test
  @Order(2)
  void aDebugContainerNeedsTheWebhookOnlyUnderTheClassThatWeAdded() {
    String debug = "spec: {ephemeralContainers: [{name: debug, image: x}]}";
    List<String> messages = new ArrayList<>();
    for (String name : List.of("ours", "theirs")) {
      PodJson pod = PodJson.of(name, 1);
      if (name.equals("ours")) {
        pod.label("status.gpu-usher.io/runtime-class", "nvidia");
      }
      String path = Api.pods("warn") + "/" + name;
      release.api.create(Api.pods("warn"), pod.json());
      release.api.patch(path, "metadata: {annotations: {gpu-usher.io/mode: enforce}}");
      messages.add(
          release.api.send("PATCH", path + "/ephemeralcontainers", Api.yaml(debug)).message());
    }

    assertThat(messages.get(0)).contains("enforced-pod.ephemeral-containers.gpu-usher.io");
    assertThat(messages.get(1)).isEmpty();
  }

  @Test
  @Order(3)
  void replicasThatStartTogetherAgreeOnOneCertificateThatEveryEntryTrusts() {
    release.apply(VALUES);
    replicas = List.of(new Replica(release).launch(), new Replica(release).launch());
    replicas.forEach(Replica::awaitReady);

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

  @ParameterizedTest
  @Order(4)
  @CsvSource({
    "patch, secrets/gpu-usher-tls, yes",
    "get, secrets/another, no",
    "update, leases/gpu-usher-learned, yes",
    "update, leases/another, no",
    "list, secrets, no",
    "create, secrets, no",
    "patch, mutatingwebhookconfigurations/gpu-usher, yes",
    "patch, mutatingwebhookconfigurations/another, no",
    "create, mutatingwebhookconfigurations, no"
  })
  void theirRightsEndAtTheirOwnSecretAndWebhook(String verb, String object, String answer) {
    String account = "system:serviceaccount:" + Chart.NAMESPACE + ":" + Chart.NAME;

    assertThat(
            release
                .plane
                .kubectl("auth", "can-i", verb, object, "-n", Chart.NAMESPACE, "--as", account)
                .run(Chart.LIMIT)
                .out())
        .startsWith(answer);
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
      release.apply(VALUES);
      assertThat(awaitServing()).doesNotContainEntry("ca.crt", first.get("ca.crt"));
      pods.awaitMore();
    }
  }

  @Test
  @Order(6)
  void aWebhookThatWasDeletedComesBackTrusted() {
    release.api.delete(Stage.WEBHOOK + "/" + Chart.NAME);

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

  private static Map<String, String> awaitServing() {
    Map<String, String> secret =
        await().until(() -> release.secret(SECRET), data -> data.containsKey("tls.crt"));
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
      outcomes.append(
          message.isEmpty() ? "-" : message.contains("failed calling webhook") ? "F" : message);
    }
    return outcomes.toString();
  }
}
