package io.gpuusher.controllers.certificate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Runs single reconciliations against a mock API server. */
class CertificateControllerTest {
  private static final String EMPTY_SECRET =
      "{apiVersion: v1, kind: Secret, metadata: {namespace: usher, name: tls}}";

  @AutoClose private final MockApiServer server = new MockApiServer();
  @TempDir private Path folder;

  @BeforeEach
  void install() {
    server.put("secrets", EMPTY_SECRET);
    server.put(
        "mutatingwebhookconfigurations",
        "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: usher}, webhooks: [{name: pods, clientConfig: {}}]}");
  }

  @Test
  void twoReplicasServeOneCertificateThatTheWebhookTrusts() throws Exception {
    replica("a", false).reconcile();
    replica("b", false).reconcile();

    assertThat(served("a").isSignedBy(Pem.certificates(bundle()).get(0))).isTrue();
    assertThat(served("b")).isEqualTo(served("a"));
    assertThat(server.requests("PATCH", "")).as("one of the Secret, one of the bundle").hasSize(2);
  }

  @Test
  void noCertificateIsServedBeforeItIsTrusted() throws Exception {
    CertificateController controller = replica("a", false);
    server.intercept(
        it ->
            it.method().equals("PATCH") && it.path().endsWith("/usher") ? Reply.error(403) : null);

    assertThatThrownBy(controller::reconcile).isInstanceOf(KubernetesClientException.class);

    assertThat(folder.resolve("a")).isEmptyDirectory();
  }

  @Test
  void anEmptiedSecretGetsItsContentBack() throws Exception {
    CertificateController controller = replica("a", false);
    controller.reconcile();
    JsonNode before = secret().get("data");

    server.put("secrets", EMPTY_SECRET);
    controller.reconcile();

    assertThat(secret().get("data")).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"true, 1", "false, 2"})
  void aDeletedSecretGetsANewCaUnlessItIsPinned(boolean pinned, int trustedCas) throws Exception {
    CertificateController controller = replica("a", pinned);
    controller.reconcile();
    Credential before = served("a");

    server.delete("secrets", secret());
    controller.reconcile();

    assertThat(served("a").equals(before)).isEqualTo(pinned);
    assertThat(Pem.certificates(bundle()))
        .hasSize(trustedCas)
        .anyMatch(before::isSignedBy)
        .anyMatch(served("a")::isSignedBy);
  }

  private CertificateController replica(String name, boolean pinned) throws IOException {
    Path own = Files.createDirectory(folder.resolve(name));
    var settings =
        new CertificateSettings(Purpose.SERVER, "tls", own, List.of("usher.test"), "usher", pinned);
    return new CertificateController(server.client, "usher", settings, InstantSource.system());
  }

  private Credential served(String replica) throws IOException {
    Path own = folder.resolve(replica);
    return Credential.parse(
            Files.readString(own.resolve(Renewal.CERTIFICATE)),
            Files.readString(own.resolve(Renewal.KEY)))
        .orElseThrow();
  }

  private JsonNode secret() {
    return server.list("secrets").get(0);
  }

  private String bundle() {
    JsonNode configuration = server.list("mutatingwebhookconfigurations").get(0);
    return new String(
        Base64.getDecoder()
            .decode(configuration.at("/webhooks/0/clientConfig/caBundle").asString()),
        UTF_8);
  }
}
