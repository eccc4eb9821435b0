package io.gpuusher.core.node;

import io.gpuusher.core.pod.Taint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The decoded fields of a Node object, from which {@link NodeReader} derives a {@link Node}.
 *
 * @param annotations only the annotations that describe GPUs, and Karpenter's hash of the pool
 * @param withdrawn the GPU units that are in the node's capacity but not in its allocatable
 * @param runtimeHandlers empty if the node lists none
 * @param devices the agent's report; empty without an agent
 * @param bootId the boot ID that the kubelet reports; empty if unknown
 * @param reportedBootId the boot ID at the time of the agent's report; empty if unknown
 * @param problems messages about the fields that could not be decoded
 */
public record NodeObject(
    String name,
    String uid,
    String resourceVersion,
    @Nullable Instant created,
    Map<String, String> labels,
    Map<String, String> annotations,
    List<Taint> taints,
    Resources allocatable,
    long withdrawn,
    Set<String> runtimeHandlers,
    String runtimeVersion,
    List<Device> devices,
    String bootId,
    String reportedBootId,
    List<String> problems) {
  public static final String TOPOLOGY_ANNOTATION = "gpu-usher.io/topology";
  public static final String DEVICES_ANNOTATION = "gpu-usher.io/devices";
  public static final String HAMI_ANNOTATION = "hami.io/node-nvidia-register";
  public static final String POOL_HASH_ANNOTATION = "karpenter.sh/nodepool-hash";
  public static final String GKE_DRIVER_PREFIX = "cloud.google.com/cuda.driver-version.";

  /**
   * Returns the node as it counts once its agent's Lease has expired. The stale report is dropped
   * unless it shows a faulty GPU. A fault stands until the node reboots, but without holders, since
   * nobody keeps those up to date.
   */
  public NodeObject withDeadAgent() {
    boolean rebooted =
        !bootId.isEmpty() && !reportedBootId.isEmpty() && !bootId.equals(reportedBootId);
    boolean faulty = devices.stream().anyMatch(device -> device.lost() || !device.healthy());
    return with(
        allocatable,
        faulty && !rebooted ? devices.stream().map(Device::withoutHolder).toList() : List.of(),
        reportedBootId);
  }

  /**
   * Fills in the boot ID of a report that names none, from the boot in which the report was first
   * seen. {@code before} is the previous version of this node.
   */
  public NodeObject following(@Nullable NodeObject before) {
    if (!reportedBootId.isEmpty()) {
      return this;
    }
    return with(
        allocatable,
        devices,
        before != null && before.devices.equals(devices) && !before.reportedBootId.isEmpty()
            ? before.reportedBootId
            : bootId);
  }

  /**
   * Returns why the node must take no new GPU pods, or an empty string. A faulty GPU counts only if
   * a new pod could get it, so not while a pod holds it or after the device plugin has withdrawn
   * it. A lost GPU always counts.
   */
  String fault() {
    if (devices.stream().anyMatch(Device::lost)) {
      return "a GPU that does not answer";
    }
    long unitsOfACard =
        Math.max(1, (allocatable.totalGpus() + withdrawn) / Math.max(1, devices.size()));
    List<Device> faulty = devices.stream().filter(device -> !device.healthy()).toList();
    return faulty.stream().anyMatch(Device::isFree) && faulty.size() > withdrawn / unitsOfACard
        ? "a free GPU that is faulty"
        : "";
  }

  public NodeObject withAllocatable(Resources changed) {
    return with(changed, devices, reportedBootId);
  }

  private NodeObject with(Resources amounts, List<Device> report, String boot) {
    return new NodeObject(
        name,
        uid,
        resourceVersion,
        created,
        labels,
        annotations,
        taints,
        amounts,
        withdrawn,
        runtimeHandlers,
        runtimeVersion,
        report,
        bootId,
        boot,
        problems);
  }
}
