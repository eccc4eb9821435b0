package io.gpuusher.events.outbox;

import java.time.Instant;

/**
 * An event in the outbox, with what the failover needs to know about it.
 *
 * @param sequence the row's number in this replica's outbox; 0 until the row is stored
 * @param key the Kafka record key
 * @param body the CloudEvent as JSON
 * @param gap whether the event is a {@code stream.gap}
 * @param estimated whether the event's data is marked as {@code estimated}
 * @param before the mark just before the change that caused the event. It becomes the checkpoint
 *     once all earlier rows are acknowledged
 * @param proof what a checkpoint must show for a standby to delete the row
 * @param owed whether the event is about a pod that ran only while the publisher was not watching.
 *     No checkpoint covers such a row, so this replica must send it itself
 */
public record OutboxRow(
    long sequence,
    String key,
    String body,
    boolean gap,
    boolean estimated,
    Instant recordedAt,
    WatchMark before,
    DeliveryProof proof,
    boolean owed) {

  OutboxRow numbered(long number) {
    return new OutboxRow(number, key, body, gap, estimated, recordedAt, before, proof, owed);
  }
}
