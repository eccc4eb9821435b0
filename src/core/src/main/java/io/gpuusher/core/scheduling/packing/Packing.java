package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Learns which pods come, and prices the fleet's room for them. For one thread. */
public final class Packing {
  /** Demand assumed whatever has been seen, so that boards and pairs stay whole from the start. */
  private static final Map<Long, Double> EXPECTED =
      new TreeMap<>(Map.of(2L, 0.002, 4L, 0.002, 8L, 0.005));

  private final Demand demand = new Demand();
  private final PodClassIndex reaches;
  private Map<PricedSlot, Double> shares = Map.of();

  public Packing(NodeFilter filter) {
    this.reaches = new PodClassIndex(filter);
  }

  /** A pod counts once, however often it is seen. */
  public void learn(Fleet fleet, TrackedPod tracked) {
    if (!demand.knows(tracked.uid())) {
      demand.add(
          tracked.uid(), PodShape.of(tracked.pod(), PodRequirements.of(tracked, fleet.cluster())));
    }
  }

  /** Learns from as many as it remembers. */
  public void learn(Fleet fleet, Stream<TrackedPod> pods) {
    pods.limit(Demand.WINDOW).forEach(pod -> learn(fleet, pod));
  }

  public int podsKnown() {
    return demand.pods();
  }

  /**
   * Decides which slots to price. Every node's {@link EligiblePodClasses} are out of date
   * afterwards.
   */
  public void review() {
    Map<PodShape, Double> shapes = demand.shares();
    reaches.retain(shapes.keySet().stream().map(PodShape::reach));
    Map<PricedSlot, Double> slots = new LinkedHashMap<>();
    shapes.forEach(
        (shape, share) ->
            add(
                slots,
                PricedSlot.of(shape, reaches.bitOf(shape.reach())),
                shape.insistsOnNvLink(),
                share));
    EXPECTED.forEach(
        (gpus, share) ->
            add(
                slots,
                new PricedSlot(GpuResources.WHOLE, gpus, 0, 0, PodClassIndex.EVERYWHERE, false),
                false,
                share));
    shares = slots;
  }

  public EligiblePodClasses usersOf(Node node, EligiblePodClasses known) {
    return reaches.usersOf(node, known);
  }

  /** Prices the slots of a fleet, given how many of its nodes have each space. */
  public Prices price(Map<FreeCapacity, Integer> fleet) {
    return new Prices(shares, fleet);
  }

  /** Every pod of several GPUs also wants them on NVLink. */
  private static void add(
      Map<PricedSlot, Double> slots, PricedSlot slot, boolean onlyNvLink, double share) {
    if (!onlyNvLink) {
      slots.merge(slot, share, Double::sum);
    }
    if (slot.gpus() > 1) {
      slots.merge(slot.onNvLink(), share, Double::sum);
    }
  }
}
