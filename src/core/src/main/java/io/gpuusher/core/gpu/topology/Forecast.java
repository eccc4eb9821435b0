package io.gpuusher.core.gpu.topology;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * How the GPUs that a pod will get are linked.
 *
 * @param chances of each link being the weakest in the set
 * @param quality the mean over all outcomes: 0 across sockets, 1 all on NVLink
 */
public record Forecast(SortedMap<Link, Double> chances, double quality) {
  /** The quality assumed where nothing is known: better than across sockets, and no more. */
  public static final double UNKNOWN_QUALITY = 0.15;

  static final int BEST_GRADE = 10;

  static Forecast certain(Link weakest, double quality) {
    return new Forecast(new TreeMap<>(Map.of(weakest, 1.0)), quality);
  }

  /** The mixture of forecasts, each with its chance. */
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

  /** All that can be promised. */
  public Link worst() {
    return chances.firstKey();
  }

  /** The median outcome; of two, the weaker. */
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
