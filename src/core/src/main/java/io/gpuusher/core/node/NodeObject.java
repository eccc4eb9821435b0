package io.gpuusher.core.node;

import io.gpuusher.core.pod.Taint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A Node as the API server has it, before any conclusion is drawn.
 *
 * @param annotations only those that tell of GPUs
 * @param withdrawn the GPU units of its capacity that are not allocatable
 * @param runtimeHandlers empty when the node lists none
 * @param devices the agent's report; empty without one
 * @param bootId the kubelet's; empty when unknown
 * @param reportedBootId the boot in which the agent reported; empty when unknown
 * @param problems what could not be decoded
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
  public static final String GKE_DRIVER_PREFIX = "cloud.google.com/cuda.driver-version.";

  /**
   * As when its agent's Lease has expired. A fault stands until the node reboots, and nobody tells
   * any more who holds the faulty card.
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

  /** A report that names no boot belongs to the boot in which it was first seen. */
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
