package io.gpuusher.agent;

import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.UseReport;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures how each held GPU is used, and decides when the Node is written for it. The agent's
 * polling thread supplies the readings, so that none is lost while the API server is away. {@link
 * Reporter} supplies the holders from its own thread, and asks for the figures to write.
 *
 * <p>Every client that watches nodes receives each write, so the figures in the report change at
 * most once in {@link #WRITE_INTERVAL}. They do not even change along with a write that has another
 * cause. Such a write often comes just as a pod ends, and replicas that saw the two changes in
 * different orders would then put different figures into that pod's {@code pod.released}.
 */
final class UseTracker {
  static final Duration WRITE_INTERVAL = Duration.ofMinutes(5);

  /**
   * A holder that appears after the kubelet has been silent for this long may be well under way.
   */
  private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

  /** What an earlier agent reported of a card, and for which holder. */
  record Inherited(Holder holder, UseReport report) {}

  /** The state of one GPU. */
  private static final class Card {
    @Nullable Holder holder;
    @Nullable UseMeter meter;
    String previousHolder = "";
    long previousPeakMiB;

    /** What the Node's annotation says, or is about to say. */
    UseReport reported = UseReport.NONE;

    long reportedPeakOf(Holder pod) {
      CardUse figures = reported.current();
      boolean own = !pod.claimed() || reported.claimedBy().equals(pod.id());
      return figures != null && own ? figures.peakMemoryMiB() : 0;
    }

    UseReport measured() {
      CardUse figures = meter == null ? null : meter.figures();
      String claimedBy = figures != null && holder != null && holder.claimed() ? holder.id() : "";
      return new UseReport(figures, claimedBy, previousHolder, previousPeakMiB);
    }
  }

  private final Map<String, Card> cards = new HashMap<>();
  private @Nullable Instant holdersSeen;
  private Instant lastWrite = Instant.EPOCH;
  private boolean unwritten;

  /** Starts from the earlier agent's report, by the UUID of each card. */
  UseTracker(Map<String, Inherited> earlier, Instant now) {
    earlier.forEach(
        (uuid, inherited) -> {
          Card card = cards.computeIfAbsent(uuid, it -> new Card());
          UseReport report = inherited.report();
          card.reported = report;
          card.previousHolder = report.previousHolder();
          card.previousPeakMiB = report.previousPeakMiB();
          if (report.current() != null) {
            card.holder = inherited.holder();
            card.meter = UseMeter.continuing(report.current(), now);
            // The earlier agent may have written a moment ago.
            lastWrite = now;
          }
        });
  }

  /** Takes in the readings, by UUID, of a poll that began at {@code time}. */
  synchronized void record(Map<String, UseReading> readings, Instant time) {
    cards.forEach(
        (uuid, card) -> {
          if (card.meter != null) {
            card.meter.record(readings.get(uuid), time);
          }
        });
  }

  /** Takes in the holders, by UUID, that the kubelet has just named. */
  synchronized void setHolders(Map<String, Holder> holders, Instant now) {
    boolean late = holdersSeen == null || holdersSeen.plus(LONGEST_SILENCE).isBefore(now);
    holdersSeen = now;
    holders.keySet().forEach(uuid -> cards.computeIfAbsent(uuid, it -> new Card()));
    cards.forEach(
        (uuid, card) -> {
          Holder before = card.holder;
          Holder after = holders.get(uuid);
          if (before != null && after != null && before.isSamePodAs(after)) {
            // A UID stays known while the list of pods fails, so that a successor is recognised.
            card.holder = after.uid().isEmpty() ? before : after;
          } else if (before != null || after != null) {
            handOver(card, after, after == null ? null : new UseMeter(late, now));
          }
        });
  }

  private static void handOver(Card card, @Nullable Holder next, @Nullable UseMeter nextMeter) {
    Holder leaving = card.holder;

    // A job often uses the most memory at its very end, for an evaluation or an export. History
    // must learn that peak, or it would send the next run to a GPU that is too small.
    if (leaving != null
        && card.meter != null
        && card.meter.peakMiB() > card.reportedPeakOf(leaving)) {
      card.previousHolder = leaving.id();
      card.previousPeakMiB = card.meter.peakMiB();
    }
    card.holder = next;
    card.meter = nextMeter;
    // The report names a device plugin's holders, so the Node is written now in any case, and the
    // old figures must not stand beside the new name. Figures of a claim name their own pod.
    if (Stream.of(leaving, next).anyMatch(it -> it != null && !it.claimed())) {
      card.reported = card.measured();
    }
  }

  /**
   * Returns what the report should say of each card, by UUID. Call {@link #written} once the Node
   * has it.
   */
  synchronized Map<String, UseReport> report(Instant now) {
    if (holdersSeen == null) {
      // Until the kubelet answers, the report names no holder to whom the figures could belong.
      return Map.of();
    }
    boolean due = Duration.between(lastWrite, now).abs().compareTo(WRITE_INTERVAL) >= 0;
    if (due && cards.values().stream().anyMatch(it -> isNews(it.measured(), it.reported))) {
      cards.values().forEach(card -> card.reported = card.measured());
      unwritten = true;
    }
    Map<String, UseReport> reports = new HashMap<>();
    cards.forEach((uuid, card) -> reports.put(uuid, card.reported));
    return reports;
  }

  synchronized void written(Instant now) {
    if (unwritten) {
      lastWrite = now;
      unwritten = false;
    }
  }

  /** A card that merely stays idle is worth a write only when its confirmation is due. */
  private static boolean isNews(UseReport measured, UseReport reported) {
    CardUse fresh = measured.current();
    CardUse old = reported.current();
    if (fresh == null || old == null || fresh.idleSeenAt() == null || old.idleSeenAt() == null) {
      return !measured.equals(reported);
    }
    return !Objects.equals(fresh.idleSince(), old.idleSince())
        || !fresh.idleSeenAt().isBefore(old.idleSeenAt().plus(CardUse.CONFIRMATION_INTERVAL));
  }
}
