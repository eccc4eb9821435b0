package io.gpuusher.events.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.TopicConfig;

/**
 * The name and the configuration of the events topic.
 *
 * @param written the setting {@code events.topicConfig}, as the operator wrote it
 */
public record TopicSettings(String name, Map<String, String> written) {
  /**
   * The retention that monthly billing needs, since a month is billed during the following month.
   */
  public static final Duration LEAST_RETENTION = Duration.ofDays(62);

  private static final Duration RETENTION = Duration.ofDays(400);

  /**
   * Returns the configuration with which Usher creates the topic: its defaults, overridden by the
   * operator's settings.
   */
  Map<String, String> config() {
    Map<String, String> config = new HashMap<>();
    config.put(TopicConfig.RETENTION_MS_CONFIG, String.valueOf(RETENTION.toMillis()));
    config.put(TopicConfig.RETENTION_BYTES_CONFIG, "-1");
    config.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
    config.putAll(written);
    return config;
  }

  /** Returns a warning for the operator if this retention is too short for billing. */
  public Optional<String> shortRetention(Duration kept) {
    return kept.compareTo(LEAST_RETENTION) >= 0
        ? Optional.empty()
        : Optional.of(
            "the topic %s keeps events for %s, too short for a monthly bill; run: kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic %1$s --add-config retention.ms=%d"
                .formatted(
                    name,
                    kept.toDays() > 1 ? kept.toDays() + " days" : kept.toMinutes() + " minutes",
                    RETENTION.toMillis()));
  }
}
