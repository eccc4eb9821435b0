package io.gpuusher.events.journal;

import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.Batch;
import io.gpuusher.events.outbox.EventStore;
import io.gpuusher.events.outbox.WatchMark;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store that is used without Kafka. It writes events to the log, and remembers nothing across a
 * restart.
 */
public final class LogStore implements EventStore {
  private static final Logger LOG = LoggerFactory.getLogger("io.gpuusher.events");

  private WatchMark mark = WatchMark.NONE;

  @Override
  public void open(BiConsumer<String, String> states) {}

  @Override
  public boolean append(Batch batch) {
    batch
        .rows()
        .forEach(
            row -> LOG.atInfo().addKeyValue("event", JsonTrees.parse(row.body())).log("event"));
    mark = batch.mark();
    return true;
  }

  @Override
  public Optional<GapCause> takeInterruption() {
    return Optional.empty();
  }

  @Override
  public boolean hasRoom() {
    return true;
  }

  @Override
  public WatchMark mark() {
    return mark;
  }

  @Override
  public void repair(Supplier<Stream<Map.Entry<String, String>>> states) {}
}
