package io.gpuusher.app.events;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ConfigOption;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.EventsConfig;
import io.gpuusher.app.config.Settings;
import io.gpuusher.events.EventSettings;
import io.gpuusher.events.kafka.KafkaSettings;
import io.gpuusher.events.kafka.TopicReader;
import io.gpuusher.events.kafka.TopicSettings;
import io.gpuusher.format.json.BadInput;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that select the Kafka brokers and the topic that {@code usher events} reads. */
final class SourceOptions {
  private static final String NO_KAFKA =
      "no Kafka to read: give --bootstrap-servers, or --config with events.kafka";

  @Spec(Spec.Target.MIXEE)
  private CommandSpec spec;

  @Mixin private ConfigOption config;

  @Option(
      names = {"-b", "--bootstrap-servers"},
      paramLabel = "HOST:PORT",
      description = "The Kafka brokers. Default: those in the setting events.kafka.")
  private @Nullable String servers;

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      description = "The topic. Default: the setting events.topic.")
  private @Nullable String topic;

  TopicReader reader(EventSettings settings) {
    KafkaSettings kafka =
        servers == null ? settings.kafka() : settings.kafka().withServers(servers);
    if (!kafka.isOn()) {
      throw new BadInput(NO_KAFKA);
    }
    try {
      return new TopicReader(
          kafka,
          topic == null
              ? settings.topic()
              : new TopicSettings(EventsConfig.topic(topic), Map.of()));
    } catch (IllegalArgumentException e) {
      throw new BadInput("--topic: " + e.getMessage());
    }
  }

  /**
   * Returns the settings. The installed release is consulted only if no option names a broker or a
   * settings file.
   */
  Settings settings() {
    if (servers != null || config.isGiven()) {
      return config.settings();
    }
    try (KubernetesClient client = config.connect(Runtimes.small())) {
      return config.settings(client, new Notes(spec));
    } catch (BadInput e) {
      throw new BadInput(NO_KAFKA + "; " + e.getMessage());
    }
  }
}
