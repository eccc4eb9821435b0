package io.gpuusher.events.read;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ObjLongConsumer;

/** Splits each second of a claim's device evenly among the pods that held it in that second. */
final class SharedClaims {
  record Holding(UsageLines.Charge charge, OptionalDouble idleShare, long from, long to) {}

  private final Map<String, List<Holding>> byDevice = new HashMap<>();

  /** Records that a pod held a shared device. The times are in seconds since the epoch. */
  void hold(UsageLines.Charge charge, OptionalDouble idleShare, long from, long to) {
    byDevice
        .computeIfAbsent(charge.sharedDevice(), it -> new ArrayList<>())
        .add(new Holding(charge, idleShare, from, to));
  }

  /**
   * Bills each holder its share in whole seconds. Rounding is carried over, so the shares add up to
   * the time for which the device was held.
   */
  void split(ObjLongConsumer<Holding> bill) {
    for (List<Holding> holdings : byDevice.values()) {
      Map<Long, Double> shareUntil = sharesUntil(holdings);
      holdings.sort(
          Comparator.comparingLong(Holding::from)
              .thenComparingLong(Holding::to)
              .thenComparing(it -> it.charge().values().toString()));
      double sum = 0;
      for (Holding holding : holdings) {
        long billed = Math.round(sum);
        double seconds =
            shareUntil.getOrDefault(holding.to(), 0.0)
                - shareUntil.getOrDefault(holding.from(), 0.0);
        sum += holding.charge().units() * seconds;
        bill.accept(holding, Math.round(sum) - billed);
      }
    }
  }

  /**
   * Returns, for each time at which a holder came or went, the seconds accrued by an imaginary
   * holder that was there from the start. A real holder's share is the difference between its end
   * and its start.
   */
  private static Map<Long, Double> sharesUntil(List<Holding> holdings) {
    SortedMap<Long, Integer> changes = new TreeMap<>();
    holdings.forEach(
        it -> {
          changes.merge(it.from(), 1, Integer::sum);
          changes.merge(it.to(), -1, Integer::sum);
        });
    Map<Long, Double> shares = new HashMap<>();
    double share = 0;
    long since = 0;
    int holders = 0;
    for (Map.Entry<Long, Integer> change : changes.entrySet()) {
      share += holders == 0 ? 0 : (double) (change.getKey() - since) / holders;
      shares.put(change.getKey(), share);
      since = change.getKey();
      holders += change.getValue();
    }
    return shares;
  }
}
