package io.gpuusher.core.fleet;

import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.ResourceClaim;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A GPU pod with its needs, as the fleet keeps it.
 *
 * @param mutated false if the pod was created without the webhook, for example during an outage
 */
public record TrackedPod(Pod pod, Needs needs, boolean mutated) {
  public String uid() {
    return pod.uid();
  }

  /**
   * Returns a key that is equal for waiting pods that get the same verdict on every node, so that
   * callers need to diagnose only one of them.
   */
  public EquivalenceKey equivalenceKey(ClusterFacts cluster) {
    PodSpec spec = pod.spec();
    return new EquivalenceKey(
        needs.all(),
        needs.mode(),
        cluster.lessons().about(pod),
        Resources.of(spec),
        spec.containers().stream().map(Container::gpus).toList(),
        spec.demand().claimed(),
        spec.claims().stream()
            .flatMap(it -> Stream.ofNullable(it.found()))
            .map(ResourceClaim::node)
            .toList(),
        spec.constraints(),
        spec.runtimeClassName(),
        pod.isOfDaemonSet(),
        Optional.ofNullable(pod.status().scheduled()).map(PodStatus.Scheduled::message));
  }
}
