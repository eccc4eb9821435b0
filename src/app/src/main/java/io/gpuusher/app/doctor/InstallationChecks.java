package io.gpuusher.app.doctor;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.Installation;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.cluster.workload.DryRunQuestion;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.text.Text;
import io.gpuusher.events.lease.KubernetesLease;
import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.format.json.Field;
import io.gpuusher.insight.doctor.Finding;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Checks for {@code usher doctor} that the installed release works: the webhook mutates a GPU pod,
 * and events arrive in Kafka.
 *
 * @param note receives a message for each check that could not be made
 */
record InstallationChecks(KubernetesClient client, Settings settings, Consumer<String> note) {
  private static final int NAMESPACES_TRIED = 3;

  /**
   * How far the event checkpoint may lag. A healthy publisher is a second or two behind, and the
   * rest allows for clock skew between this machine and the cluster.
   */
  private static final Duration MAX_LAG = Duration.ofSeconds(30);

  List<Finding> check(Fleet fleet) {
    Installation release = Installation.find(new ApiClient(client));
    List<Field> entries = release.webhooks();
    if (entries == null) {
      note.accept("the installation is not checked, since you may not list webhooks");
      return List.of();
    }
    if (entries.isEmpty()) {
      return release.settings().isEmpty()
          ? List.of()
          : List.of(
              Finding.of(
                  Finding.Code.WEBHOOK_BROKEN,
                  Finding.Severity.ERROR,
                  "the release " + release.configMap() + " has no webhook registered",
                  "upgrade the release, which registers it again",
                  List.of()));
    }
    return Stream.concat(webhook(entries, fleet).stream(), events().stream()).toList();
  }

  /**
   * Creates a GPU pod by dry run, and reports a finding if the webhook did not mutate it. Several
   * namespaces are tried, because a refusal by a quota or by an unrelated policy says nothing about
   * the webhook.
   */
  private Optional<Finding> webhook(List<Field> entries, Fleet fleet) {
    Map<String, String> labels = new HashMap<>();
    for (Requirement wanted :
        ConstraintsDecoder.labelSelector(entries.get(0).get("objectSelector"))) {
      if (!wanted.matches(labels)) {
        labels.put(wanted.key(), wanted.values().stream().findFirst().orElse("true"));
      }
    }
    String resource = settings.resources().patterns().get(0).pattern().replaceAll("[*?]", "x");
    String refusal = "its selector matches no namespace";
    for (String namespace : namespaces(entries, fleet)) {
      ApiClient.DryRun run =
          new ApiClient(client).dryRun(namespace, DryRunQuestion.gpuPod(labels, resource));
      refusal = Text.plain(run.refusal(), 600);
      if (run.pod().at("/metadata/annotations").has(NeedsJson.ANNOTATION)) {
        return Optional.empty();
      }
      // No status code says which admission step refused. The API server's message names a webhook
      // that failed or denied, and quotes the message of a policy.
      if (refusal.isEmpty()
          || refusal.contains("pods.gpu-usher.io")
          || refusal.contains(PolicyLabels.REFUSAL)) {
        return Optional.of(
            Finding.of(
                Finding.Code.WEBHOOK_BROKEN,
                Finding.Severity.ERROR,
                "a dry-run GPU pod in the namespace "
                    + namespace
                    + (refusal.isEmpty() ? " came back unchanged" : " was refused: " + refusal),
                "check that a replica is ready, that the API server can reach it, and that the webhook's caBundle signed its certificate",
                List.of()));
      }
    }
    note.accept("the webhook is not checked: " + refusal);
    return Optional.empty();
  }

  /** Returns a few namespaces that the webhook's selector matches, with the kubeconfig's first. */
  private List<String> namespaces(List<Field> entries, Fleet fleet) {
    return Stream.concat(
            Stream.of(requireNonNullElse(client.getNamespace(), "default")),
            fleet.cluster().namespaceLabels().keySet().stream().sorted())
        .distinct()
        .filter(
            name ->
                entries.stream()
                    .anyMatch(
                        entry ->
                            ConstraintsDecoder.labelSelector(entry.get("namespaceSelector"))
                                .stream()
                                .allMatch(it -> it.matches(fleet.cluster().labelsOf(name)))))
        .limit(NAMESPACES_TRIED)
        .toList();
  }

  /**
   * Reports a finding if events have stopped arriving in Kafka. The check reads the checkpoint in
   * the publisher's Lease, so this machine needs no connection to Kafka.
   */
  private Optional<Finding> events() {
    if (!settings.events().settings().kafka().isOn()) {
      return Optional.empty();
    }
    Checkpoint checkpoint;
    try {
      checkpoint =
          new KubernetesLease(client, settings.namespace(client), InstantSource.system())
              .read()
              .checkpoint();
    } catch (KubernetesClientException e) {
      note.accept("the events are not checked: " + KubernetesClients.explain(e));
      return Optional.empty();
    }
    Instant until = requireNonNullElse(checkpoint, Checkpoint.NONE).mark().watchedUntil();
    return until.plus(MAX_LAG).isAfter(Instant.now())
        ? Optional.empty()
        : Optional.of(
            Finding.of(
                Finding.Code.EVENTS_STUCK,
                Finding.Severity.ERROR,
                "Kafka has taken no event"
                    + (until.equals(Instant.EPOCH)
                        ? " yet"
                        : " since " + until.truncatedTo(ChronoUnit.SECONDS)),
                "see the replicas' log, which names the cause; events are kept until the outbox is full",
                List.of()));
  }
}
