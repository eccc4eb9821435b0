package io.gpuusher.cluster.decode;

import io.gpuusher.core.history.GoodRun;
import io.gpuusher.core.history.History;
import io.gpuusher.core.history.Peak;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.TreeSet;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes and reads the history of good runs, which {@link LessonsJson} stores. An annotation has
 * little space, so each namespace has a list of rows without field names: {@code [workload,
 * container, gpu, memoryMiB, epochSeconds, cancelled]}. A row with a measured peak goes on with
 * {@code peakMiB, trusted}.
 */
final class HistoryJson {
  private HistoryJson() {}

  /** Reads the history. Version 1 of the store lacks the field, which gives an empty history. */
  static History read(Field namespaces) {
    History history = History.NONE;
    for (String namespace : namespaces.keys()) {
      history = history.with(namespace, namespaces.get(namespace).map(HistoryJson::run));
    }
    return history;
  }

  static ObjectNode write(History history) {
    ObjectNode namespaces = Json.object();
    for (String namespace : new TreeSet<>(history.namespaces())) {
      ArrayNode rows = namespaces.putArray(namespace);
      for (GoodRun run : history.runsIn(namespace)) {
        ArrayNode row =
            rows.addArray()
                .add(run.key().workload())
                .add(run.key().container())
                .add(run.key().gpu())
                .add(run.key().memoryMiB())
                .add(run.time().getEpochSecond())
                .add(run.cancelled());
        if (run.peak().mib() > 0) {
          row.add(run.peak().mib()).add(run.peak().trusted());
        }
      }
    }
    return namespaces;
  }

  private static GoodRun run(Field row) {
    long seconds = row.item(4).required().integer(0);
    if (seconds < 0 || seconds > Integer.MAX_VALUE * 100L) {
      throw row.item(4).bad("is not a time");
    }
    return new GoodRun(
        new GoodRun.Key(
            row.item(0).text(), row.item(1).text(), row.item(2).text(), row.item(3).integer(0)),
        Instant.ofEpochSecond(seconds),
        row.item(5).bool(false),
        new Peak(Math.max(0, row.item(6).integer(0)), row.item(7).bool(false)));
  }
}
