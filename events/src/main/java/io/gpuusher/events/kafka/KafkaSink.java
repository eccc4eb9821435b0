package io.gpuusher.events.kafka;

import io.gpuusher.events.publish.EventSink;
import io.vertx.core.Vertx;
import io.vertx.kafka.client.producer.KafkaProducer;
import io.vertx.kafka.client.producer.KafkaProducerRecord;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends events with Kafka's idempotent producer. After any failure other than a refused record, the
 * producer is closed, and the next {@link #connect} creates a new one with freshly read secrets.
 */
public final class KafkaSink implements EventSink {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaSink.class);
  private static final Duration RETENTION_CHECK = Duration.ofMinutes(1);
  private static final String CONTENT_TYPE = "application/cloudevents+json; charset=UTF-8";

  private record Connection(
      KafkaProducer<String, String> producer, TopicAdmin admin, ClientProperties properties) {}

  private final Vertx vertx;
  private final KafkaSettings settings;
  private final TopicSettings topic;
  private final AtomicReference<@Nullable Connection> connection = new AtomicReference<>();
  private String topicId = "";
  private long retentionChecked;
  private volatile @Nullable Duration retention;

  public KafkaSink(Vertx vertx, KafkaSettings settings, TopicSettings topic) {
    this.vertx = vertx;
    this.settings = settings;
    this.topic = topic;
  }

  /** Returns the topic's retention, or NaN if it is not known. Any thread may call this. */
  public double retentionSeconds() {
    Duration kept = retention;
    if (kept == null) {
      return Double.NaN;
    }
    return kept.toMillis() == Long.MAX_VALUE ? Double.POSITIVE_INFINITY : (double) kept.toSeconds();
  }

  @Override
  public TopicState connect() throws Unavailable {
    Connection open = connection.get();
    ClientProperties properties = open == null ? settings.resolve() : open.properties();
    if (!properties.problems().isEmpty()) {
      throw new Unavailable(String.join("; ", properties.problems()));
    }
    try {
      TopicAdmin admin = (open == null ? open(properties) : open).admin();
      TopicState state = admin.ensure();
      checkRetention(admin, state.id());
      return state;
    } catch (RuntimeException e) {
      throw unavailable(properties, e);
    }
  }

  private Connection open(ClientProperties properties) {
    var admin = new TopicAdmin(topic, properties);
    try {
      var client =
          properties.open(
              () ->
                  new org.apache.kafka.clients.producer.KafkaProducer<String, String>(
                      properties.forProducer()));
      var opened = new Connection(KafkaProducer.create(vertx, client), admin, properties);
      connection.set(opened);
      return opened;
    } catch (RuntimeException e) {
      admin.close();
      throw e;
    }
  }

  private void checkRetention(TopicAdmin admin, String id) {
    if (id.equals(topicId) && System.nanoTime() - retentionChecked < RETENTION_CHECK.toNanos()) {
      return;
    }
    if (!topicId.isEmpty() && !id.equals(topicId)) {
      admin.configureIfCreatedByBroker();
    }
    topicId = id;
    retentionChecked = System.nanoTime();
    Optional<Duration> kept = admin.retention();
    kept.filter(now -> !now.equals(retention)).flatMap(topic::shortRetention).ifPresent(LOG::warn);
    retention = kept.orElse(null);
  }

  @Override
  public CompletableFuture<Void> send(String key, String body) {
    Connection open = connection.get();
    if (open == null) {
      return CompletableFuture.failedFuture(new Unavailable("the producer was closed"));
    }
    var answer = new CompletableFuture<Void>();
    open.producer()
        .send(
            KafkaProducerRecord.create(topic.name(), key, body)
                .addHeader("content-type", CONTENT_TYPE))
        .onSuccess(stored -> answer.complete(null))
        .onFailure(
            cause -> {
              if (cause instanceof RecordTooLargeException
                  || cause instanceof RecordBatchTooLargeException
                  || cause instanceof InvalidRecordException) {
                answer.completeExceptionally(new Refused(open.properties().explain(cause)));
                return;
              }
              answer.completeExceptionally(unavailable(open.properties(), cause));
              // Close the producer, because each send that is still queued would otherwise wait for
              // metadata in turn.
              vertx.executeBlocking(() -> close(open), false);
            });
    return answer;
  }

  @Override
  public void close() {
    Connection open = connection.get();
    if (open != null) {
      close(open);
    }
  }

  /**
   * Closes the native producer directly, because Vert.x would queue the close behind the sends that
   * it is meant to abort.
   */
  private boolean close(Connection open) {
    boolean first = connection.compareAndSet(open, null);
    if (first) {
      open.producer().unwrap().close(Duration.ZERO);
      open.admin().close();
    }
    return first;
  }

  private static Unavailable unavailable(ClientProperties properties, Throwable cause) {
    String advice = "";
    // If the idempotent producer's first request is not authorized, that error is wrapped in
    // another exception.
    for (Throwable link = cause; link != null; link = link.getCause()) {
      if (link instanceof AuthorizationException) {
        advice = "; to use the topic, " + properties.rightsToWrite();
      }
    }
    return new Unavailable(
        "Kafka at " + properties.servers() + ": " + properties.explain(cause) + advice);
  }
}
