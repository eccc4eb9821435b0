package io.gpuusher.events.journal;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.outbox.Batch;
import io.gpuusher.events.outbox.EventStore;
import io.gpuusher.events.outbox.WatchedKind;
import io.gpuusher.events.transition.BatchBuilder;
import io.gpuusher.events.transition.LiveChanges;
import io.gpuusher.events.transition.MissedChanges;
import io.gpuusher.events.transition.ReportedStates;
import io.gpuusher.events.transition.WatchChange;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns queued changes into events and commits them to the {@link EventStore}, one batch in each
 * step. If recording is interrupted, as by a full outbox, the journal later compares a fresh list
 * with the reported states and records a gap. Only one thread may call {@link #step}.
 */
public final class Journal {
  private static final int BATCH = 500;

  private final ChangeQueue changeQueue;
  private final EventStore store;
  private final BatchBuilder.Options options;

  private final BiConsumer<EventType, String> onRecorded;
  private final ReportedStates reportedStates = new ReportedStates();
  private final LiveChanges live = new LiveChanges();
  private @Nullable GapCause atStartup;
  private @Nullable GapCause unwatched;
  private @Nullable MissedChanges catchUp;

  private volatile boolean started;

  /** Opens the store, and loads the reported states from it. */
  public Journal(
      ChangeQueue changeQueue,
      EventStore store,
      BatchBuilder.Options options,
      BiConsumer<EventType, String> onRecorded) {

    this.changeQueue = changeQueue;
    this.store = store;
    this.options = options;

    this.onRecorded = onRecorded;
    store.open(reportedStates::restore);
    atStartup = store.takeInterruption().orElse(null);
  }

  /**
   * Returns whether sending may begin: the first lists are recorded, or the outbox is too full to
   * record them. Any thread may call this.
   */
  public boolean hasStarted() {
    return started;
  }

  /** Returns the event data of each pod that holds GPUs. Any thread may call this. */
  public Stream<ObjectNode> running() {
    return reportedStates.running();
  }

  /** Returns the number of pods and nodes whose reported state is remembered. */
  public int states() {
    return reportedStates.size();
  }

  /** Returns whether at least a full batch is waiting to be recorded. */
  public boolean isBehind() {
    return catchUp != null || changeQueue.size() >= BATCH;
  }

  /** Records one batch, and returns whether there was anything to record. */
  public boolean step() {
    store.repair(reportedStates::texts);
    store.takeInterruption().ifPresent(this::interrupt);
    if (unwatched == null && catchUp == null && changeQueue.hasOverflowed()) {
      interrupt(GapCause.OVERLOADED);
    }
    if (unwatched != null) {
      if (!store.hasRoom() || !changeQueue.resume(unwatched, store.mark().watchedUntil())) {
        return false;
      }
      unwatched = null;
    }
    try {
      return recordNext();
    } catch (RuntimeException e) {
      interrupt(GapCause.INTERNAL_ERROR);
      throw e;
    }
  }

  private boolean recordNext() {
    BatchBuilder builder = new BatchBuilder(reportedStates, options, store.mark());
    List<WatchChange> changes = catchUp == null ? changeQueue.take(BATCH) : List.of();
    for (WatchChange change : changes) {
      if (change instanceof WatchChange.PodSeen pod) {
        live.addEvents(builder, pod, changeQueue.latest());
      } else if (change instanceof WatchChange.NodeSeen node) {
        LiveChanges.addEvents(builder, node);
      } else if (change instanceof WatchChange.Current current) {
        live.addEvents(builder, current);
      } else if (change instanceof WatchChange.Listed list) {
        catchUp = new MissedChanges(reportedStates, withStartup(list), store.mark());
      }
    }
    MissedChanges running = catchUp;
    if (running == null && changes.isEmpty()) {
      return false;
    }
    if (running != null) {
      running.addEvents(builder, BATCH);
    }
    if (commit(builder) && running != null && running.done()) {
      catchUp = null;
      started |= running.kind() == WatchedKind.NODES;
    }
    return true;
  }

  private WatchChange.Listed withStartup(WatchChange.Listed list) {
    GapCause cause = atStartup;
    atStartup = null;
    return cause == null || list.cause() != null
        ? list
        : new WatchChange.Listed(
            list.kind(),
            list.position(),
            list.fleet(),
            cause,
            store.mark().watchedUntil(),
            list.asOf(),
            list.seen());
  }

  private boolean commit(BatchBuilder builder) {
    Batch batch = builder.batch();
    if (!store.append(batch)) {
      interrupt(store.takeInterruption().orElse(GapCause.STORE_UNUSABLE));
      return false;
    }
    builder.commit();
    for (int i = 0; i < batch.rows().size(); i++) {
      onRecorded.accept(builder.types().get(i), batch.rows().get(i).body());
    }
    return true;
  }

  private void interrupt(GapCause cause) {
    unwatched = cause;
    catchUp = null;
    changeQueue.suspend();
    // A full outbox must be sent before anything more can be recorded, so sending may not wait for
    // the first lists.
    started |= !store.hasRoom();
  }
}
