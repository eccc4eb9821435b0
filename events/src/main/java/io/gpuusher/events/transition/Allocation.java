package io.gpuusher.events.transition;

import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.events.model.JsonTrees;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The devices that a pod was given, as the node's agent reports them or the pod's DRA claims name
 * them. This is the data of {@code pod.allocated}.
 */
record Allocation(List<Device> devices, @Nullable Link weakestLink) {
  /**
   * Returns the pod's devices, or empty until the node's report has all of them.
   *
   * @param current whether the report is known to be no older than the pod's binding. An older
   *     report that identifies the pod only by name may mean an earlier pod of that name
   */
  static Optional<Allocation> of(Pod pod, Node node, boolean current) {
    boolean started = pod.status().started() != null;
    List<Device> held =
        node.devices().stream()
            .filter(device -> device.isHeldBy(pod))
            .filter(device -> current || started || !device.podUid().isEmpty() || device.isFree())
            .sorted(Comparator.comparingInt(Device::index))
            .toList();
    // A pod can hold fewer devices than it requests: several slices may be on one card, and an init
    // container may request more than the main containers.
    boolean complete =
        held.size() >= pod.demand().total()
            || pod.status().phase().equals("Running")
            || pod.demand().byResource().keySet().stream()
                .anyMatch(resource -> node.facts().sharingOf(resource) != Sharing.NONE);
    return held.isEmpty() || !complete
        ? Optional.empty()
        : Optional.of(new Allocation(held, weakestLink(held, node.topology())));
  }

  private static @Nullable Link weakestLink(List<Device> held, @Nullable Topology topology) {
    List<Integer> indexes = held.stream().map(Device::index).distinct().toList();
    if (topology == null
        || indexes.size() < 2
        || indexes.stream().anyMatch(index -> index < 0 || index >= topology.gpus())) {
      return null;
    }
    return topology.weakestLink(indexes);
  }

  ObjectNode addTo(ObjectNode data) {
    ArrayNode list = data.putArray("devices");
    devices.forEach(
        device -> list.addObject().put("index", device.index()).put("uuid", device.uuid()));
    return data.put("weakestLink", JsonTrees.text(weakestLink));
  }
}
