package io.gpuusher.events.kafka;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The Kafka client properties for one connection: the operator's settings with their secret
 * references filled in, plus Usher's defaults. A new instance reads the secrets again.
 */
final class ClientProperties {
  private static final Pattern SENSITIVE =
      Pattern.compile(".*(password|secret|token|jaas\\.config|keystore\\.key)");
  private static final Map<String, Set<String>> FIXED =
      Map.of("acks", Set.of("all", "-1"), "enable.idempotence", Set.of("true"));
  private static final Set<String> OURS =
      Set.of("key.serializer", "value.serializer", "transactional.id", "partitioner.ignore.keys");

  private static final String API_TIMEOUT = "default.api.timeout.ms";

  /**
   * This is Kafka's own default. Azure Event Hubs may hold a request for 20 s, and permits no
   * shorter timeout than that.
   */
  private static final int DEFAULT_REQUEST_TIMEOUT_MILLIS = 30_000;

  private final Map<String, String> values = new TreeMap<>();
  private final List<String> mistakes = new ArrayList<>();
  private final List<String> unread = new ArrayList<>();
  private final SecretReferences secrets;
  private final LibraryLoader libraries;

  ClientProperties(Map<String, String> written, SecretReferences secrets, LibraryLoader libraries) {
    this.libraries = libraries;
    this.secrets = secrets;
    // If config.providers is set, Kafka resolves references of the same syntax itself.
    boolean ownProviders = written.containsKey("config.providers");
    new TreeMap<>(written).forEach((key, value) -> add(key, value, ownProviders));
    if (written.getOrDefault("bootstrap.servers", "").isBlank()) {
      mistakes.add("bootstrap.servers: is required");
    }
    if (problems().isEmpty()) {
      mistakes.addAll(JaasConfig.apply(values));
      OAuth.complete(values);
    }
  }

  /** Returns the mistakes in the settings themselves, which stop the service at startup. */
  List<String> mistakes() {
    return mistakes;
  }

  /** Returns the mistakes, and also the secret references that cannot be read at the moment. */
  List<String> problems() {
    return Stream.concat(mistakes.stream(), unread.stream()).toList();
  }

  /** Creates a Kafka client that can use the configured libraries and OAuth server to log in. */
  <T> T open(Supplier<T> client) {
    OAuth.allowWhatIsNamed(values);
    return libraries.open(client);
  }

  String servers() {
    return secrets.scrub(values.getOrDefault("bootstrap.servers", ""));
  }

  /** Returns {@code request.timeout.ms}, the time to wait for one answer from a broker. */
  Duration requestTimeout() {
    return Duration.ofMillis(millis("request.timeout.ms").orElse(DEFAULT_REQUEST_TIMEOUT_MILLIS));
  }

  /**
   * Returns a numeric setting. A malformed value counts as absent, since Kafka reports it when a
   * client is created.
   */
  private Optional<Integer> millis(String key) {
    return Optional.of(values.getOrDefault(key, "").strip())
        .filter(text -> text.matches("\\d{1,9}"))
        .map(Integer::valueOf);
  }

  /**
   * Returns the admin client's properties. By default a call times out after a single request's
   * time, since the sender logs the cause and tries again.
   */
  Map<String, Object> forAdmin() {
    Map<String, Object> properties = common();
    properties.put(
        API_TIMEOUT, Math.max(millis(API_TIMEOUT).orElse(0), (int) requestTimeout().toMillis()));
    return properties;
  }

  Map<String, Object> forProducer() {
    Map<String, Object> properties = common();
    properties.putIfAbsent("max.block.ms", requestTimeout().toMillis());
    // Azure Event Hubs refuses a request above 1,046,528 bytes.
    properties.putIfAbsent("max.request.size", 1_000_000);
    properties.putIfAbsent("linger.ms", 2);
    properties.putIfAbsent("batch.size", 65_536);
    properties.put(ProducerConfig.ACKS_CONFIG, "all");
    properties.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
    properties.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, StringSerializer.class);
    properties.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, StringSerializer.class);
    return properties;
  }

  Map<String, Object> forConsumer() {
    Map<String, Object> properties = common();
    properties.put("enable.auto.commit", false);
    properties.put("allow.auto.create.topics", false);
    properties.put("auto.offset.reset", "earliest");
    properties.put("key.deserializer", ByteArrayDeserializer.class);
    properties.put("value.deserializer", ByteArrayDeserializer.class);
    return properties;
  }

  /**
   * Returns advice for a Kafka user who lacks authorization. Under MSK's IAM no action implies
   * another, so all are listed.
   */
  String rightsToWrite() {
    boolean iam =
        values.values().stream().anyMatch(it -> it.contains("software.amazon.msk.auth.iam"));
    return iam
        ? "allow kafka-cluster:Connect and WriteDataIdempotently on the cluster, and DescribeTopic and WriteData on the topic"
        : "grant Write on it";
  }

  /** Describes a client's failure on one line, with all secrets removed. */
  String explain(Throwable failure) {
    Set<String> parts = new LinkedHashSet<>();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      boolean wrapper = cause instanceof ExecutionException || cause instanceof CompletionException;
      if (JaasConfig.isSyntaxError(cause)) {
        return "sasl.jaas.config cannot be parsed; sasl.username and sasl.password need no quoting";
      }
      if (cause instanceof NoSuchFileException) {
        parts.add("no such file");
      } else if (!wrapper) {
        parts.add(requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()));
      }
    }
    return Text.plain(secrets.scrub(String.join(": ", parts)), 500);
  }

  private Map<String, Object> common() {
    Map<String, Object> properties = new HashMap<>(values);
    properties.putIfAbsent("client.id", "gpu-usher");
    properties.putIfAbsent("enable.metrics.push", false);
    // Azure Event Hubs drops a connection that is idle for 240 s.
    properties.putIfAbsent("connections.max.idle.ms", 180_000);
    properties.putIfAbsent("metadata.max.age.ms", 180_000);
    return properties;
  }

  private void add(String key, String written, boolean asWritten) {
    try {
      String value = asWritten ? written : secrets.fillIn(written);
      if (SENSITIVE.matcher(key).matches()) {
        secrets.hide(value);
      }
      values.put(key, value);
      Set<String> accepted = FIXED.get(key);
      if (accepted != null && !accepted.contains(value.strip().toLowerCase(Locale.ROOT))) {
        mistakes.add(key + ": must be " + Collections.max(accepted) + ", or events could be lost");
      } else if (OURS.contains(key)) {
        mistakes.add(key + ": cannot be set");
      }
    } catch (IllegalArgumentException e) {
      unread.add(key + ": " + e.getMessage());
    }
  }
}
