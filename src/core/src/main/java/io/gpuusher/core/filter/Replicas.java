package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.core.text.Phrases;
import java.util.Iterator;
import java.util.stream.Stream;

/**
 * How many pods of one template fit together.
 *
 * @param fitting at most {@code wanted}
 */
public record Replicas(int wanted, int fitting) {
  /** A DaemonSet states no number: it wants a pod on each GPU node that its template admits. */
  public static int wanted(Pod template, int stated, Fleet fleet) {
    return template.isOfDaemonSet()
        ? (int)
            fleet.gpuNodes().filter(it -> it.node().admits(template.spec().constraints())).count()
        : stated;
  }

  /** Whether not one such pod would fit, however many GPUs came free or pools grew. */
  public static boolean noNodeFits(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    return fleet.gpuNodes().noneMatch(node -> filter.fitsWhenEmpty(pod, node, fleet))
        && PoolGrowth.poolsFor(tracked, fleet, filter).isEmpty();
  }

  /** {@code nodes} are those on which the filter lets one such pod. */
  public static Replicas on(Stream<NodeState> nodes, PodInfo pod, int wanted, NodeFilter filter) {
    int most = pod.pod().isOfDaemonSet() ? 1 : wanted;
    int fitting = 0;
    for (Iterator<NodeState> each = nodes.iterator(); each.hasNext() && fitting < wanted; ) {
      fitting += copies(pod, each.next(), Math.min(most, wanted - fitting), filter);
    }
    return new Replicas(wanted, fitting);
  }

  private static int copies(PodInfo pod, NodeState node, int most, NodeFilter filter) {
    long sharedMiB = SharedMemory.takenMiB(pod.tracked(), node.node().facts());
    Resources free = filter.freeFor(pod, node).minus(pod.amounts());
    // Pods that name one claim share its GPUs.
    long shared =
        pod.pod().spec().claims().stream()
            .filter(PodClaim::isStandalone)
            .flatMap(it -> it.requests().stream())
            .mapToLong(ResourceClaim.Request::count)
            .sum();
    Resources each = pod.amounts().plusGpus(-shared);
    int copies = 1;
    while (copies < most
        && free.minus(each, copies - 1).holds(each)
        && filter.checkSharedMemory(pod, node, copies * sharedMiB).fitsNow()) {
      copies++;
    }
    return copies;
  }

  public boolean allFit() {
    return fitting == wanted;
  }

  /** Such as {@code room for 3 of 4 pods, which would hold 24 GPUs while the rest wait}. */
  public String describe(Pod pod) {
    return "room for %d of %s, which would hold %s while the rest wait"
        .formatted(
            fitting,
            Phrases.count(wanted, "pod"),
            Phrases.count(fitting * pod.demand().total(), "GPU"));
  }
}
