package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.Slices;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Compares a pod's requests with a node's allocatable and free resources, as kube-scheduler's
 * NodeResourcesFit does, and words each shortage for {@link NodeFilter}.
 */
final class NodeResources {

  private NodeResources() {}

  /** Returns a refusal if the node offers none at all of a GPU resource that the pod requests. */
  static Optional<Reason> notOffered(PodInfo pod, Node node) {
    GpuDemand demand = pod.pod().demand();
    if (node.isGpuNode() && !node.facts().slices().canServe(demand)) {
      return Optional.of(offeredDifferently(demand, node.facts().slices()));
    }
    if (!node.facts().slices().isEmpty() && demand.of(GpuResources.WHOLE) == demand.total()) {
      return Optional.empty();
    }
    return pod.amounts().gpus().keySet().stream()
        .filter(resource -> node.allocatable().gpus(resource) == 0)
        .findFirst()
        .map(resource -> notOffered(node, "needs " + nameOf(resource, demand)));
  }

  static List<Reason> shortages(PodInfo pod, NodeState state) {
    Resources asked = pod.amounts();
    Resources all = state.node().allocatable();
    Resources free = DeviceChoice.freeFor(pod.requirements(), state);
    List<Reason> reasons = new ArrayList<>();
    GpuFacts facts = state.node().facts();
    asked
        .gpus()
        .forEach(
            (resource, count) -> {
              String amount = count + " " + nameOf(resource, pod.pod().demand());
              if (facts.slices().isEmpty() || !resource.equals(GpuResources.WHOLE)) {
                shortage("Gpus", count, all.gpus(resource), free.gpus(resource), amount, reasons);
                return;
              }
              long usable = DeviceChoice.count(pod.requirements(), facts, facts.slices().devices());

              shortage(
                  "Gpus",
                  pod.pod().demand().unallocated(),
                  usable,
                  free.gpus(resource),
                  amount + (usable < facts.slices().devices().size() ? " that it can use" : ""),
                  reasons);
            });
    shortage(
        "Cpu", asked.cpuMilli(), all.cpuMilli(), free.cpuMilli(), cpu(asked.cpuMilli()), reasons);
    shortage(
        "Memory",
        asked.memoryBytes(),
        all.memoryBytes(),
        free.memoryBytes(),
        memory(asked.memoryBytes()),
        reasons);
    return reasons;
  }

  /**
   * Quotes the scheduler's own message for a node on which Usher finds no obstacle. The scheduler
   * also checks volumes, ports and scheduling gates, which Usher does not.
   */
  static List<Reason> schedulersReason(Pod pod) {
    PodStatus.Scheduled scheduled = pod.status().scheduled();
    if (!pod.isWaiting() || scheduled == null || scheduled.status()) {
      return List.of();
    }
    String said = scheduled.message().isEmpty() ? scheduled.reason() : scheduled.message();
    return List.of(
        new Reason(
            ReasonCode.SCHEDULER_WAITS,
            Effect.WAITS,
            "the scheduler says: " + Text.plain(said, 400),
            "everything that Usher checks",
            "check the pod's volumes, scheduling gates and Events"));
  }

  static String cpu(long milli) {
    return milli % 1000 == 0 ? Phrases.count(milli / 1000, "CPU") : milli + "m of CPU";
  }

  static String memory(long bytes) {
    long mib = bytes >> 20;
    return (mib % 1024 == 0 ? mib / 1024 + "Gi" : mib + "Mi") + " of memory";
  }

  private static String nameOf(String resource, GpuDemand demand) {
    return Text.plain(
        demand.isAllClaimed() ? Collections.min(demand.claimed().classes()) : resource, 80);
  }

  private static Reason offeredDifferently(GpuDemand demand, Slices slices) {
    boolean claims = demand.claimed().count() > 0;
    return Reason.refusal(
        ReasonCode.GPU_RESOURCE_MISSING,
        "needs " + nameOf(demand.mainResource(), demand) + (claims ? " (its claim)" : ""),
        slices.isEmpty()
            ? "no ResourceSlice of GPUs"
            : claims ? "no device of that class" : "GPUs for DRA claims only",
        slices.isEmpty()
            ? "request nvidia.com/gpu, or run NVIDIA's DRA driver on the node"
            : "use a claim for a device class that the node has");
  }

  private static Reason notOffered(Node node, String need) {
    if (!node.isGpuNode()) {
      return Reason.refusal(
          new ReasonCode("NoGpus", Distance.UNRELATED), need, "no GPUs", "use a GPU node");
    }
    List<String> offered =
        node.allocatable().gpus().keySet().stream()
            .filter(name -> node.allocatable().gpus(name) > 0)
            .map(name -> Text.plain(name, 80))
            .sorted()
            .toList();
    return Reason.refusal(
        ReasonCode.GPU_RESOURCE_MISSING,
        need,
        offered.isEmpty() ? "no allocatable GPUs" : "only " + Phrases.some(offered, 4),
        offered.isEmpty()
            ? "see the log of the node's device plugin"
            : "request a resource that the node offers");
  }

  private static void shortage(
      String what, long asked, long all, long free, String amount, List<Reason> reasons) {
    if (asked > all) {
      reasons.add(
          Reason.refusal(
              new ReasonCode("NotEnough" + what, Distance.TOO_SMALL),
              "needs " + amount,
              "less than that allocatable",
              "request less, or add a larger node"));
    } else if (asked > Math.max(0, free)) {
      reasons.add(
          new Reason(
              new ReasonCode(what + "InUse", Distance.BUSY),
              Effect.WAITS,
              "needs " + amount,
              "less than that free",
              "wait for pods to end, raise this pod's priority, or add a node"));
    }
  }
}
