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

/** One Secret with a CA and a certificate, and this replica's copy. It belongs to one thread. */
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

  /** Reads the Secret, and fills or renews it if that is due. Of two replicas, the first wins. */
  void renew(Instant now) {
    Secret secret = object.get().orElseGet(this::createAgain);
    Map<String, String> stored = new HashMap<>();
    secret
        .getData()
        .forEach(
            (key, value) -> stored.put(key, new String(Base64.getDecoder().decode(value), UTF_8)));
    // A forced sync of Argo CD empties the Secret and keeps its UID. That asks for no new CA.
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
   * Creates the deleted Secret again, empty. RBAC can hold a creation to one name only if it is a
   * server-side apply. Helm's marks of ownership are kept, so that an uninstall removes the Secret.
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

  /** Whether the copy is of an earlier CA. */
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
