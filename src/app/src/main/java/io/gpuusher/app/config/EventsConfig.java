package io.gpuusher.app.config;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.KubernetesNames;
import io.gpuusher.core.text.Text;
import io.gpuusher.events.EventSettings;
import io.gpuusher.events.kafka.KafkaSettings;
import io.gpuusher.events.kafka.TopicSettings;
import io.gpuusher.format.json.Field;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The {@code events} settings. */
public record EventsConfig(EventSettings settings) {
  private static final Pattern TOPIC = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");

  public static EventsConfig read(Section events) {
    EventSettings defaults = EventSettings.DEFAULT;
    var kafka =
        new KafkaSettings(events.textMap("kafka"), System.getenv())
            .withLibraries(events.path("libraries"));
    if (events.isServing()) {
      kafka.problems().forEach(problem -> events.mistake("events.kafka: " + problem));
    }
    List<String> podLabels = events.texts("podLabels", defaults.podLabels());
    podLabels.stream()
        .filter(key -> !KubernetesNames.isLabelKey(key))
        .forEach(key -> events.mistake("podLabels", Text.quote(key) + " is not a label key"));
    long outboxMiB = events.integer("outboxMiB", (int) (defaults.outboxBytes() >> 20), 1, 1 << 20);
    return new EventsConfig(
        new EventSettings(
            podLabels,
            kafka,
            new TopicSettings(
                events.value("topic", defaults.topic().name(), value -> topic(value.text())),
                events.value("topicConfig", Map.of(), EventsConfig::topicConfig)),
            requireNonNullElse(events.path("dataDir"), defaults.dataDir()),
            outboxMiB << 20,
            Duration.ofSeconds(
                events.integer("leaseSeconds", (int) defaults.lease().toSeconds(), 2, 300))));
  }

  private static Map<String, String> topicConfig(Field written) {
    Map<String, String> config = new HashMap<>();
    for (String key : written.keys()) {
      Field value = written.get(key).required();
      String text = value.text().strip();
      if (text.matches("\\d(\\.\\d+)?[eE]\\+?\\d\\d?")) {
        // Helm renders large numbers in scientific notation, which Kafka does not accept.
        text = new BigDecimal(text).toPlainString();
      }
      if (key.matches(".*\\.(ms|bytes)") && !text.matches("-?\\d{1,19}")) {
        throw value.bad("expected a whole number without a unit, found " + Text.quote(text));
      }
      if (key.equals("cleanup.policy") && text.contains("compact")) {
        throw value.bad("compaction would delete events that a bill needs");
      }
      config.put(key, text);
    }
    return config;
  }

  /** Throws {@link IllegalArgumentException} for a name that Kafka would refuse. */
  public static String topic(String name) {
    if (!TOPIC.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "expected 1 to 249 letters, digits, dots, dashes or underscores");
    }
    return name;
  }
}
