package io.gpuusher.core.verdict;

import java.util.List;

/**
 * Names a reason. The codes are the same in messages, events, metrics and docs.
 *
 * @param distance of a node that is refused for it
 */
public record ReasonCode(String name, Distance distance) {
  /** How far a node is from taking the pod, nearest first. */
  public enum Distance {
    /** It passes by itself. */
    BUSY,
    UNFIT,
    TOO_SMALL,
    NOT_SELECTED,
    /** The node has nothing to do with the pod. */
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

  /** Those that the extender gives, where kube-scheduler has checked the rest. */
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

  /** Of a node that the pod selects and that is large enough. */
  public static ReasonCode unfit(String name) {
    return new ReasonCode(name, Distance.UNFIT);
  }

  @Override
  public String toString() {
    return name;
  }
}
