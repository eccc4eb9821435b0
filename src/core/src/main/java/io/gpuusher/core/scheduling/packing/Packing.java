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

/**
 * Learns the demand from the pods that it is shown, and prices the fleet's free capacity by it.
 * This is the entry point of the package, whose own comment explains the method. This class is not
 * thread-safe.
 */
public final class Packing {
  /**
   * Shares of the demand, by GPUs per pod, that are assumed on top of what has been seen. They keep
   * 8-GPU nodes and NVLink pairs whole before the first large pod arrives.
   */
  private static final Map<Long, Double> EXPECTED =
      new TreeMap<>(Map.of(2L, 0.002, 4L, 0.002, 8L, 0.005));

  private final Demand demand = new Demand();
  private final PodClassIndex podClasses;
  private Map<PricedSlot, Double> shares = Map.of();

  public Packing(NodeFilter filter) {
    this.podClasses = new PodClassIndex(filter);
  }

  /** Adds a pod to the demand. A pod counts once, however often it is seen. */
  public void learn(Fleet fleet, TrackedPod tracked) {
    if (!demand.knows(tracked.uid())) {
      demand.add(
          tracked.uid(), PodShape.of(tracked.pod(), PodRequirements.of(tracked, fleet.cluster())));
    }
  }

  /** Adds pods to the demand, up to as many as its window holds. */
  public void learn(Fleet fleet, Stream<TrackedPod> pods) {
    pods.limit(Demand.WINDOW).forEach(pod -> learn(fleet, pod));
  }

  public int podsKnown() {
    return demand.pods();
  }

  /**
   * Chooses the slots to price from the present demand. Every node's {@link EligiblePodClasses}
   * must be updated afterwards.
   */
  public void review() {
    Map<PodShape, Double> shapes = demand.shares();
    podClasses.retain(shapes.keySet().stream().map(PodShape::podClass));
    Map<PricedSlot, Double> slots = new LinkedHashMap<>();
    shapes.forEach(
        (shape, share) ->
            add(
                slots,
                PricedSlot.of(shape, podClasses.bitOf(shape.podClass())),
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

  public EligiblePodClasses eligibleClassesOf(Node node, EligiblePodClasses known) {
    return podClasses.eligibleClassesOf(node, known);
  }

  /** Prices the slots, given how many of the fleet's nodes have each free capacity. */
  public Prices price(Map<FreeCapacity, Integer> fleet) {
    return new Prices(shares, fleet);
  }

  /**
   * Adds a shape's share to its slots. A shape of several GPUs also gets a slot on NVLink, since
   * every such pod runs better there. If the shape requires NVLink, that is its only slot.
   */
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
