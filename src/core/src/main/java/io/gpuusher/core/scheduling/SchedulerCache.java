package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.scheduling.cache.AssumedPods;
import io.gpuusher.core.scheduling.cache.NodeClassPrices;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.cache.NodeInfoCache;
import io.gpuusher.core.scheduling.cache.OtherSchedulers;
import io.gpuusher.core.scheduling.cache.PreemptionOffers;
import io.gpuusher.core.scheduling.cache.RelatedPods;
import io.gpuusher.core.scheduling.cache.UnschedulablePods;
import io.gpuusher.core.scheduling.packing.Packing;
import java.util.Arrays;
import java.util.List;

/**
 * Holds everything that {@link Placement} remembers between calls, and brings it up to date with
 * each snapshot. The parts are in the package {@code cache}.
 */
final class SchedulerCache {
  final NodeFilter filter = new NodeFilter();
  private final Packing packing = new Packing(filter);
  final RelatedPods related = new RelatedPods();

  private final NodeInfoCache nodeInfos;

  final NodeClassPrices prices = new NodeClassPrices(packing);
  final AssumedPods assumed = new AssumedPods(related);
  final PreemptionOffers offers = new PreemptionOffers();
  final UnschedulablePods unschedulable = new UnschedulablePods();
  final OtherSchedulers others = new OtherSchedulers();

  SchedulerCache(List<String> groupLevels) {
    nodeInfos = new NodeInfoCache(groupLevels, packing, related);
  }

  void update(Fleet fleet, long now) {
    nodeInfos.update(fleet, now);
    assumed.update(fleet, now);
    offers.update(fleet);
    prices.refresh(fleet, nodeInfos.all());
  }

  NodeInfo[] nodeInfos() {
    return nodeInfos.all();
  }

  List<NodeInfo> nodesOf(Candidates candidates) {
    NodeInfo[] all = nodeInfos.all();
    var found = new NodeInfo[candidates.size()];
    for (int position = 0; position < found.length; position++) {
      int index = candidates.index(position);
      found[position] = index < 0 ? nodeInfos.unlisted(candidates.node(position)) : all[index];
    }
    return Arrays.asList(found);
  }

  /**
   * Returns whether filter should wait to see where another replica of the pod's workload is bound.
   * Ranking keeps a workload's replicas from all sharing one node, so it must know that node. But a
   * pod with preferences may not go to the node on which it is expected.
   */
  boolean awaitsReplica(PodInfo request, long now) {
    return request.hasPreferences()
        && related.nodesOfReplicas(request.tracked()).size() < 2
        && assumed.hasNewReplicaOf(request.tracked(), now);
  }
}
