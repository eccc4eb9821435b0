package io.gpuusher.core.gpu.topology;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A prediction of how well the GPUs that a pod will get are linked to each other.
 *
 * @param chances for each link, the probability that it is the weakest among the pod's GPUs
 * @param quality the mean over all outcomes, from 0 (across sockets) to 1 (all on NVLink)
 */
public record Forecast(SortedMap<Link, Double> chances, double quality) {
  /**
   * The quality assumed for an unknown topology, which is only slightly better than a link across
   * sockets.
   */
  public static final double UNKNOWN_QUALITY = 0.15;

  static final int BEST_GRADE = 10;

  static Forecast certain(Link weakest, double quality) {
    return new Forecast(new TreeMap<>(Map.of(weakest, 1.0)), quality);
  }

  /** Returns the average of the cases' forecasts, weighted by the cases' probabilities. */
  static <T> Forecast mix(Map<T, Double> cases, Function<T, Forecast> forecast) {
    SortedMap<Link, Double> chances = new TreeMap<>();
    double quality = 0;
    for (Map.Entry<T, Double> entry : cases.entrySet()) {
      Forecast part = forecast.apply(entry.getKey());
      double weight = entry.getValue();
      part.chances.forEach((link, chance) -> chances.merge(link, weight * chance, Double::sum));
      quality += weight * part.quality;
    }
    return new Forecast(chances, quality);
  }

  static int grade(Link link) {
    return switch (link.kind()) {
      case SYS -> 0;
      case NODE -> 2;
      case PHB -> 3;
      case PXB -> 4;
      case PIX, PSB -> 5;
      case NV, X -> BEST_GRADE;
    };
  }

  /** Returns the weakest link of any outcome, which is all that Usher can guarantee. */
  public Link worst() {
    return chances.firstKey();
  }

  /** Returns the median outcome, or the weaker of two medians. */
  public Link expected() {
    double below = 0;
    for (Map.Entry<Link, Double> entry : chances.entrySet()) {
      below += entry.getValue();
      if (below > 0.5 - 1e-9) {
        return entry.getKey();
      }
    }
    return chances.lastKey();
  }
}
