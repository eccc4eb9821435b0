package io.gpuusher.e2e.stage;

import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Kafka;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import tools.jackson.databind.JsonNode;

/**
 * Reads a topic with a plain Kafka consumer, so that tests can check the event stream without
 * Usher's own reader.
 */
public record Records(Kafka kafka, String topic) {
  public <T> List<ConsumerRecord<String, T>> read(Deserializer<T> values) {
    Map<String, Object> properties =
        Map.of(
            "bootstrap.servers",
            kafka.bootstrapServers(),
            "allow.auto.create.topics",
            false,
            "fetch.max.wait.ms",
            10,
            // Tests poll with a new consumer each time, and its metrics would cost more than a
            // read.
            "metric.reporters",
            "",
            "enable.metrics.push",
            false);
    try (var consumer = new KafkaConsumer<>(properties, new StringDeserializer(), values)) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(each -> new TopicPartition(topic, each.partition()))
              .toList();
      consumer.assign(partitions);
      List<ConsumerRecord<String, T>> records = new ArrayList<>();
      if (!partitions.isEmpty()) {
        consumer.seekToBeginning(partitions);
        Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
        while (ends.entrySet().stream()
            .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
          consumer.poll(Duration.ofMillis(50)).forEach(records::add);
        }
      }
      return records;
    }
  }

  /** Returns every event of the topic, including those that were published twice. */
  public List<JsonNode> events() {
    return read(new StringDeserializer()).stream()
        .map(record -> Json.MAPPER.readTree(record.value()))
        .toList();
  }

  /**
   * Waits until the pod has an event with the given {@link #verb}, and returns all the pod's
   * events.
   */
  public List<JsonNode> await(String uid, String lastVerb) {
    Wait.until(uid + " is " + lastVerb, () -> verbs(of(uid)).contains(lastVerb));
    return of(uid);
  }

  public List<JsonNode> of(String uid) {
    return events().stream()
        .filter(event -> event.at("/data/pod/uid").asString("").equals(uid))
        .toList();
  }

  public List<String> gaps() {
    return events().stream()
        .filter(event -> verb(event).equals("gap"))
        .map(event -> event.at("/data/cause").asString())
        .toList();
  }

  public static List<String> verbs(List<JsonNode> events) {
    return events.stream().map(Records::verb).toList();
  }

  /**
   * Returns the verb in an event's type, such as {@code placed} for {@code
   * io.gpuusher.pod.placed.v1}.
   */
  public static String verb(JsonNode event) {
    return event.get("type").asString().split("\\.", -1)[3];
  }

  public static String uidOf(JsonNode object) {
    return object.at("/metadata/uid").asString();
  }
}
