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
      List<String> values, long pods, long gpuSeconds, @Nullable BigDecimal pricedSeconds) {
    public BigDecimal gpuHours() {
      return BigDecimal.valueOf(gpuSeconds).divide(HOUR, 4, RoundingMode.HALF_UP);
    }

    public @Nullable BigDecimal cost() {
      return pricedSeconds == null ? null : pricedSeconds.divide(HOUR, 2, RoundingMode.HALF_UP);
    }

    Line plus(Line other) {
      return new Line(
          values,
          pods + other.pods,
          gpuSeconds + other.gpuSeconds,
          pricedSeconds == null || other.pricedSeconds == null
              ? null
              : pricedSeconds.add(other.pricedSeconds));
    }
  }

  /** A period for which events may be missing. {@code from} is null if it is unknown. */
  public record Gap(@Nullable Instant from, Instant to, String cause) {}
}
