package io.gpuusher.events.model;

/**
 * The reasons for a gap, which is a period for which events may be missing. The codes are published
 * in {@code stream.gap} events and documented in docs/reference/event-types.md.
 */
public enum GapCause {
  NOT_RUNNING("NotRunning", "no replica was running"),
  WATCH_EXPIRED("WatchExpired", "the watch on pods expired"),
  NODE_WATCH_EXPIRED("NodeWatchExpired", "the watch on nodes expired"),
  WATCH_LATE("WatchLate", "changes arrived late, so some ends are estimated"),
  CLUSTER_RESTORED("ClusterRestored", "the cluster went back to an earlier state"),
  OVERLOADED("Overloaded", "changes came faster than they could be recorded"),
  OUTBOX_FULL("OutboxFull", "the outbox reached its size limit"),
  DISK_FULL("DiskFull", "the outbox's disk was full"),
  STORE_DAMAGED("StoreDamaged", "the outbox was damaged"),
  STORE_UNUSABLE("StoreUnusable", "the outbox could not be opened or written"),
  STORE_LOST("StoreLost", "the publisher started with an empty disk"),
  EVENT_REFUSED("EventRefused", "Kafka refused an event for good"),
  TOPIC_LOST("TopicLost", "earlier events went to a topic that is not this one"),
  INTERNAL_ERROR("InternalError", "a change could not be turned into events");

  private final String code;
  private final String message;

  GapCause(String code, String message) {
    this.code = code;
    this.message = message;
  }

  public String code() {
    return code;
  }

  public String message() {
    return message;
  }
}
