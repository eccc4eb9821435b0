package io.gpuusher.controllers.certificate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The Secret that holds a CA and a certificate, together with this replica's copy of it in files.
 * Only the thread of {@link CertificateController} may read or change it.
 */
final class CertificateSecret {
  private static final Logger LOG = LoggerFactory.getLogger(CertificateSecret.class);

  private final KubernetesClient client;
  private final String namespace;
  private final SharedObject<Secret> object;
  private final CertificateSettings settings;
  private ObjectMeta lastSeen = new ObjectMeta();
  private Map<String, String> data = Map.of();
  private Map<String, String> copied = Map.of();

  CertificateSecret(KubernetesClient client, String namespace, CertificateSettings settings) {
    this.client = client;
    this.namespace = namespace;
    this.settings = settings;
    object =
        new SharedObject<>(
            client.resources(Secret.class).inNamespace(namespace).withName(settings.secret()));
  }

  void watch(Runnable changed) {
    object.watch(changed);
  }

  /**
   * Reads the Secret, and fills or renews it if necessary. If another replica wrote it first, this
   * throws with status 409.
   */
  void renew(Instant now) {
    Secret secret = object.get().orElseGet(this::createAgain);
    Map<String, String> stored = new HashMap<>();
    secret
        .getData()
        .forEach(
            (key, value) -> stored.put(key, new String(Base64.getDecoder().decode(value), UTF_8)));
    // A forced sync of Argo CD empties the Secret but keeps its UID. Unlike a deletion, that is no
    // request for a new CA, so the old content is restored.
    boolean sameSecret = secret.getMetadata().getUid().equals(lastSeen.getUid());
    boolean restore = stored.isEmpty() && (sameSecret || settings.pinned());
    Map<String, String> wanted =
        Renewal.secret(restore ? data : stored, settings.purpose(), settings.hosts(), now);
    if (!wanted.equals(stored)) {
      ObjectNode change = Json.object();
      wanted.forEach(change.putObject("stringData")::put);
      object.patch(secret, change);
      LOG.atInfo().addKeyValue("secret", settings.secret()).log("stored a certificate");
    }
    lastSeen = secret.getMetadata();
    data = wanted;
  }

  /**
   * Creates the deleted Secret again, empty. It uses server-side apply, because RBAC cannot
   * restrict a plain create to one name. Helm's ownership label and annotations are kept, so that
   * an uninstall still removes the Secret.
   */
  private Secret createAgain() {
    Secret empty =
        new SecretBuilder()
            .withNewMetadata()
            .withName(settings.secret())
            .withLabels(withPrefix("app.kubernetes.io/managed-by", lastSeen.getLabels()))
            .withAnnotations(withPrefix("meta.helm.sh/", lastSeen.getAnnotations()))
            .endMetadata()
            .build();
    Secret created =
        client
            .resource(empty)
            .inNamespace(namespace)
            .fieldManager(SharedObject.MANAGER)
            .serverSideApply();
    LOG.atWarn().addKeyValue("secret", settings.secret()).log("created a missing Secret again");
    return created;
  }

  private static Map<String, String> withPrefix(String prefix, Map<String, String> entries) {
    Map<String, String> kept = new HashMap<>(entries);
    kept.keySet().removeIf(key -> !key.startsWith(prefix));
    return kept;
  }

  String ca() {
    return data.getOrDefault(Renewal.CA, "");
  }

  /** Returns whether this replica's files were written under an earlier CA than the Secret's. */
  boolean caHasChanged() {
    return !copied.getOrDefault(Renewal.CA, ca()).equals(ca());
  }

  /** Writes this replica's files. Each is replaced by an atomic move. */
  void copy() throws IOException {
    if (data.equals(copied)) {
      return;
    }
    for (String key : settings.purpose().files()) {
      Path draft = Files.createTempFile(settings.folder(), key, null);
      Files.writeString(draft, data.getOrDefault(key, ""));
      Files.move(draft, settings.folder().resolve(key), ATOMIC_MOVE);
    }
    copied = data;
  }
}
