package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.Verdict;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Judges a pod on a node that offers its GPUs through DRA. The devices of one node may differ, so
 * the verdict depends on which of them the scheduler could allocate to the pod.
 */
final class DeviceChoice {
  private static final Comparator<Verdict> MILDEST_FIRST =
      Comparator.<Verdict, Effect>comparing(
              it ->
                  it.reasons().stream()
                      .map(Reason::effect)
                      .max(Comparator.naturalOrder())
                      .orElse(Effect.LOW_DOUBT))
          .thenComparingInt(it -> it.reasons().size());

  private DeviceChoice() {}

  /**
   * Judges the devices that the pod already holds, and those that it could still be allocated. A
   * claim with selectors is assumed to get the best device. Without selectors the scheduler takes
   * any device, so the worst one decides.
   */
  static Verdict judge(PodRequirements requirements, GpuFacts node) {
    GpuDemand demand = requirements.demand();
    Set<Reason> reasons = new LinkedHashSet<>();
    verdicts(requirements, node, node.slices().allocatedTo(demand))
        .forEach(it -> reasons.addAll(it.reasons()));
    List<Verdict> choices =
        demand.unallocated() == 0 ? List.of() : verdicts(requirements, node, offered(demand, node));
    if (!choices.isEmpty()) {
      Verdict best = choices.get(0);
      Verdict got = demand.claimed().selected() ? best : choices.get(choices.size() - 1);
      got.reasons()
          .forEach(
              it ->
                  reasons.add(
                      best.reasons().isEmpty() || (best.fitsNow() && !got.fitsNow())
                          ? onSomeGpus(it, demand)
                          : it));
    }
    return Verdict.FITS.and(List.copyOf(reasons));
  }

  static Resources freeFor(PodRequirements requirements, NodeState state) {
    GpuFacts node = state.node().facts();
    return node.slices().isEmpty()
        ? state.free()
        : state
            .free()
            .plusGpus(
                Math.min(
                    0,
                    count(requirements, node, state.freeDevices())
                        - state.free().gpus(GpuResources.WHOLE)));
  }

  /** Returns how many of these devices the scheduler could allocate to the pod. */
  static long count(PodRequirements requirements, GpuFacts node, List<SliceDevice> devices) {
    GpuDemand demand = requirements.demand();
    boolean narrowed =
        demand.claimed().selected()
            && requirements.needs().enforced()
            && judge(requirements, node).fitsNow();
    Map<GpuFacts, Boolean> fits = new HashMap<>();
    return devices.stream()
        .filter(it -> it.taint().isEmpty() && demand.claimed().accepts(it.isMig()))
        .filter(
            it ->
                !narrowed
                    || fits.computeIfAbsent(
                        node.ofDevice(it), gpu -> GpuRules.judge(requirements, gpu).fitsNow()))
        .count();
  }

  /**
   * Returns the untainted devices of the pod's classes. If all are tainted, returns all: a claim
   * may tolerate a taint, and the scheduler decides that.
   */
  private static List<SliceDevice> offered(GpuDemand demand, GpuFacts node) {
    List<SliceDevice> accepted = node.slices().acceptedBy(demand);
    List<SliceDevice> untainted = accepted.stream().filter(it -> it.taint().isEmpty()).toList();
    return untainted.isEmpty() ? accepted : untainted;
  }

  private static List<Verdict> verdicts(
      PodRequirements requirements, GpuFacts node, List<SliceDevice> devices) {
    return devices.stream()
        .map(node::ofDevice)
        .distinct()
        .map(gpu -> GpuRules.judge(requirements, gpu))
        .sorted(MILDEST_FIRST)
        .toList();
  }

  private static Reason onSomeGpus(Reason reason, GpuDemand demand) {
    return new Reason(
        reason.code(),
        reason.effect(),
        reason.need(),
        reason.found() + " on a GPU that the pod may be given",
        demand.claimed().count() > 0
            ? "add the selector that usher explain prints to the claim, or use a claim template"
            : "use a claim template: for nvidia.com/gpu, the scheduler takes any GPU of the node");
  }
}
