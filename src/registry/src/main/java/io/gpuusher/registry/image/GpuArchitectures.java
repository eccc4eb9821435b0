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
 * Works out the CPU architectures on which a GPU pod may run, so that {@link ImageCache} fetches
 * only those platforms of an image. Docker Hub counts each fetched platform as a pull.
 *
 * <p>An instance scans the nodes again only when they have changed, so it must always be given
 * snapshots of the same cluster. This class is thread-safe.
 */
public final class GpuArchitectures {
  private record Scan(long nodesRevision, Set<String> architectures) {}

  private volatile Scan lastScan = new Scan(-1, Set.of());

  /** Returns the architectures of the GPU nodes, or every GPU architecture if there are none. */
  public Set<String> ofAnyPod(Fleet fleet) {
    Set<String> existing = ofGpuNodes(fleet);
    return existing.isEmpty() ? ImageConfig.GPU_ARCHITECTURES : existing;
  }

  /**
   * Returns the architectures of the GPU nodes. If the pod allows none of them, an autoscaler may
   * add a node of another kind, so the result is every GPU architecture.
   */
  public Set<String> of(Pod pod, Fleet fleet) {
    Set<String> existing = ofGpuNodes(fleet);
    Predicate<String> allowed =
        architecture -> pod.spec().constraints().allows(Node.ARCHITECTURE_LABEL, architecture);
    return existing.stream().anyMatch(allowed) ? existing : ImageConfig.GPU_ARCHITECTURES;
  }

  private Set<String> ofGpuNodes(Fleet fleet) {
    Scan scan = lastScan;
    if (scan.nodesRevision() != fleet.nodesRevision()) {
      scan =
          new Scan(
              fleet.nodesRevision(),
              fleet
                  .gpuNodes()
                  .map(state -> state.node().labels().get(Node.ARCHITECTURE_LABEL))
                  .flatMap(
                      label ->
                          label == null ? ImageConfig.GPU_ARCHITECTURES.stream() : Stream.of(label))
                  .collect(toUnmodifiableSet()));
      lastScan = scan;
    }
    return scan.architectures();
  }
}
