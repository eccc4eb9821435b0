package io.gpuusher.controllers.certificate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhook;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Keeps one Secret, the webhook's CA bundle and this replica's files in step, in that order, so
 * that no certificate is served before it is trusted. Every replica runs one for each certificate.
 */
public final class CertificateController {
  private static final Logger LOG = LoggerFactory.getLogger(CertificateController.class);
  private static final Duration RESYNC = Duration.ofMinutes(1);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Time for every API server to learn of a new CA. */
  private static final Duration PROPAGATION = Duration.ofSeconds(3);

  private final @Nullable SharedObject<MutatingWebhookConfiguration> webhook;
  private final CertificateSecret secret;
  private final InstantSource clock;
  private final Semaphore changes = new Semaphore(0);
  private final CountDownLatch written = new CountDownLatch(1);
  private String lastProblem = "";

  public CertificateController(
      KubernetesClient client,
      String namespace,
      CertificateSettings settings,
      InstantSource clock) {
    this.clock = clock;
    String configuration = settings.webhookConfiguration();
    webhook =
        configuration == null
            ? null
            : new SharedObject<>(
                client.resources(MutatingWebhookConfiguration.class).withName(configuration));
    secret = new CertificateSecret(client, namespace, settings);
  }

  /** Blocks until the files are there, and then goes on in the background until the JVM ends. */
  public void start() throws InterruptedException {
    Thread thread = new Thread(this::run, "certificates");
    thread.setDaemon(true);
    thread.start();
    written.await();
    secret.watch(changes::release);
    if (webhook != null) {
      webhook.watch(changes::release);
    }
  }

  private void run() {
    try {
      while (true) {
        Duration pause = attempt();
        if (changes.tryAcquire(pause.toMillis(), TimeUnit.MILLISECONDS)) {
          changes.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns how long to wait, unless something changes. */
  private Duration attempt() throws InterruptedException {
    try {
      reconcile();
      written.countDown();
      lastProblem = "";
      return RESYNC;
    } catch (IOException | RuntimeException e) {
      if (e instanceof KubernetesClientException refused
          && refused.getCode() == HttpURLConnection.HTTP_CONFLICT) {
        return Duration.ZERO;
      }
      String problem = KubernetesClients.explain(e);
      if (!problem.equals(lastProblem)) {
        LOG.atWarn().addKeyValue("cause", problem).log("cannot keep the certificate up to date");
      }
      lastProblem = problem;
      return RETRY;
    }
  }

  private void reconcile() throws IOException, InterruptedException {
    if (webhook == null) {
      secret.renew(clock.instant());
    } else {
      // The configuration is read first, so that a bundle from an outdated Secret meets a conflict.
      var configuration = webhook.get();
      secret.renew(clock.instant());
      if (configuration.isPresent()) {
        trust(webhook, configuration.get());
      }
      if (secret.caHasChanged()) {
        Thread.sleep(PROPAGATION.toMillis());
      }
    }
    secret.copy();
  }

  private void trust(
      SharedObject<MutatingWebhookConfiguration> object,
      MutatingWebhookConfiguration configuration) {
    List<String> stored =
        configuration.getWebhooks().stream().map(CertificateController::bundleOf).toList();
    String wanted = Renewal.bundle(secret.ca(), stored, clock.instant());
    if (stored.stream().allMatch(wanted::equals)) {
      return;
    }
    ObjectNode change = Json.object();
    for (MutatingWebhook entry : configuration.getWebhooks()) {
      change
          .withArrayProperty("webhooks")
          .addObject()
          .put("name", entry.getName())
          .putObject("clientConfig")
          .put("caBundle", wanted.getBytes(UTF_8));
    }
    object.patch(configuration, change);
    LOG.info("set the webhook's CA bundle");
  }

  private static String bundleOf(MutatingWebhook entry) {
    String encoded = requireNonNullElse(entry.getClientConfig().getCaBundle(), "");
    return new String(Base64.getDecoder().decode(encoded), UTF_8);
  }
}
