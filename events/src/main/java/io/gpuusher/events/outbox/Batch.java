package io.gpuusher.events.outbox;

import java.util.List;
import java.util.Map;

/**
 * What one transaction writes. Events and the states that they report are committed together, so
 * that a crash can neither lose an event nor report a change twice.
 *
 * @param states the new reported state of each object as JSON, or empty text to forget the object
 * @param mark how far the watches have been recorded once this batch is committed
 */
public record Batch(List<OutboxRow> rows, Map<String, String> states, WatchMark mark) {
  boolean onlyMovesMark() {
    return rows.isEmpty() && states.isEmpty();
  }
}
