package io.gpuusher.controllers.certificate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhook;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.RepeatingThread;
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
 * Generates and renews one of the service's own certificates. Every replica runs one controller for
 * each certificate, and they agree through optimistic locking on the Secret.
 *
 * <p>Each reconciliation updates the Secret, then the webhook's CA bundle, and then this replica's
 * files. That order ensures that no certificate is served before the API server trusts it.
 */
public final class CertificateController {
  private static final Logger LOG = LoggerFactory.getLogger(CertificateController.class);
  private static final Duration RESYNC = Duration.ofMinutes(1);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** How long to wait for every API server to load a new CA bundle. */
  private static final Duration PROPAGATION = Duration.ofSeconds(3);

  private final @Nullable SharedObject<MutatingWebhookConfiguration> webhook;
  private final CertificateSecret secret;
  private final InstantSource clock;
  private final Semaphore changes = new Semaphore(0);
  private final CountDownLatch written = new CountDownLatch(1);
  private final RepeatingThread thread =
      new RepeatingThread(
          "certificates", "keep the certificate up to date", RETRY, this::step, () -> {});
  private boolean upToDate;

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

  /**
   * Blocks until the certificate's files are written, and then keeps them current in the
   * background.
   */
  public void start() throws InterruptedException {
    thread.start();
    written.await();
    secret.watch(changes::release);
    if (webhook != null) {
      webhook.watch(changes::release);
    }
  }

  /** Waits for a change or the next resync, unless the last attempt failed, and then reconciles. */
  private void step() throws IOException, InterruptedException {
    if (upToDate && changes.tryAcquire(RESYNC.toMillis(), TimeUnit.MILLISECONDS)) {
      changes.drainPermits();
    }
    upToDate = false;
    try {
      reconcile();
      upToDate = true;
      written.countDown();
    } catch (KubernetesClientException e) {
      // A conflict means that another replica wrote first. The next step reads what it wrote.
      if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
        throw e;
      }
    }
  }

  void reconcile() throws IOException, InterruptedException {
    if (webhook == null) {
      secret.renew(clock.instant());
    } else {
      // The configuration is read before the Secret. If another replica replaces the CA in between,
      // a patch with the outdated bundle then fails with a conflict.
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
