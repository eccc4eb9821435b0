package io.gpuusher.agent;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.node.CardUse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sums up the readings of one GPU for as long as one pod holds it. {@link UseTracker} keeps a meter
 * for each held card. This class is not thread-safe.
 *
 * <p>The meter claims only what it has watched. A time without readings is never counted as idle,
 * and makes the peak provisional again.
 */
final class UseMeter {
  /** Programs pause to load data or to save a checkpoint, so a shorter pause counts as work. */
  private static final Duration SHORTEST_IDLE = Duration.ofMinutes(10);

  /**
   * The peak is provisional until the card has been seen working for this long. A program that has
   * only loaded its model uses far less memory than it will under load.
   */
  private static final Duration WORK_FOR_A_PEAK = Duration.ofMinutes(30);

  /** Two readings that are further apart than this say nothing about the time between them. */
  private static final Duration LONGEST_GAP = Duration.ofMinutes(2);

  /** The peak is rounded up to a multiple of this, so that small changes cause no writes. */
  private static final long PEAK_STEP_MIB = 256;

  private long peakMiB;
  private boolean startMissed;
  private long idleSeconds;
  private Duration workSeen = Duration.ZERO;
  private Instant watchedUntil;
  private @Nullable UseReading last;
  private @Nullable Instant quietSince;

  UseMeter(boolean startMissed, Instant now) {
    this.startMissed = startMissed;
    this.watchedUntil = now;
  }

  /**
   * Continues from an earlier agent's figures for the same pod. Nobody watched the card in between,
   * so an idle period ends where that agent last confirmed it.
   */
  static UseMeter continuing(CardUse earlier, Instant now) {
    var meter = new UseMeter(earlier.startMissed(), now);
    meter.peakMiB = earlier.peakMemoryMiB();
    meter.idleSeconds = earlier.idleSeconds();
    if (earlier.idleSince() != null && earlier.idleSeenAt() != null) {
      meter.idleSeconds +=
          Math.max(0, Duration.between(earlier.idleSince(), earlier.idleSeenAt()).toSeconds());
    }
    return meter;
  }

  /** Takes in a poll that began at {@code time}. {@code reading} is null if it missed this card. */
  void record(@Nullable UseReading reading, Instant time) {
    Duration elapsed = Duration.between(watchedUntil, time);
    // The gap may be negative, since the node's clock can be set back.
    if (elapsed.abs().compareTo(LONGEST_GAP) > 0) {
      endQuietPeriod();
      startMissed |= peakMiB == 0;
      workSeen = Duration.ZERO;
      elapsed = Duration.ZERO;
    }
    // A poll that began before the holder came may show the memory of the pod before it.
    if (reading == null || elapsed.isNegative()) {
      return;
    }
    // Kernels of a few microseconds show in no utilization figure, but an allocation does.
    if (reading.working() || (last != null && last.usedMiB() != reading.usedMiB())) {
      endQuietPeriod();
    } else if (quietSince == null) {
      quietSince = time;
    }
    if (reading.working()) {
      workSeen = workSeen.plus(elapsed);
    }
    long steps = (reading.usedMiB() + PEAK_STEP_MIB - 1) / PEAK_STEP_MIB;
    peakMiB = Math.max(peakMiB, steps * PEAK_STEP_MIB);
    last = reading;
    watchedUntil = time;
  }

  long peakMiB() {
    return peakMiB;
  }

  /** Returns the figures so far, or null while there is nothing to report. */
  @Nullable CardUse figures() {
    boolean idle = !presentIdleTime().isZero();
    if (peakMiB == 0 && idleSeconds == 0 && !idle) {
      return null;
    }
    return new CardUse(
        peakMiB,
        workSeen.compareTo(WORK_FOR_A_PEAK) < 0,
        startMissed,
        idle ? requireNonNull(quietSince).truncatedTo(ChronoUnit.SECONDS) : null,
        idle ? watchedUntil.truncatedTo(ChronoUnit.SECONDS) : null,
        idleSeconds);
  }

  private Duration presentIdleTime() {
    Duration quiet =
        quietSince == null ? Duration.ZERO : Duration.between(quietSince, watchedUntil);
    return quiet.compareTo(SHORTEST_IDLE) < 0 ? Duration.ZERO : quiet;
  }

  private void endQuietPeriod() {
    idleSeconds += presentIdleTime().toSeconds();
    quietSince = null;
  }
}
