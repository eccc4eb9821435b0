package io.gpuusher.core.filter;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.SeparateGpus;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The rules that judge a pod against one kind of GPU: a node of the device plugin, or a single DRA
 * device. A rule about GPU facts that is not one of the pod's needs belongs here. {@link Rules} is
 * the entry point.
 */
final class GpuRules {
  /** The oldest compute capability for which current builds usually have kernels. */
  private static final Capability OLDEST_IN_USE = new Capability(7, 5);

  /**
   * Only builds for CUDA {@link #FIRST_FOR_NEWEST} or later have kernels for this capability and
   * above.
   */
  private static final Capability NEWEST = new Capability(10, 0);

  private static final Version FIRST_FOR_NEWEST = Version.of(12, 8);

  private GpuRules() {}

  static Verdict judge(PodRequirements requirements, GpuFacts node) {
    Set<Reason> reasons = new LinkedHashSet<>();
    // A container that has run well on this model and driver branch outranks the needs that Usher
    // inferred for it.

    for (Need need : requirements.needs().all()) {
      if (!requirements.needs().isDisproved(need, requirements.demand(), node)) {
        reasons.addAll(need.check(requirements.demand(), node));
      }
    }
    if (requirements.demand().widest() > 1
        && requirements.needs().of(SeparateGpus.class).isEmpty()) {
      separateGpus(requirements.demand(), node, reasons);
    }
    if (!requirements.needs().ranWellWithMemoryOf(requirements.demand(), node)) {
      unknownBuild(requirements, node, reasons);
    }
    inService(requirements.runtimeHandler(), node, reasons);
    reasons.addAll(FailureRule.check(requirements, node));
    return Verdict.FITS.and(List.copyOf(reasons));
  }

  /**
   * Objects if a container requests several units of a shared resource, because they could all be
   * on one card. The exception is a node on which several units are meant to give a larger share of
   * one card.
   */
  private static void separateGpus(GpuDemand demand, GpuFacts node, Set<Reason> reasons) {
    demand
        .byResource()
        .forEach(
            (resource, count) -> {
              Sharing sharing = node.sharingOf(resource);
              if (count > 1
                  && sharing != Sharing.NONE
                  && !(sharing.isReplicated() && node.sharedCards().unitsAreShares())) {
                reasons.add(
                    new Reason(
                        ReasonCode.SHARED_GPU,
                        sharing.isReplicated() ? Effect.REFUSES : Effect.MEDIUM_DOUBT,
                        "needs "
                            + count
                            + " separate GPUs (its request for "
                            + Text.plain(resource, 80)
                            + ")",
                        sharing.describe(),
                        "request one shared unit, or use a node with whole GPUs"));
              }
            });
  }

  /**
   * Doubts very old and very new GPUs for a pod whose kernels are unknown, and MIG slices for a pod
   * whose memory need is unknown. Packing favours the least valuable GPU, and such a pod is most
   * likely to fail there.
   */
  private static void unknownBuild(
      PodRequirements requirements, GpuFacts node, Set<Reason> reasons) {
    Needs needs = requirements.needs();
    if (hasUnusualGpu(node) && needs.of(Kernels.class).isEmpty()) {
      boolean expectsNewest =
          needs.of(MinCuda.class).stream().anyMatch(it -> it.version().atLeast(FIRST_FOR_NEWEST))
              || needs.of(MinCapability.class).stream()
                  .anyMatch(it -> it.capability().atLeast(NEWEST));
      node.capabilities().stream()
          .filter(gpu -> !gpu.atLeast(OLDEST_IN_USE) || (gpu.atLeast(NEWEST) && !expectsNewest))
          .findFirst()
          .ifPresent(
              gpu ->
                  reasons.add(
                      new Reason(
                          ReasonCode.NO_KERNEL_IMAGE,
                          Effect.MEDIUM_DOUBT,
                          "may lack kernels for this GPU, since those of its image are not known",
                          "compute capability " + gpu + ", which many builds lack",
                          "list the image's kernels in the annotation gpu-usher.io/cuda-archs, or set images.registries so that Usher can read them")));
    }
    if (node.sharingOf(GpuResources.WHOLE) == Sharing.MIG
        && needs.of(MinMemory.class).isEmpty()
        && requirements.demand().of(GpuResources.WHOLE) == 1
        && requirements.demand().claimed().accepts(false)) {
      reasons.add(
          new Reason(
              ReasonCode.GPU_MEMORY_TOO_SMALL,
              Effect.MEDIUM_DOUBT,
              "needs an unknown amount of GPU memory",
              "only MIG slices",
              "state the need in the annotation gpu-usher.io/min-gpu-memory"));
    }
  }

  private static boolean hasUnusualGpu(GpuFacts node) {
    for (Capability gpu : node.capabilities()) {
      if (!gpu.atLeast(OLDEST_IN_USE) || gpu.atLeast(NEWEST)) {
        return true;
      }
    }
    return false;
  }

  private static void inService(String handler, GpuFacts node, Set<Reason> reasons) {
    if (!node.unhealthy().isEmpty()) {
      reasons.add(
          Reason.refusal(
              ReasonCode.GPU_UNHEALTHY,
              "needs healthy GPUs",
              node.unhealthy(),
              "see nvidia-smi and dmesg on the node, then reset or replace the GPU"));
    }
    if (node.unhealthy().isEmpty() && node.withdrawn() > 0) {
      reasons.add(
          new Reason(
              ReasonCode.GPU_UNHEALTHY,
              Effect.MEDIUM_DOUBT,
              "needs healthy GPUs",
              "GPUs that the device plugin has withdrawn, a fault that can also affect the others",
              "see the device plugin's log and dmesg on the node"));
    }
    if (!node.upgrade().isEmpty()) {
      boolean failed = node.upgradeFailed();
      reasons.add(
          Reason.refusal(
              ReasonCode.DRIVER_UPGRADING,
              "needs a working driver",
              failed ? "a driver upgrade that failed" : "a driver upgrade under way",
              failed ? "see the log of the node's driver pod" : "wait for the upgrade to finish"));
    }
    if (node.lacksHandler(handler)) {
      reasons.add(
          Reason.refusal(
              ReasonCode.RUNTIME_HANDLER_MISSING,
              "needs the runtime handler " + Text.plain(handler, 63) + " (its RuntimeClass)",
              "no such handler",
              "run nvidia-ctk runtime configure on the node, and restart its container runtime"));
    }
  }
}
