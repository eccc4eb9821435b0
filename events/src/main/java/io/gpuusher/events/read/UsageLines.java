package io.gpuusher.events.read;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Sums the GPU time of pods into the lines of a {@link Usage} report. Only time within the period
 * counts.
 */
public final class UsageLines {
  private static final int REMEMBERED = 10_000;

  /**
   * The units of one resource that a pod holds, and the line of the report in which they count.
   *
   * @param values the line's value for each dimension
   * @param sharedDevice the name of a device that other pods may hold too, or empty
   */
  record Charge(List<String> values, GpuKind kind, double units, String sharedDevice) {}

  private final List<Dimension> by;
  private final @Nullable GpuPrices prices;
  private boolean withIdle;
  private final Instant since;
  private final Instant until;
  private final Map<List<String>, Usage.Line> lines = new TreeMap<>(UsageLines::compare);
  private final Set<String> unpriced = new TreeSet<>();
  private final SharedClaims sharedClaims = new SharedClaims();

  /**
   * Interns equal lists of charges. The pods of a workload are alike, and a million of them may be
   * waiting for their release.
   */
  private final Map<List<Charge>, List<Charge>> shared = new HashMap<>();

  public UsageLines(List<Dimension> by, @Nullable GpuPrices prices, Instant since, Instant until) {
    this.by = by;
    this.prices = prices;
    this.since = since;
    this.until = until;
  }

  /** Makes the report show idle time, and returns this object. */
  public UsageLines withIdle() {
    withIdle = true;
    return this;
  }

  void notice(ReceivedEvent event) {
    if (prices != null) {
      prices.notice(event);
    }
  }

  /**
   * Returns the charges in a pod event's data.
   *
   * @throws IllegalArgumentException if the data has no resources
   */
  List<Charge> chargesOf(String source, JsonNode pod) {
    List<Charge> charges = PodHoldings.of(source, pod).stream().map(it -> charge(pod, it)).toList();
    if (shared.size() == REMEMBERED) {
      shared.clear();
    }
    return shared.computeIfAbsent(charges, List::copyOf);
  }

  private Charge charge(JsonNode pod, PodHoldings.Holding held) {
    return new Charge(
        by.stream().map(each -> each.valueOf(pod, held.kind()).intern()).toList(),
        held.kind(),
        held.units(),
        held.sharedAs());
  }

  /** Returns whether the time from {@code start} to {@code end} overlaps the report's period. */
  boolean touches(Instant start, Instant end) {
    return start.isBefore(until) && (!start.isBefore(since) || end.isAfter(since));
  }

  /**
   * Adds the part of a pod's time that lies in the period, and returns whether the time overlaps
   * the period.
   *
   * @param idleShare the fraction of the pod's GPU time that was idle, if that is known. An event
   *     does not say when, so a period that cuts the pod's life gets the same fraction
   */
  boolean count(List<Charge> charges, Instant start, Instant end, OptionalDouble idleShare) {
    if (!touches(start, end)) {
      return false;
    }
    Instant from = start.isAfter(since) ? start : since;
    Instant to = end.isBefore(until) ? end : until;
    long seconds = Math.max(0, Duration.between(from, to).toSeconds());
    Set<List<String>> counted = new HashSet<>();
    for (Charge charge : charges) {
      boolean own = charge.sharedDevice().isEmpty();
      add(
          charge,
          counted.add(charge.values()) ? 1 : 0,
          own ? Math.round(charge.units() * seconds) : 0,
          idleShare);
      if (!own) {
        sharedClaims.hold(
            charge, idleShare, from.getEpochSecond(), from.getEpochSecond() + seconds);
      }
    }
    return true;
  }

  private void add(Charge charge, int pods, long gpuSeconds, OptionalDouble idleShare) {
    long idleSeconds = Math.round(idleShare.orElse(0) * gpuSeconds);
    Usage.Idle idle =
        idleShare.isPresent()
            ? new Usage.Idle(gpuSeconds, idleSeconds, price(charge.kind(), idleSeconds))
            : Usage.Idle.UNKNOWN;
    lines.merge(
        charge.values(),
        new Usage.Line(charge.values(), pods, gpuSeconds, price(charge.kind(), gpuSeconds), idle),
        Usage.Line::plus);
  }

  Usage report(List<Usage.Gap> gaps, long running, long estimated, long repeats, long unreadable) {
    sharedClaims.split(
        (holding, seconds) -> add(holding.charge(), 0, seconds, holding.idleShare()));
    if (prices != null) {
      prices.check();
    }
    return new Usage(
        by,
        List.copyOf(lines.values()),
        prices != null,
        withIdle,
        List.copyOf(unpriced),
        gaps,
        running,
        estimated,
        repeats,
        unreadable);
  }

  private @Nullable BigDecimal price(GpuKind kind, long gpuSeconds) {
    if (prices == null) {
      return null;
    }
    Optional<BigDecimal> price = prices.of(kind);
    if (price.isEmpty()) {
      unpriced.add(kind.usualPriceName());
    }
    return price.map(BigDecimal.valueOf(gpuSeconds)::multiply).orElse(null);
  }

  private static int compare(List<String> a, List<String> b) {
    int order = 0;
    for (int i = 0; i < a.size() && order == 0; i++) {
      order = a.get(i).compareTo(b.get(i));
    }
    return order;
  }
}
