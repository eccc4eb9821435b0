package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.TrackedPod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * An endless sequence of pods for a simulation. The trace's pods are shuffled again each time they
 * run out, and every arrival gets a new name.
 */
public final class PodArrivals {
  private final List<TrackedPod> deck;
  private final Random random;
  private int dealt;

  PodArrivals(Trace trace, Random random) {
    this.deck = new ArrayList<>(trace.pods());
    this.random = random;
  }

  /**
   * Returns the pods of {@link Scenario#FILL}, which arrive until together they request all of the
   * fleet's GPUs.
   */
  public static List<TrackedPod> filling(Trace trace, long seed) {
    var arrivals = new PodArrivals(trace, new Random(seed));
    List<TrackedPod> pods = new ArrayList<>();
    for (long wanted = trace.gpus(); wanted > 0; ) {
      TrackedPod pod = arrivals.next();
      pods.add(pod);
      wanted -= pod.pod().demand().total();
    }
    return pods;
  }

  TrackedPod next() {
    if (dealt % deck.size() == 0) {
      Collections.shuffle(deck, random);
    }
    TrackedPod template = deck.get(dealt % deck.size());
    return Trace.pod("pod-" + dealt++, template.pod().spec(), template.needs());
  }
}
