package io.gpuusher.core.scheduling.packing;

import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Counts the shapes of the last 4,096 GPU pods, as the forecast of the pods to come. */
final class Demand {
  static final int WINDOW = 4096;

  /**
   * The number of shapes that are priced. The limit is high because rare shapes are often the large
   * pods that only a few nodes can take.
   */
  private static final int MAX_SHAPES = 128;

  private final Map<String, Tally> byPod = new LinkedHashMap<>();
  private final Map<PodShape, Tally> tallies = new LinkedHashMap<>();

  private static final class Tally {
    final PodShape shape;
    int pods;

    Tally(PodShape shape) {
      this.shape = shape;
    }

    double gpus() {
      return (double) pods * shape.gpus();
    }
  }

  int pods() {
    return byPod.size();
  }

  boolean knows(String uid) {
    return byPod.containsKey(uid);
  }

  void add(String uid, PodShape shape) {
    Tally tally = tallies.computeIfAbsent(shape, Tally::new);
    tally.pods++;
    byPod.put(uid, tally);
    if (byPod.size() > WINDOW) {
      Iterator<Tally> oldestFirst = byPod.values().iterator();
      Tally oldest = oldestFirst.next();
      oldestFirst.remove();
      if (--oldest.pods == 0) {
        tallies.remove(oldest.shape);
      }
    }
  }

  /**
   * Returns the shapes that request the most GPUs in all, in falling order, each with its share of
   * all requested GPUs.
   */
  Map<PodShape, Double> shares() {
    double total = tallies.values().stream().mapToDouble(Tally::gpus).sum();
    Map<PodShape, Double> shares = new LinkedHashMap<>();
    tallies.values().stream()
        .sorted(Comparator.comparingDouble(Tally::gpus).reversed())
        .limit(MAX_SHAPES)
        .forEachOrdered(tally -> shares.put(tally.shape, tally.gpus() / total));
    return shares;
  }
}
