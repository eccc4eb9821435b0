package io.gpuusher.events.read;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A report of the GPU time used in a period.
 *
 * @param priced whether the lines have costs
 * @param withIdle whether the report shows idle time
 * @param unpriced the names for which the price file has no price
 * @param running the number of pods that were placed and not yet released
 * @param estimated the number of counted pods whose end or GPUs no replica saw
 * @param repeats the number of duplicate events that were dropped
 * @param unreadable the number of records that are not Usher's events, or lack fields that the sum
 *     needs
 */
public record Usage(
    List<Dimension> by,
    List<Line> lines,
    boolean priced,
    boolean withIdle,
    List<String> unpriced,
    List<Gap> gaps,
    long running,
    long estimated,
    long repeats,
    long unreadable) {
  private static final BigDecimal HOUR = BigDecimal.valueOf(3600);

  /**
   * The sum for one combination of the dimensions' values.
   *
   * @param pricedSeconds the sum of GPU seconds times their hourly price, or null if a price is
   *     missing
   */
  public record Line(
      List<String> values,
      long pods,
      long gpuSeconds,
      @Nullable BigDecimal pricedSeconds,
      Idle idle) {
    public BigDecimal gpuHours() {
      return hoursOf(gpuSeconds);
    }

    public @Nullable BigDecimal cost() {
      return costOf(pricedSeconds);
    }

    Line plus(Line other) {
      return new Line(
          values,
          pods + other.pods,
          gpuSeconds + other.gpuSeconds,
          sum(pricedSeconds, other.pricedSeconds),
          idle.plus(other.idle));
    }
  }

  /**
   * The idle part of a {@link Line}.
   *
   * @param measuredSeconds the line's GPU seconds for which it is known whether they were idle
   * @param pricedSeconds the sum of idle GPU seconds times their hourly price, or null if a price
   *     is missing
   */
  public record Idle(long measuredSeconds, long gpuSeconds, @Nullable BigDecimal pricedSeconds) {
    static final Idle UNKNOWN = new Idle(0, 0, BigDecimal.ZERO);

    public boolean isKnown() {
      return measuredSeconds > 0;
    }

    public BigDecimal gpuHours() {
      return hoursOf(gpuSeconds);
    }

    public @Nullable BigDecimal cost() {
      return costOf(pricedSeconds);
    }

    Idle plus(Idle other) {
      return new Idle(
          measuredSeconds + other.measuredSeconds,
          gpuSeconds + other.gpuSeconds,
          sum(pricedSeconds, other.pricedSeconds));
    }
  }

  /** Returns the GPU hours of the whole report for which it is unknown whether they were idle. */
  BigDecimal unmeasuredHours() {
    return hoursOf(
        lines.stream().mapToLong(it -> it.gpuSeconds() - it.idle().measuredSeconds()).sum());
  }

  private static BigDecimal hoursOf(long seconds) {
    return BigDecimal.valueOf(seconds).divide(HOUR, 4, RoundingMode.HALF_UP);
  }

  private static @Nullable BigDecimal costOf(@Nullable BigDecimal pricedSeconds) {
    return pricedSeconds == null ? null : pricedSeconds.divide(HOUR, 2, RoundingMode.HALF_UP);
  }

  private static @Nullable BigDecimal sum(@Nullable BigDecimal a, @Nullable BigDecimal b) {
    return a == null || b == null ? null : a.add(b);
  }

  /** A period for which events may be missing. {@code from} is null if it is unknown. */
  public record Gap(@Nullable Instant from, Instant to, String cause) {}
}
