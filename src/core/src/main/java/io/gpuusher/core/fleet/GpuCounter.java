package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.pod.Toleration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which of a snapshot's GPUs are free, for the metrics, the doctor and the console. An
 * unallocated GPU is free only if a GPU pod of this cluster could get it, so the counter goes by
 * what those pods request and tolerate.
 */
public final class GpuCounter {
  private final Fleet fleet;
  private final RequestsPerGpu requests;
  private final Set<Toleration> tolerations;

  /** {@code given} are the tolerations that admission gives to every GPU pod. */
  public GpuCounter(Fleet fleet, List<Toleration> given) {
    this.fleet = fleet;
    requests = new RequestsPerGpu(fleet);
    tolerations = new HashSet<>(given);
    fleet.cluster().runtimeClasses().values().forEach(it -> tolerations.addAll(it.tolerations()));
    // A DaemonSet's pod, or one that tolerates every taint, also runs on nodes under maintenance.
    // Neither shows that a tainted node is meant for work.
    fleet.pods().stream()
        .map(TrackedPod::pod)
        .filter(pod -> !pod.isOfDaemonSet())
        .flatMap(pod -> pod.spec().constraints().tolerations().stream())
        .filter(toleration -> !toleration.key().isEmpty())
        .forEach(tolerations::add);
  }

  public GpuCounts total() {
    return fleet.gpuNodes().map(this::count).reduce(GpuCounts.NONE, GpuCounts::plus);
  }

  public GpuCounts count(NodeState state) {
    Node node = state.node();
    long offered = node.allocatable().totalGpus();
    long taken = offered - state.free().totalGpus();
    List<Device> bad = node.devices().stream().filter(device -> !device.healthy()).toList();
    long held =
        Math.max(0, taken - bad.stream().filter(it -> state.holderOf(it).isPresent()).count());
    // The device plugin may or may not have removed a faulty card from the node's allocatable.
    long all = Math.max(offered + node.facts().withdrawn(), node.devices().size());
    long unhealthy = Math.max(bad.size(), all - Math.max(offered, taken));
    long unallocated = Math.max(0, Math.min(offered - taken, all - held - unhealthy));
    long free =
        availability(node) == Availability.OPEN
            ? Math.min(unallocated, requests.gpusServedBy(state.free()))
            : 0;
    return new GpuCounts(held, free, unallocated - free, unhealthy);
  }

  public Availability availability(Node node) {
    Availability alone = Availability.of(node);
    return alone == Availability.OPEN && closingTaint(node).isPresent()
        ? Availability.TAINTED
        : alone;
  }

  /** Returns a taint of the node that neither admission nor any GPU pod tolerates. */
  public Optional<Taint> closingTaint(Node node) {
    return node.taints().stream()
        .filter(
            taint -> taint.repels() && tolerations.stream().noneMatch(it -> it.tolerates(taint)))
        .findFirst();
  }
}
