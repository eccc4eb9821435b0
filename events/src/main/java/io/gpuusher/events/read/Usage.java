package io.gpuusher.events.read;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * GPU time over a period.
 *
 * @param priced the lines have costs
 * @param unpriced the names that the prices lack
 * @param running pods that were placed and are not released
 * @param estimated counted pods whose end or GPUs nobody saw
 * @param unreadable records that are not our events, or lack what the sum needs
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
   * The sum for one value of each dimension.
   *
   * @param pricedSeconds each GPU second times its price an hour; null when a price is missing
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

  /** A time in which events may be missing; {@code from} is null when unknown. */
  public record Gap(@Nullable Instant from, Instant to, String cause) {}
}
