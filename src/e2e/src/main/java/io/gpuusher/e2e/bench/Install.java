package io.gpuusher.e2e.bench;

import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Tool;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs what the Helm chart renders with Kafka on, as processes on loopback: the service and the
 * scheduler, with the webhook's registration and the admission policies. The scheduler's QPS limit
 * is raised, since it would otherwise be the only thing measured.
 */
final class Install {
  static final int QPS = 5000;
  private static final Map<String, String> POLICIES =
      Map.of(
          "ValidatingAdmissionPolicy",
          "validatingadmissionpolicies",
          "ValidatingAdmissionPolicyBinding",
          "validatingadmissionpolicybindings");

  /** The API server looks for changed policies once a second. */
  private static final Duration POLICY_DELAY = Duration.ofMillis(1200);

  private static final Duration WARM_UP_LIMIT = Duration.ofMinutes(2);

  final Server scheduler;

  private final Rig rig;
  private Server service;
  private boolean used;
  private final Api api;
  private final JsonNode webhook;
  private final List<JsonNode> policies;
  private final String schedulerName;

  Install(Rig rig, Sizes sizes) {
    Usher usher = rig.stage.usher();
    List<JsonNode> objects = render(rig, sizes);
    JsonNode files = first("ConfigMap", objects).path("data");

    ObjectNode settings = Api.yaml(files.path("usher.yaml").asString());
    settings.remove(List.of("webhook", "ops", "console"));
    settings.put("shutdownDelay", 0);
    settings.withObject("/events").remove("dataDir");
    String ca = rig.sandbox.authority().certFile().toString();
    withPair(settings.withObject("/extender"), usher.certificate())
        .put("address", Loopback.HOST)
        .put("clientCaFile", ca);
    this.rig = rig;
    this.api = rig.stage.api();
    this.schedulerName = settings.path("schedulerName").asString();
    this.service = rig.startUsher(settings.toString());
    awaitWarmUp();

    ObjectNode configuration = Api.yaml(files.path("scheduler.yaml").asString());
    // The scheduler is suspended between its turns, and must not lose its Lease meanwhile.
    configuration
        .withObject("/leaderElection")
        .put("leaseDuration", "2h")
        .put("renewDeadline", "1h");
    ObjectNode extender = configuration.withObject("/extenders/0");
    extender.put("urlPrefix", "https://" + Loopback.HOST + ":" + usher.port("extender"));
    withPair(extender.putObject("tlsConfig"), rig.sandbox.authority().client("kube-scheduler"))
        .put("caFile", ca);
    this.scheduler = rig.startScheduler(configuration.toString());

    this.webhook = first("MutatingWebhookConfiguration", objects);
    for (JsonNode entry : webhook.path("webhooks")) {
      ((ObjectNode) entry)
          .putObject("clientConfig")
          .put("url", usher.url("webhook") + "/mutate")
          .put("caBundle", rig.sandbox.authority().caBundle());
    }
    this.policies =
        objects.stream().filter(it -> POLICIES.containsKey(it.path("kind").asString())).toList();
    // This ServiceAccount marks the release as started, so the outage policy examines every pod as
    // it does in production.
    api.create(
        Api.NAMESPACES + "/" + Rig.NAMESPACE + "/serviceaccounts",
        Api.yaml(
            "metadata: {generateName: started-, labels: {%s: 'true'}}"
                .formatted(PolicyLabels.STARTED)));
    Stream.of(service, scheduler).forEach(Server::freeze);
  }

  Server service() {
    return service;
  }

  /** Replaces a service that has had a turn by one that has just started, and suspends that. */
  void coolDown() {
    if (used) {
      service = rig.restartUsher(service);
      awaitWarmUp();
      service.freeze();
    }
  }

  /**
   * Resumes the processes and registers the webhook. Returns once new pods are routed to the
   * chart's scheduler.
   */
  void resume() {
    used = true;
    Stream.of(service, scheduler).forEach(Server::thaw);
    policies.forEach(policy -> api.create(collectionOf(policy), policy));
    api.create(Stage.WEBHOOK, webhook);
    Rounds.pause(POLICY_DELAY);
    Wait.until("pods are routed", this::routes);
    Stream.of(service, scheduler).forEach(Server::settle);
  }

  /**
   * Unregisters the webhook and the policies and suspends the processes, so that the stock
   * scheduler can be measured alone.
   */
  void suspend() {
    policies.forEach(
        policy -> api.delete(collectionOf(policy) + "/" + policy.at("/metadata/name").asString()));
    api.delete(Stage.WEBHOOK);
    Rounds.pause(POLICY_DELAY);
    Wait.until("the webhook is no longer called", () -> !routes());
    service.settle();
    Stream.of(service, scheduler).forEach(Server::freeze);
  }

  /** A new service compiles its code in the background, as it would long before a real burst. */
  private void awaitWarmUp() {
    long start = System.nanoTime();
    Duration before = service.cpu();
    service.settle(WARM_UP_LIMIT);
    Rounds.progress(
        "the new service is idle after %d s, and %d s of CPU"
            .formatted(
                Duration.ofNanos(System.nanoTime() - start).toSeconds(),
                service.cpu().minus(before).toSeconds()));
  }

  private boolean routes() {
    return api.create(Api.PODS + "?dryRun=All", Pods.waiting(0))
        .at("/spec/schedulerName")
        .asString()
        .equals(schedulerName);
  }

  private static ObjectNode withPair(ObjectNode settings, CertifiedKey pair) {
    return settings
        .put("certFile", pair.certFile().toString())
        .put("keyFile", pair.keyFile().toString());
  }

  private static String collectionOf(JsonNode policy) {
    return "/apis/admissionregistration.k8s.io/v1/" + POLICIES.get(policy.path("kind").asString());
  }

  private static JsonNode first(String kind, List<JsonNode> objects) {
    return objects.stream()
        .filter(it -> it.path("kind").asString().equals(kind))
        .findFirst()
        .orElseThrow();
  }

  private static List<JsonNode> render(Rig rig, Sizes sizes) {
    Stream<String> values =
        Stream.of(
            "image.repository=example.test/gpu-usher",
            "kafka.bootstrapServers=" + rig.kafka.bootstrapServers(),
            "ports.extender=" + rig.stage.usher().port("extender"),
            "scheduler.bundled.qps=" + QPS);
    String manifests =
        Tool.HELM
            .command("template", "gpu-usher", Rig.ROOT.resolve("charts/gpu-usher"))
            .with("--namespace", Rig.NAMESPACE)
            .withAll(Stream.concat(values, sizes.values.stream()).map("--set="::concat).toList())
            .run(Duration.ofMinutes(1))
            .orThrow();
    return Documents.parse(manifests).stream().map(document -> document.root().node()).toList();
  }
}
