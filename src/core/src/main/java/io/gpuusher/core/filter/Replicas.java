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
 * How many pods of one template fit into the cluster together, for the warnings and reports about a
 * workload.
 *
 * @param fitting the number that fit, which is at most {@code wanted}
 */
public record Replicas(int wanted, int fitting) {
  /**
   * Returns the number of pods that a workload wants. A DaemonSet states no number, and wants a pod
   * on each GPU node that its template accepts.
   */
  public static int wanted(Pod template, int stated, Fleet fleet) {
    return template.isOfDaemonSet()
        ? (int)
            fleet.gpuNodes().filter(it -> it.node().admits(template.spec().constraints())).count()
        : stated;
  }

  /**
   * Returns true if the pod fits no node even when that node is empty, and no pool could add a node
   * for it.
   */
  public static boolean noNodeFits(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    return NodeFilter.representatives(pod, fleet)
            .noneMatch(node -> filter.fitsWhenEmpty(pod, node, fleet))
        && PoolGrowth.poolsFor(tracked, fleet, filter).isEmpty();
  }

  /**
   * Counts the copies of the pod that fit on {@code nodes}, each of which must have room for at
   * least one.
   */
  public static Replicas on(Stream<NodeState> nodes, PodInfo pod, int wanted, NodeFilter filter) {
    int most = pod.pod().isOfDaemonSet() ? 1 : wanted;
    int fitting = 0;
    for (Iterator<NodeState> each = nodes.iterator(); each.hasNext() && fitting < wanted; ) {
      fitting += copies(pod, each.next(), Math.min(most, wanted - fitting), filter);
    }
    return new Replicas(wanted, fitting);
  }

  /** Words the change to a workload after which it wants only the pods that fit. */
  public String wantFewer(Pod template) {
    return template.isOfDaemonSet()
        ? "give the DaemonSet a nodeSelector for the nodes that fit"
        : "run at most " + Phrases.count(fitting, "pod");
  }

  private static int copies(PodInfo pod, NodeState node, int most, NodeFilter filter) {
    long sharedMiB = SharedMemory.takenMiB(pod.tracked(), node.node().facts());
    Resources free = filter.freeFor(pod, node).minus(pod.amounts());
    // Pods that name the same standalone claim share its GPUs, so only the first copy uses them up.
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

  /**
   * Returns a phrase such as {@code room for 3 of 4 pods, which would hold 24 GPUs while the rest
   * wait}.
   */
  public String describe(Pod pod) {
    return "room for %d of %s, which would hold %s while the rest wait"
        .formatted(
            fitting,
            Phrases.count(wanted, "pod"),
            Phrases.count(fitting * pod.demand().total(), "GPU"));
  }
}
