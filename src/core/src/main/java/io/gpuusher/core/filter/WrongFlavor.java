package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.Comparator;
import java.util.Optional;

/**
 * Says that Kueue has admitted a waiting pod to a flavor, or to a node of it, on which the pod
 * cannot run. Kueue would requeue the workload to the same flavor without end. That happens to a
 * workload that missed the webhook, for example. The pod's Event, explain and doctor all say so.
 */
public record WrongFlavor(String message, String fix) {
  public static final String CREATE_AGAIN =
      "delete the workload and create it again while GPU Usher's webhook is up, so that its"
          + " template excludes the flavor; for a kind that the webhook does not patch, use usher"
          + " explain --with-affinity";

  /** Returns the fault of a waiting pod, or empty if its flavor is not to blame. */
  public static Optional<WrongFlavor> of(TrackedPod pod, Fleet fleet) {
    return pod.pod().isWaiting() && pod.needs().enforced()
        ? chosenFor(pod.pod(), fleet).flatMap(flavor -> blame(flavor, pod, fleet))
        : Optional.empty();
  }

  /** Returns the flavor whose labels Kueue has copied to the pod's nodeSelector. */
  static Optional<ResourceFlavor> chosenFor(Pod pod, Fleet fleet) {
    if (fleet.cluster().queues().flavors().isEmpty() || !isQueued(pod)) {
      return Optional.empty();
    }
    return fleet.cluster().queues().allFlavors().stream()
        .filter(it -> !it.nodeLabels().isEmpty() && it.matches(pod.spec().constraints().selector()))
        .max(
            Comparator.<ResourceFlavor, Boolean>comparing(it -> hasGpuNode(it, fleet))
                .thenComparing(it -> it.nodeLabels().size()));
  }

  static boolean isQueued(Pod pod) {
    return pod.labels().keySet().stream().anyMatch(key -> key.startsWith("kueue.x-k8s.io/"));
  }

  private static Optional<WrongFlavor> blame(ResourceFlavor flavor, TrackedPod pod, Fleet fleet) {
    FlavorVerdict verdict = FlavorVerdict.of(flavor, pod, fleet);
    if (verdict.suitability() == Suitability.UNFIT) {
      boolean hasOther =
          fleet.cluster().queues().allFlavors().stream()
              .map(other -> FlavorVerdict.of(other, pod, fleet))
              .anyMatch(it -> it.suitability() != Suitability.UNFIT && !it.nodes().isEmpty());
      return Optional.of(
          new WrongFlavor(
              "Kueue admitted the pod to " + verdict.describe(),
              hasOther
                  ? CREATE_AGAIN
                  : "give the queue a flavor whose nodes fit, and then create the workload again"));
    }
    return flavor.topologyAware() && isPinnedToRefusedNodes(pod, fleet)
        ? Optional.of(
            new WrongFlavor(
                "Kueue's topology-aware scheduling pinned the pod to nodes of the flavor "
                    + Text.plain(flavor.name(), 63)
                    + " that GPU Usher refuses",
                "repair those nodes, or delete the workload and create it again, so that its"
                    + " template excludes them"))
        : Optional.empty();
  }

  private static boolean isPinnedToRefusedNodes(TrackedPod pod, Fleet fleet) {
    var verdicts = new LastingVerdicts(pod, fleet, new NodeFilter());
    var pinned =
        fleet
            .gpuNodes()
            .map(NodeState::node)
            .filter(node -> pod.pod().spec().constraints().selectorMatches(node.labels()))
            .toList();
    return !pinned.isEmpty() && pinned.stream().noneMatch(it -> verdicts.whenEmpty(it).fitsNow());
  }

  private static boolean hasGpuNode(ResourceFlavor flavor, Fleet fleet) {
    return fleet.gpuNodes().anyMatch(it -> flavor.matches(it.node().labels()));
  }
}
