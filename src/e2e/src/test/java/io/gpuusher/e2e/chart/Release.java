package io.gpuusher.e2e.chart;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The chart on a real API server, in a namespace that enforces Pod Security {@code restricted}. */
final class Release implements AutoCloseable {
  static final String OBJECTS = Api.NAMESPACES + "/" + Chart.NAMESPACE;

  /** How the chart's policies begin a refusal in an outage. */
  static final String OUTAGE = "GPU Usher did not answer";

  static final String STARTED_ACCOUNT = OBJECTS + "/serviceaccounts/gpu-usher-started";
  static final String APPS = "/apis/apps/v1/namespaces/" + Chart.NAMESPACE;

  final Sandbox sandbox;
  final ControlPlane plane;
  final Api api;
  final ServiceProxy service = new ServiceProxy(false);
  final ServiceProxy extenderService = new ServiceProxy(true);

  /** The chart that Helm is given. */
  Path chart = Chart.FOLDER;

  private final Path values;
  private final HttpClient http;

  Release(Sandbox sandbox, String... apiServerFlags) {
    this.sandbox = sandbox;
    plane = sandbox.startControlPlane(apiServerFlags);
    api = new Api(sandbox, plane);
    http = HttpClient.newBuilder().sslContext(sandbox.authority().sslContext()).build();
    api.create(
        Api.NAMESPACES,
        Api.yaml(
            "metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}"
                .formatted(Chart.NAMESPACE)));
    values = sandbox.newFolder("values").resolve("values.yaml");
    adoptService();
  }

  /**
   * Creates an ExternalName Service for the next install to adopt, because Endpoints may not point
   * at loopback. The API server then calls the webhook as rendered, and verifies the Service's
   * name.
   */
  void adoptService() {
    api.create(
        OBJECTS + "/services",
        Api.yaml(
            """
            metadata:
              name: %1$s
              labels: {app.kubernetes.io/managed-by: Helm}
              annotations: {meta.helm.sh/release-name: %1$s, meta.helm.sh/release-namespace: %2$s}
            spec: {type: ExternalName, externalName: %3$s}
            """
                .formatted(Chart.NAME, Chart.NAMESPACE, Loopback.HOST)));
  }

  /** Installs or upgrades, and returns the notes. */
  String apply(String yaml, Object... flags) {
    return helm(yaml, "upgrade", "--install").with(flags).run(Chart.LIMIT).orThrow();
  }

  /** Does what Argo CD does: renders without the cluster, and applies the result. */
  void sync(String yaml, Object... flags) {
    String rendered = helm(yaml, "template").run(Chart.LIMIT).orThrow();
    Path manifest = Chart.write(values.resolveSibling("manifest.yaml"), rendered);
    plane.kubectl("apply", "--filename", manifest).with(flags).run(Chart.LIMIT).orThrow();
  }

  Command helm(String yaml, Object... verb) {
    return plane
        .helm(verb)
        .withAll(Chart.argumentsOf(chart, "--values", Chart.write(values, yaml)))
        .withAll(sandboxFlags());
  }

  /** Returns the Helm flags that keep the release's traffic on loopback. */
  List<String> sandboxFlags() {
    return List.of(
        "--set",
        "webhook.servicePort=" + service.port(),
        "--set-json",
        "config.images.registries=[]");
  }

  /** The CA bundle of each entry of the webhook. */
  List<String> caBundles() {
    return api.get(Stage.WEBHOOK + "/" + Chart.NAME)
        .path("webhooks")
        .valueStream()
        .map(entry -> decode(entry.at("/clientConfig/caBundle")))
        .toList();
  }

  /** The pod template of the Deployment or the StatefulSet, with a volume for each claim. */
  JsonNode podTemplate() {
    JsonNode workload =
        Stream.of("/deployments", "/statefulsets")
            .flatMap(kind -> api.list(APPS + kind).stream())
            .filter(it -> it.at("/metadata/name").asString().equals(Chart.NAME))
            .findFirst()
            .orElseThrow();
    ObjectNode template = (ObjectNode) workload.at("/spec/template");
    for (JsonNode claim : workload.at("/spec/volumeClaimTemplates")) {
      String name = claim.at("/metadata/name").asString();
      template
          .withArray("/spec/volumes")
          .addObject()
          .put("name", name)
          .putObject("persistentVolumeClaim")
          .put("claimName", name);
    }
    return template;
  }

  /** A kubeconfig with the token that a kubelet would mount in this pod. */
  Path kubeconfigOf(JsonNode pod) {
    String path =
        "%s/%s/serviceaccounts/%s/token"
            .formatted(
                Api.NAMESPACES,
                pod.at("/metadata/namespace").asString(),
                pod.at("/spec/serviceAccountName").asString());
    JsonNode request =
        Api.yaml(
            "spec: {boundObjectRef: {apiVersion: v1, kind: Pod, name: %s}}"
                .formatted(pod.at("/metadata/name")));
    return plane.kubeconfig(api.create(path, request).at("/status/token").asString());
  }

  boolean allows(String namespace, String account, String verb, String resource) {
    String review =
        """
        spec:
          user: system:serviceaccount:%s:%s
          resourceAttributes: {namespace: %s, verb: %s, resource: %s}
        """
            .formatted(namespace, account, Chart.NAMESPACE, verb, resource);
    return api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", Api.yaml(review))
        .at("/status/allowed")
        .asBoolean();
  }

  /** The rules that the API server says hold for this user in a namespace. */
  JsonNode rulesOf(String user, String namespace) {
    var request =
        HttpRequest.newBuilder(
                URI.create(plane.url() + "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"))
            .header("Authorization", "Bearer " + plane.adminToken())
            .header("Impersonate-User", user)
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    Api.yaml("spec: {namespace: " + namespace + "}").toString()))
            .build();
    return Json.MAPPER
        .readTree(Http.send(http, request).body())
        .required("status")
        .required("resourceRules");
  }

  /** Waits until the webhook has labelled the account, which turns the failure policy on. */
  void awaitStarted() {
    await()
        .atMost(Chart.LIMIT)
        .until(() -> api.get(STARTED_ACCOUNT).at("/metadata/labels").has(PolicyLabels.STARTED));
  }

  /** Leaves the release as if a replica had started and died, and waits for the first refusal. */
  void simulateOutage() {
    api.patch(STARTED_ACCOUNT, "metadata: {labels: {%s: 'true'}}".formatted(PolicyLabels.STARTED));
    await()
        .atMost(Chart.LIMIT)
        .until(() -> dryRun("default", PodJson.of("pod", 1)).message().contains(OUTAGE));
  }

  void putSecret(String name, Map<String, String> data) {
    ObjectNode secret = Json.object();
    secret.putObject("metadata").put("name", name);
    data.forEach(secret.putObject("stringData")::put);
    if (api.send("PUT", OBJECTS + "/secrets/" + name, secret).status() == 404) {
      api.create(OBJECTS + "/secrets", secret);
    }
  }

  Map<String, String> secret(String name) {
    Map<String, String> data = new HashMap<>();
    api.get(OBJECTS + "/secrets/" + name)
        .path("data")
        .forEachEntry((key, value) -> data.put(key, decode(value)));
    return data;
  }

  private static String decode(JsonNode base64) {
    return new String(Base64.getDecoder().decode(base64.asString("")), UTF_8);
  }

  /** Waits until each replica serves this certificate. */
  void awaitServing(List<Replica> replicas, String ca, String certificate) {
    Path caFile = Chart.write(sandbox.newFolder("trust").resolve("ca.crt"), ca);
    for (Replica replica : replicas) {
      await()
          .atMost(Chart.LIMIT)
          .ignoreExceptionsInstanceOf(SSLException.class)
          .untilAsserted(
              () ->
                  assertThat(replica.certificate(caFile))
                      .isEqualTo(
                          CertificateFactory.getInstance("X.509")
                              .generateCertificate(
                                  new ByteArrayInputStream(certificate.getBytes(UTF_8)))));
    }
  }

  Api.Answer dryRun(String namespace, PodJson pod) {
    return api.send("POST", Api.pods(namespace) + "?dryRun=All", pod.json());
  }

  /** Creates the pod, and returns it once it is bound. */
  JsonNode place(PodJson pod) {
    String path = Api.PODS + "/" + api.create(Api.PODS, pod.json()).at("/metadata/name").asString();
    return await()
        .atMost(Chart.LIMIT)
        .until(() -> api.get(path), now -> !Stage.nodeOf(now).isEmpty());
  }

  @Override
  public void close() {
    service.close();
    extenderService.close();
    sandbox.close();
  }
}
