package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.scheduling.packing.FreeCapacity;
import io.gpuusher.core.scheduling.packing.Packing;
import io.gpuusher.core.scheduling.packing.Prices;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * Sorts nodes into {@link NodeClass}es, and decides when to recompute the prices by which packing
 * values their free capacity.
 */
public final class NodeClassPrices {
  private static final int MOST_PODS_BETWEEN_PRICES = 200;

  private final Packing packing;
  private final Map<NodeClass.Key, NodeClass> classes = new HashMap<>();
  private final Map<Resources, Integer> requestNumbers = new HashMap<>();
  private Prices current = Prices.NONE;
  private int podsUntilRepricing;
  private int nodesPriced;
  private String lastRecorded = "";

  public NodeClassPrices(Packing packing) {
    this.packing = packing;
  }

  /**
   * Adds a pod that is being scheduled to the demand. A filter call that waits and is repeated
   * counts once towards the next repricing.
   */
  public void record(Fleet fleet, TrackedPod pod) {
    packing.learn(fleet, pod);
    podsUntilRepricing -= pod.uid().equals(lastRecorded) ? 0 : 1;
    lastRecorded = pod.uid();
  }

  /**
   * Recomputes the prices and the classes after enough pods, or if the number of nodes or classes
   * has changed much. That happens more often while few pods are known or the fleet is small, since
   * each pod then moves the prices more.
   */
  public void refresh(Fleet fleet, NodeInfo[] nodeInfos) {
    if (podsUntilRepricing > 0
        && Math.abs(nodeInfos.length - nodesPriced) <= nodesPriced / 16
        && classes.size() <= 2 * nodeInfos.length + 64) {
      return;
    }
    packing.learn(fleet, fleet.waiting().stream());
    packing.review();
    classes.clear();
    requestNumbers.clear();
    Map<FreeCapacity, Integer> capacities = new LinkedHashMap<>();
    for (NodeInfo nodeInfo : nodeInfos) {
      nodeInfo.forgetClass();
      capacities.merge(classOf(nodeInfo).key().capacity(), 1, Integer::sum);
    }
    current = packing.price(capacities);
    nodesPriced = nodeInfos.length;
    podsUntilRepricing =
        Math.max(
            1,
            Math.min(
                MOST_PODS_BETWEEN_PRICES,
                Math.min(packing.podsKnown() / 10, nodeInfos.length / 10)));
  }

  public NodeClass classOf(NodeInfo nodeInfo) {
    return nodeInfo.classAmong(classes, packing);
  }

  /** Returns a function that gives the packing loss of this request on a node of each class. */
  public ToLongFunction<NodeClass> losses(Resources request) {
    int number = requestNumbers.computeIfAbsent(request, it -> requestNumbers.size());
    return nodeClass -> nodeClass.loss(current, request, number);
  }
}
