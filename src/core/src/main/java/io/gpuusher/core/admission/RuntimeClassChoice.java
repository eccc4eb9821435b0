package io.gpuusher.core.admission;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The first step of admission: it decides whether a pod gets the GPU runtime class, and which
 * containers must then be confined to their own GPUs.
 */
record RuntimeClassChoice(AdmissionSettings settings, Fleet fleet, NodeFilter filter) {
  /** Returns the changes for a pod that has so far got only {@code mutation}. */
  RuntimeChanges choose(Pod pod, Mutation mutation, Map<Container, String> driverCapabilities) {
    // A pod whose GPUs all come from DRA claims needs no class, because CDI injects its devices.
    if (!pod.demand().isAllClaimed() && takesClass(pod, mutation)) {
      return new RuntimeChanges(settings.runtimeClass(), confined(pod), driverCapabilities);
    }
    // The API server calls again after another webhook has added a sidecar, which must be confined
    // too.
    return new RuntimeChanges("", wasAddedTo(pod) ? confined(pod) : List.of(), driverCapabilities);
  }

  /** Returns whether an earlier review gave the pod its runtime class. */
  static boolean wasAddedTo(Pod pod) {
    return pod.labels().containsKey(Mutation.CLASS_ADDED_LABEL)
        && !pod.spec().runtimeClassName().isEmpty();
  }

  /**
   * Returns whether the class is safe to add. The API server rejects a pod whose class is missing
   * or contradicts its node selector. Nor may the class exclude every node on which the pod could
   * have run.
   */
  private boolean takesClass(Pod pod, Mutation mutation) {
    RuntimeClass wanted = fleet.cluster().runtimeClasses().get(settings.runtimeClass());
    NodeConstraints own = pod.spec().constraints();
    if (wanted == null
        || !pod.spec().runtimeClassName().isEmpty()
        || !wanted.nodeSelector().entrySet().stream()
            .allMatch(label -> own.allows(label.getKey(), label.getValue()))) {
      return false;
    }
    Predicate<NodeState> supported = state -> wanted.supports(state.node());
    PodInfo with =
        mutation
            .with(new RuntimeChanges(settings.runtimeClass(), List.of(), Map.of()))
            .infoOf(pod, fleet);
    // With the class, the pod names every label that the tests below look at.
    Supplier<Stream<NodeState>> nodes = () -> NodeFilter.representatives(with, fleet);
    if (nodes.get().anyMatch(supported.and(it -> filter.fitsWhenEmpty(with, it, fleet)))) {
      return true;
    }
    PodInfo without = mutation.infoOf(pod, fleet);
    Predicate<NodeState> fits = state -> filter.fitsWhenEmpty(without, state, fleet);
    // The pod fits a node that supports the class, but a recent failure of the runtime has closed
    // that node. The pod should wait for it rather than start without the class.
    if (nodes.get().anyMatch(supported.and(fits))) {
      return true;
    }
    Predicate<NodeState> selected =
        state ->
            pod.isBound()
                ? state.name().equals(pod.spec().nodeName())
                : own.selects(state.name(), state.node().labels());
    return nodes.get().noneMatch(fits)
        && (nodes.get().noneMatch(selected) || nodes.get().anyMatch(supported.and(selected)));
  }

  /**
   * Returns the containers that could see more GPUs than they were allocated. The class covers the
   * whole pod, and NVIDIA's runtime gives each container the GPUs that its {@code
   * NVIDIA_VISIBLE_DEVICES} names.
   */
  private List<Container> confined(Pod pod) {
    return pod.spec().containers().stream()
        .filter(it -> it.mayExceedAllocation() && (it.usesGpu() || settings.hideGpusFromSidecars()))
        .toList();
  }
}
