package io.gpuusher.events.kafka;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * The properties under {@code events.kafka}, as the operator wrote them. Kafka is off if there are
 * none.
 */
public final class KafkaSettings {
  public static final KafkaSettings NONE = new KafkaSettings(Map.of(), Map.of());

  private final Map<String, String> written;
  private final Map<String, String> environment;
  private final LibraryLoader libraries;

  public KafkaSettings(Map<String, String> written, Map<String, String> environment) {
    this(written, environment, LibraryLoader.NONE);
  }

  private KafkaSettings(
      Map<String, String> written, Map<String, String> environment, LibraryLoader libraries) {
    this.libraries = libraries;
    this.written = Map.copyOf(written);
    this.environment = environment;
  }

  public KafkaSettings withServers(String servers) {
    Map<String, String> changed = new HashMap<>(written);
    changed.put("bootstrap.servers", servers);
    return new KafkaSettings(changed, environment, libraries);
  }

  /**
   * Returns these settings with a folder of further jars for the Kafka clients, or with none if it
   * is null.
   */
  public KafkaSettings withLibraries(@Nullable Path folder) {
    return new KafkaSettings(written, environment, new LibraryLoader(folder));
  }

  public boolean isOn() {
    return !written.isEmpty();
  }

  /**
   * Returns every mistake in the settings, each starting with its property and none quoting a
   * secret. A secret or a class that cannot be loaded does not count: it may appear later, and
   * stops only the stream.
   */
  public List<String> problems() {
    if (!isOn()) {
      return List.of();
    }
    ClientProperties properties = resolve();
    List<String> problems = new ArrayList<>(properties.mistakes());
    if (problems.isEmpty()) {
      try {
        ConfigDef definition = ProducerConfig.configDef();
        Map<String, Object> values = properties.forProducer();
        values
            .entrySet()
            .removeIf(
                entry ->
                    entry.getValue() instanceof String
                        && definition.configKeys().containsKey(entry.getKey())
                        && definition.configKeys().get(entry.getKey()).type
                            == ConfigDef.Type.CLASS);
        definition.parse(values);
      } catch (KafkaException e) {
        problems.add(properties.explain(e));
      }
    }
    return problems;
  }

  ClientProperties resolve() {
    return new ClientProperties(written, new SecretReferences(environment), libraries);
  }

  @Override
  public String toString() {
    return "KafkaSettings" + new TreeSet<>(written.keySet());
  }
}
