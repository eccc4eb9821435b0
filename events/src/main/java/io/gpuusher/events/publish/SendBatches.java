package io.gpuusher.events.publish;

import io.gpuusher.events.outbox.OutboxRow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Splits the oldest rows of the outbox into batches whose rows can be in flight together. This
 * class is pure.
 */
final class SendBatches {
  private SendBatches() {}

  /**
   * Returns the batches in sending order, up to the first gap that the term may not publish. No
   * batch holds two rows with the same key, so a failed send cannot be overtaken by its pod's next
   * event. The producer's own ordering does not guarantee that once it gives up on a record.
   */
  static List<List<OutboxRow>> of(List<OutboxRow> oldest, int limit, LeaseTerm term) {
    List<List<OutboxRow>> batches = new ArrayList<>();
    Map<String, Integer> rowsByKey = new HashMap<>();
    for (OutboxRow row : oldest.subList(0, length(oldest, limit))) {
      if (term.stopsAt(row)) {
        break;
      }
      int index = rowsByKey.merge(row.key(), 1, Integer::sum) - 1;
      if (index == batches.size()) {
        batches.add(new ArrayList<>());
      }
      batches.get(index).add(row);
    }
    return batches;
  }

  /**
   * Returns how many rows to send. A checkpoint cannot lie between the rows of one change, so the
   * cut is moved back to the start of a change where possible.
   */
  private static int length(List<OutboxRow> rows, int limit) {
    if (rows.size() <= limit) {
      return rows.size();
    }
    int end = limit;
    while (end > 0 && rows.get(end - 1).before().equals(rows.get(end).before())) {
      end--;
    }
    return end == 0 ? limit : end;
  }
}
