package io.gpuusher.registry.image;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.ImageConfig;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The CPU architectures on which a GPU pod may come to run. Docker Hub counts each one that is
 * fetched as a pull.
 *
 * @param revision of the nodes from which they were taken
 */
record Architectures(long revision, Set<String> ofGpuNodes) {
  static final Architectures NONE = new Architectures(-1, Set.of());

  Architectures in(Fleet fleet) {
    return revision == fleet.nodesRevision()
        ? this
        : new Architectures(
            fleet.nodesRevision(),
            fleet
                .gpuNodes()
                .map(state -> state.node().labels().get(Node.ARCHITECTURE_LABEL))
                .flatMap(
                    label ->
                        label == null ? ImageConfig.GPU_ARCHITECTURES.stream() : Stream.of(label))
                .collect(toUnmodifiableSet()));
  }

  Set<String> ofAnyPod() {
    return ofGpuNodes.isEmpty() ? ImageConfig.GPU_ARCHITECTURES : ofGpuNodes;
  }

  /** Where no GPU node would do, an autoscaler may add one of any kind. */
  Set<String> of(Pod pod) {
    Predicate<String> allowed =
        architecture -> pod.spec().constraints().allows(Node.ARCHITECTURE_LABEL, architecture);
    return ofGpuNodes.stream().anyMatch(allowed) ? ofGpuNodes : ImageConfig.GPU_ARCHITECTURES;
  }
}
