package io.gpuusher.events;

import io.gpuusher.events.kafka.KafkaSettings;
import io.gpuusher.events.kafka.TopicSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The settings under {@code events}. */
public record EventSettings(
    List<String> podLabels,
    KafkaSettings kafka,
    TopicSettings topic,
    Path dataDir,
    long outboxBytes,
    Duration lease) {
  public static final EventSettings DEFAULT =
      new EventSettings(
          List.of(
              "team",
              "project",
              "cost-center",
              "app.kubernetes.io/part-of",
              "kueue.x-k8s.io/queue-name"),
          KafkaSettings.NONE,
          new TopicSettings("gpu-usher.placements", Map.of()),
          Path.of("./usher-data"),
          256L << 20,
          Duration.ofSeconds(10));
}
