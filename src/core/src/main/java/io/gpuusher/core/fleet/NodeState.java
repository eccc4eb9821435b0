package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.pod.GpuResources;
import java.util.List;
import java.util.Optional;

/**
 * A node together with the pods bound to it. Successive snapshots share one instance until the node
 * or its pods change, so callers can detect a change by identity.
 *
 * @param pods the GPU pods that hold resources on the node
 * @param free the node's allocatable resources, less the requests of all its pods, with or without
 *     GPUs, and less the devices of the {@code orphans}
 * @param orphans the DRA claims that hold devices of the node although no pod uses them
 */
public record NodeState(
    Node node, List<TrackedPod> pods, Resources free, List<OrphanedClaim> orphans) {
  public static NodeState empty(Node node) {
    return new NodeState(node, List.of(), node.allocatable(), List.of());
  }

  /** Returns the node as it would be with other pods, which leave {@code remaining} free. */
  public NodeState with(List<TrackedPod> otherPods, Resources remaining) {
    return new NodeState(node, otherPods, remaining, orphans);
  }

  public String name() {
    return node.name();
  }

  public boolean holds(String uid) {
    return !uid.isEmpty() && pods.stream().anyMatch(pod -> pod.uid().equals(uid));
  }

  /**
   * Returns the pod that holds a device, or nothing if the reported holder has since been deleted
   * or replaced.
   */
  public Optional<TrackedPod> holderOf(Device device) {
    return pods.stream().filter(tracked -> device.isHeldBy(tracked.pod())).findFirst();
  }

  /** Returns the claim that holds the DRA device of this name without a pod, if there is one. */
  public Optional<OrphanedClaim> orphanHolding(String device) {
    return orphans.stream().filter(claim -> claim.devices().contains(device)).findFirst();
  }

  /** Returns the DRA devices that a new claim could be allocated: untainted, and held by nobody. */
  public List<SliceDevice> freeDevices() {
    return node.facts().slices().devices().stream()
        .filter(
            it ->
                it.taint().isEmpty()
                    && orphanHolding(it.name()).isEmpty()
                    && pods.stream()
                        .noneMatch(
                            holder ->
                                holder.pod().demand().claimed().devices().contains(it.name())))
        .toList();
  }

  /**
   * Computes the free resources from {@code used}, the sum of the requests of all pods on the node.
   * Pods that share a DRA claim each request its GPUs, so those are counted by device instead.
   */
  static NodeState of(
      Node node, List<TrackedPod> pods, Resources used, List<OrphanedClaim> orphans) {
    var state = new NodeState(node, pods, node.allocatable().minus(used), orphans);
    if ((orphans.isEmpty() || node.facts().slices().isEmpty())
        && pods.stream().allMatch(it -> it.pod().demand().claimed().devices().isEmpty())) {
      return state;
    }
    long unnamed = pods.stream().mapToLong(it -> it.pod().demand().unallocated()).sum();
    long excess = state.free.gpus(GpuResources.WHOLE) - (state.freeDevices().size() - unnamed);
    return state.with(pods, state.free.plusGpus(-excess));
  }
}
