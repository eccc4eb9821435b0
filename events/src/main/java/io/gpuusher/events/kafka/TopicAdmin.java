package io.gpuusher.events.kafka;

import static java.util.Objects.requireNonNull;

import io.gpuusher.events.publish.EventSink;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates and describes the topic. Calls block, and fail with a {@link KafkaException}. */
final class TopicAdmin implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TopicAdmin.class);

  private final TopicSettings topic;
  private final ConfigResource resource;
  private final ClientProperties properties;
  private final Admin admin;

  TopicAdmin(TopicSettings topic, ClientProperties properties) {
    this.topic = topic;
    this.properties = properties;
    resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
    admin = properties.open(() -> Admin.create(properties.forAdmin()));
  }

  /** Returns the topic's state, after creating the topic if it is missing. */
  EventSink.TopicState ensure() throws EventSink.Unavailable {
    try {
      try {
        return describe();
      } catch (UnknownTopicOrPartitionException e) {
        create();
        return describeNew();
      }
    } catch (AuthorizationException | PolicyViolationException e) {
      throw new EventSink.Unavailable(
          "the broker does not let this user create or see the topic %s; create it, and %s (%s)"
              .formatted(topic.name(), properties.rightsToWrite(), properties.explain(e)));
    }
  }

  /** Returns the topic's retention, or empty if this Kafka user may not read it. */
  Optional<Duration> retention() {
    return retentionEntry()
        .map(entry -> Long.parseLong(entry.value()))
        .map(millis -> Duration.ofMillis(millis < 0 ? Long.MAX_VALUE : millis));
  }

  /**
   * Applies Usher's topic settings if the topic has no retention of its own. That happens when a
   * producer sends to a deleted topic, and the broker creates it again with the broker's defaults.
   */
  void configureIfCreatedByBroker() {
    if (retentionEntry()
        .filter(entry -> entry.source() != ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
        .isEmpty()) {
      return;
    }
    List<AlterConfigOp> changes =
        topic.config().entrySet().stream()
            .map(
                each ->
                    new AlterConfigOp(
                        new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
            .toList();
    try {
      await(admin.incrementalAlterConfigs(Map.of(resource, changes)).all());
    } catch (ApiException e) {
      LOG.atWarn()
          .addKeyValue("cause", properties.explain(e))
          .log("cannot apply events.topicConfig");
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private Optional<ConfigEntry> retentionEntry() {
    try {
      return Optional.ofNullable(
              await(admin.describeConfigs(List.of(resource)).all()).get(resource))
          .map(config -> config.get(TopicConfig.RETENTION_MS_CONFIG))
          .filter(entry -> entry.value() != null);
    } catch (ApiException e) {
      return Optional.empty();
    }
  }

  /**
   * Creates the topic. A hosted broker may refuse Usher's defaults, and is then asked for only the
   * operator's settings.
   */
  private void create() {
    try {
      create(topic.config());
    } catch (PolicyViolationException | InvalidConfigurationException e) {
      create(topic.written());
    }
  }

  private void create(Map<String, String> config) {
    try {
      var wanted = new NewTopic(topic.name(), Optional.empty(), Optional.empty()).configs(config);
      await(admin.createTopics(List.of(wanted)).all());
      LOG.atInfo().addKeyValue("topic", topic.name()).log("created the topic");
    } catch (TopicExistsException e) {
      LOG.debug("another client has created the topic", e);
    }
  }

  /**
   * Describes a topic that was just created, with retries, because a broker learns of a new topic
   * only after a moment.
   */
  private EventSink.TopicState describeNew() {
    for (int attempt = 0; attempt < 20; attempt++) {
      try {
        return describe();
      } catch (UnknownTopicOrPartitionException e) {
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
    }
    return describe();
  }

  private EventSink.TopicState describe() {
    TopicDescription found =
        requireNonNull(
            await(admin.describeTopics(List.of(topic.name())).allTopicNames()).get(topic.name()));
    List<TopicPartition> partitions =
        IntStream.range(0, found.partitions().size())
            .mapToObj(each -> new TopicPartition(topic.name(), each))
            .toList();
    return new EventSink.TopicState(
        String.valueOf(found.topicId()),
        offsets(partitions, OffsetSpec.earliest()),
        offsets(partitions, OffsetSpec.latest()));
  }

  private List<Long> offsets(List<TopicPartition> partitions, OffsetSpec which) {
    var result =
        admin.listOffsets(
            partitions.stream().collect(Collectors.toMap(each -> each, each -> which)));
    return partitions.stream().map(each -> await(result.partitionResult(each)).offset()).toList();
  }

  private static <T> T await(KafkaFuture<T> result) {
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
