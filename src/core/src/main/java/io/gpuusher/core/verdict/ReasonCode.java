package io.gpuusher.core.verdict;

import java.util.List;

/**
 * The stable name of a kind of reason, which is the same in messages, events, metrics and docs.
 *
 * @param distance how far a node that is refused with this code is from taking the pod
 */
public record ReasonCode(String name, Distance distance) {
  /**
   * How far a node is from taking a pod, nearest first. Reports show the nearest nodes and their
   * fixes first.
   */
  public enum Distance {
    /** The obstacle will go away by itself, as when the node is full. */
    BUSY,
    UNFIT,
    TOO_SMALL,
    NOT_SELECTED,
    /** The node is no candidate at all: it has no GPUs, or the pod is tied to another node. */
    UNRELATED
  }

  public static final ReasonCode COMPUTE_CAPABILITY_TOO_LOW = unfit("ComputeCapabilityTooLow");
  public static final ReasonCode NO_KERNEL_IMAGE = unfit("NoKernelImage");
  public static final ReasonCode IMAGE_ARCHITECTURE_MISMATCH = unfit("ImageArchitectureMismatch");
  public static final ReasonCode DRIVER_TOO_OLD = unfit("DriverTooOld");
  public static final ReasonCode GPU_MEMORY_TOO_SMALL = unfit("GpuMemoryTooSmall");
  public static final ReasonCode GPU_MEMORY_IN_USE = unfit("GpuMemoryInUse");
  public static final ReasonCode NO_VIDEO_ENCODER = unfit("NoVideoEncoder");
  public static final ReasonCode INTERCONNECT_TOO_WEAK = unfit("InterconnectTooWeak");
  public static final ReasonCode SHARED_GPU = unfit("SharedGpu");
  public static final ReasonCode GPU_UNHEALTHY = unfit("GpuUnhealthy");
  public static final ReasonCode DRIVER_UPGRADING = unfit("DriverUpgrading");
  public static final ReasonCode RUNTIME_HANDLER_MISSING = unfit("RuntimeHandlerMissing");
  public static final ReasonCode FAILED_HERE_BEFORE = unfit("FailedHereBefore");
  public static final ReasonCode GPU_RUNTIME_BROKEN = unfit("GpuRuntimeBroken");
  public static final ReasonCode NODE_RESERVED = new ReasonCode("NodeReserved", Distance.BUSY);
  public static final ReasonCode FACT_UNKNOWN = unfit("FactUnknown");

  public static final ReasonCode SCHEDULER_WAITS = new ReasonCode("SchedulerWaits", Distance.BUSY);
  public static final ReasonCode GPU_RESOURCE_MISSING =
      new ReasonCode("GpuResourceMissing", Distance.TOO_SMALL);

  /**
   * The codes that the extender's filter can give. kube-scheduler checks everything else itself.
   */
  public static final List<ReasonCode> OF_THE_EXTENDER =
      List.of(
          COMPUTE_CAPABILITY_TOO_LOW,
          NO_KERNEL_IMAGE,
          IMAGE_ARCHITECTURE_MISMATCH,
          DRIVER_TOO_OLD,
          GPU_MEMORY_TOO_SMALL,
          GPU_MEMORY_IN_USE,
          NO_VIDEO_ENCODER,
          INTERCONNECT_TOO_WEAK,
          SHARED_GPU,
          GPU_UNHEALTHY,
          DRIVER_UPGRADING,
          RUNTIME_HANDLER_MISSING,
          FAILED_HERE_BEFORE,
          GPU_RUNTIME_BROKEN,
          NODE_RESERVED,
          FACT_UNKNOWN);

  /**
   * Returns a code for a node that the pod selects and that is large enough, but that does not suit
   * it.
   */
  public static ReasonCode unfit(String name) {
    return new ReasonCode(name, Distance.UNFIT);
  }

  @Override
  public String toString() {
    return name;
  }
}
