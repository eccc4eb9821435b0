package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.ClaimedGpus;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.EffectiveRequest;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Collects the GPUs that one pod asks for as {@code deviceclass.resource.kubernetes.io/CLASS}. The
 * scheduler makes a ResourceClaim for them when it binds the pod, so they count as claimed GPUs.
 */
final class DeviceClassRequests {
  private final GpuResources resources;
  private final EffectiveRequest count = new EffectiveRequest();
  private final Set<String> classes = new HashSet<>();

  DeviceClassRequests(GpuResources resources) {
    this.resources = resources;
  }

  /** Renames such requests in a container's {@code gpus} to {@code nvidia.com/gpu}. */
  void rename(Container.Kind kind, Map<String, Long> gpus) {
    if (gpus.isEmpty()) {
      return;
    }
    long sum = 0;
    for (Map.Entry<String, Long> request : Map.copyOf(gpus).entrySet()) {
      Optional<String> deviceClass = resources.deviceClassOf(request.getKey());
      if (deviceClass.isPresent()) {
        classes.add(deviceClass.get());
        gpus.remove(request.getKey());
        gpus.merge(GpuResources.WHOLE, request.getValue(), Long::sum);
        sum += request.getValue();
      }
    }
    count.add(kind, sum);
  }

  /** Returns the pod's demand with the renamed requests marked as claimed GPUs. */
  GpuDemand mark(GpuDemand demand) {
    if (classes.isEmpty()) {
      return demand;
    }
    // The claim that the scheduler generates has no selector. So the pod selects particular GPUs
    // only if it names a DeviceClass of the operator's own.
    boolean selected = classes.stream().noneMatch(GpuResources.DEFAULT.deviceClasses()::contains);
    return demand.withClaimed(
        new ClaimedGpus(count.total(), Set.copyOf(classes), selected, Set.of()));
  }
}
