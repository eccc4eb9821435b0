package io.gpuusher.events.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.events.read.TopicCoverage;
import io.gpuusher.format.json.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads the topic from its start for {@code usher events}. It joins no consumer group, so it leaves
 * no state on the broker. Every method throws {@link BadInput} if Kafka cannot be read.
 */
public final class TopicReader implements AutoCloseable {
  /** Receives the records one at a time. */
  public interface Visitor {
    /** Handles a record, and returns whether to continue. */
    boolean visit(String value, Instant sent);
  }

  private final ClientProperties properties;
  private final Duration timeout;
  private final TopicSettings topic;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final List<TopicPartition> partitions;

  public TopicReader(KafkaSettings settings, TopicSettings topic) {
    this.topic = topic;
    properties = settings.resolve();
    timeout = properties.requestTimeout();
    if (!properties.problems().isEmpty()) {
      throw new BadInput("events.kafka: " + String.join("; ", properties.problems()));
    }
    try {
      consumer = properties.open(() -> new KafkaConsumer<>(properties.forConsumer()));
    } catch (KafkaException e) {
      throw unreadable(e);
    }
    try {
      partitions = assign();
    } catch (RuntimeException e) {
      close();
      throw e instanceof KafkaException failure ? unreadable(failure) : e;
    }
  }

  /**
   * Reads up to the end that the topic has at the time of the call. Returns false if the visitor
   * stops earlier.
   *
   * @param progress receives the fraction of the records that has been read
   */
  public boolean readToEnd(Visitor visitor, DoubleConsumer progress) {
    return call(
        () -> {
          Map<TopicPartition, Long> ends = consumer.endOffsets(partitions, timeout);
          long total = remaining(ends);
          long lastProgress = System.nanoTime();
          for (long left = total; left > 0; ) {
            if (!readMore(visitor)) {
              return false;
            }
            long before = left;
            left = remaining(ends);
            progress.accept(1 - (double) left / total);
            if (left < before) {
              lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > 3 * timeout.toNanos()) {
              throw new BadInput(
                  "Kafka stopped answering before the end of the topic " + topic.name());
            }
          }
          return true;
        });
  }

  /** Polls once for new records, and returns whether the visitor wants more. */
  public boolean readMore(Visitor visitor) {
    for (ConsumerRecord<byte[], byte[]> record :
        call(() -> consumer.poll(Duration.ofMillis(200)))) {
      if (record.value() != null
          && !visitor.visit(
              new String(record.value(), UTF_8), Instant.ofEpochMilli(record.timestamp()))) {
        return false;
      }
    }
    return true;
  }

  /** Returns the first offset that each partition still has, with the time of that record. */
  public List<TopicCoverage.Start> starts() {
    return call(
        () -> {
          Map<TopicPartition, OffsetAndTimestamp> oldest =
              consumer.offsetsForTimes(
                  partitions.stream().collect(Collectors.toMap(each -> each, each -> 0L)), timeout);
          Map<TopicPartition, Long> offsets = consumer.beginningOffsets(partitions, timeout);
          return partitions.stream()
              .map(
                  each -> {
                    OffsetAndTimestamp first = oldest.get(each);
                    return new TopicCoverage.Start(
                        offsets.getOrDefault(each, 0L),
                        first == null ? null : Instant.ofEpochMilli(first.timestamp()));
                  })
              .toList();
        });
  }

  /**
   * Returns advice for the operator if the topic's retention is known to be too short for billing.
   */
  public Optional<String> shortRetention() {
    return call(
        () -> {
          try (var admin = new TopicAdmin(topic, properties)) {
            return admin.retention().flatMap(topic::shortRetention);
          }
        });
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private List<TopicPartition> assign() {
    List<TopicPartition> all =
        IntStream.range(0, consumer.partitionsFor(topic.name(), timeout).size())
            .mapToObj(each -> new TopicPartition(topic.name(), each))
            .toList();
    if (all.isEmpty()) {
      throw new BadInput(
          "the topic " + topic.name() + " does not exist; the service creates it as it starts");
    }
    consumer.assign(all);
    consumer.seekToBeginning(all);
    return all;
  }

  private long remaining(Map<TopicPartition, Long> ends) {
    return ends.entrySet().stream()
        .mapToLong(end -> Math.max(0, end.getValue() - consumer.position(end.getKey(), timeout)))
        .sum();
  }

  private <T> T call(Supplier<T> request) {
    try {
      return request.get();
    } catch (KafkaException e) {
      throw unreadable(e);
    }
  }

  private BadInput unreadable(KafkaException failure) {
    return new BadInput(
        "cannot read Kafka at " + properties.servers() + ": " + properties.explain(failure));
  }
}
