package io.gpuusher.events.publish;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * The {@link Sender}'s view of Kafka. Any thread may call {@link #close}, which fails the sends
 * that are in flight.
 */
public interface EventSink {
  /** Kafka cannot be used at the moment. The message contains no secret, so it is safe to log. */
  class Unavailable extends Exception {
    public Unavailable(String message) {
      super(message);
    }
  }

  /** Kafka works, but will never accept this record, as when it is too large. */
  final class Refused extends Unavailable {
    public Refused(String message) {
      super(message);
    }
  }

  /**
   * The current state of the topic.
   *
   * @param id Kafka's ID of the topic, which changes when the topic is deleted and created again
   * @param starts the first offset that each partition still has
   * @param ends the offset that each partition will assign next
   */
  record TopicState(String id, List<Long> starts, List<Long> ends) {}

  /** Connects if necessary, creates the topic if it is missing, and returns its state. */
  TopicState connect() throws Unavailable, InterruptedException;

  /**
   * Sends an event. The future completes when Kafka acknowledges it, or fails with an {@link
   * Unavailable} as its cause.
   */
  CompletableFuture<Void> send(String key, String body);

  void close();

  static void await(CompletableFuture<Void> answer) throws Unavailable, InterruptedException {
    try {
      answer.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Unavailable cause ? cause : new Unavailable(e.toString());
    }
  }
}
