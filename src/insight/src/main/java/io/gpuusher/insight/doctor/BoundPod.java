package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A GPU pod together with the node that it is bound to. The checks of running pods work on these
 * pairs.
 */
record BoundPod(TrackedPod tracked, Node node) {
  static Stream<BoundPod> allOf(Fleet fleet) {
    return fleet.nodes().stream()
        .flatMap(state -> state.pods().stream().map(pod -> new BoundPod(pod, state.node())));
  }

  Pod pod() {
    return tracked.pod();
  }

  /** Returns whether the pod runs, and its successor could go to another node. */
  boolean isMovable() {
    return !pod().isMirror() && !pod().isOfDaemonSet() && pod().status().phase().equals("Running");
  }

  /**
   * Splits the pod by the images of its GPU containers. Each part has only the containers of one
   * image, so that a refusal can be traced to the image that causes it.
   */
  Map<String, BoundPod> byImage() {
    Map<String, List<Container>> images =
        pod().spec().gpuContainers().stream().collect(Collectors.groupingBy(Container::image));
    Map<String, BoundPod> parts = new HashMap<>();
    images.forEach((image, own) -> parts.put(image, images.size() == 1 ? this : with(own)));
    return parts;
  }

  private BoundPod with(List<Container> containers) {
    PodSpec spec = pod().spec();
    PodSpec part = PodSpec.of(containers, spec.cpuMilli(), spec.memoryBytes(), spec.constraints());
    return new BoundPod(
        new TrackedPod(pod().withSpec(part), tracked.needs(), tracked.mutated()), node);
  }
}
