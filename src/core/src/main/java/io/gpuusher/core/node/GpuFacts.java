package io.gpuusher.core.node;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the rules ask of a node. Alike nodes share one instance. Null, or empty, is unknown.
 *
 * @param model as its source spells it
 * @param capabilities several on a node of mixed models, in order
 * @param memory of a unit of {@code nvidia.com/gpu}: the smallest card, or a slice under MIG's
 *     single strategy
 * @param cuda the newest CUDA that the driver supports
 * @param consumer a GeForce or Titan card
 * @param partial the node has more GPUs than its labels describe, so others may be weaker
 * @param sliceMemory by MIG resource
 * @param sharing by resource, where a unit is not a whole card
 * @param unhealthy why the agent takes the node out of use; empty when it does not
 * @param upgrade the GPU Operator's state while a driver upgrade keeps the node out of use; else
 *     empty
 * @param withdrawn the units that the device plugin has taken off offer
 * @param lessons what failures have taught of this very node
 * @param architecture that of the node's CPU, as its label {@code kubernetes.io/arch} has it
 * @param slices its DRA devices, each of which has facts of its own: see {@link #ofDevice}
 */
public record GpuFacts(
    @Nullable String model,
    List<Capability> capabilities,
    @Nullable MemoryRange memory,
    @Nullable Version driver,
    @Nullable Version cuda,
    @Nullable Boolean consumer,
    boolean partial,
    Map<String, MemoryRange> sliceMemory,
    Map<String, Sharing> sharing,
    SharedCards sharedCards,
    String unhealthy,
    String upgrade,
    long withdrawn,
    Set<String> runtimeHandlers,
    List<Lesson> lessons,
    String architecture,
    Slices slices) {
  public static final GpuFacts UNKNOWN = of(StatedFacts.NONE);

  /** Returns the facts of a healthy node of which only {@code stated} is known. */
  public static GpuFacts of(StatedFacts stated) {
    return of(stated, "");
  }

  /**
   * Returns the facts of a healthy node of which only {@code stated} and the CPU architecture are
   * known.
   */
  public static GpuFacts of(StatedFacts stated, String architecture) {
    Version driver = stated.driver();
    Version cuda =
        stated.cuda() != null || driver == null
            ? stated.cuda()
            : DriverBranches.cudaOf(driver).orElse(null);
    return new GpuFacts(
        stated.model(),
        Stream.ofNullable(stated.capability()).toList(),
        stated.memory(),
        driver,
        cuda,
        null,
        false,
        Map.of(),
        Map.of(),
        SharedCards.NONE,
        "",
        "",
        0,
        Set.of(),
        List.of(),
        architecture,
        Slices.NONE);
  }

  /**
   * Returns the facts of a healthy node of which only the memory and sharing of one resource are
   * known.
   */
  public static GpuFacts ofUnit(String resource, @Nullable MemoryRange memory, Sharing sharing) {
    boolean slice = GpuResources.isMig(resource);
    Map<String, MemoryRange> slices =
        slice && memory != null ? Map.of(GpuResources.unshared(resource), memory) : Map.of();
    return new GpuFacts(
        null,
        List.of(),
        slice ? null : memory,
        null,
        null,
        null,
        false,
        slices,
        Map.of(resource, sharing),
        SharedCards.NONE,
        "",
        "",
        0,
        Set.of(),
        List.of(),
        "",
        Slices.NONE);
  }

  /** Returns the facts of a healthy node with whole cards of this model and this driver. */
  public static GpuFacts of(GpuModel model, Version driver) {
    return new GpuFacts(
        model.name(),
        List.of(model.capability()),
        MemoryRange.exactly(model.memoryMiB()),
        driver,
        DriverBranches.cudaOf(driver).orElse(null),
        model.consumer(),
        false,
        Map.of(),
        Map.of(),
        SharedCards.NONE,
        "",
        "",
        0,
        Set.of(),
        List.of(),
        "",
        Slices.NONE);
  }

  public Optional<MemoryRange> memoryOf(String resource) {
    if (!GpuResources.isMig(resource)) {
      return Optional.ofNullable(memory);
    }
    return Optional.ofNullable(sliceMemory.get(GpuResources.unshared(resource)))
        .or(() -> MemoryRange.ofMigProfile(resource));
  }

  public Sharing sharingOf(String resource) {
    Sharing byName =
        resource.endsWith(GpuResources.SHARED_SUFFIX)
            ? Sharing.TIME_SLICING
            : GpuResources.isMig(resource) || resource.equals(GpuResources.MIG_CLASS)
                ? Sharing.MIG
                : Sharing.NONE;
    return sharing.getOrDefault(resource, byName);
  }

  public boolean upgradeFailed() {
    return upgrade.equals("upgrade-failed");
  }

  /**
   * Returns whether the node is known to lack a runtime handler. Older container runtimes list no
   * handlers, and then the answer is false.
   */
  public boolean lacksHandler(String handler) {
    return !handler.isEmpty() && !runtimeHandlers.isEmpty() && !runtimeHandlers.contains(handler);
  }

  /**
   * Returns the facts that the node would have without its faults: healthy, done upgrading, lacking
   * no handler and free of lessons.
   */
  public GpuFacts inService() {
    return new GpuFacts(
        model,
        capabilities,
        memory,
        driver,
        cuda,
        consumer,
        partial,
        sliceMemory,
        sharing,
        sharedCards,
        "",
        "",
        0,
        Set.of(),
        List.of(),
        architecture,
        slices);
  }

  /**
   * Returns the facts that the node would have with another driver, which also ends the lessons
   * about it.
   */
  public GpuFacts withDriver(Version changed) {
    return new GpuFacts(
        model,
        capabilities,
        memory,
        changed,
        DriverBranches.cudaOf(changed).orElse(null),
        consumer,
        partial,
        sliceMemory,
        sharing,
        sharedCards,
        unhealthy,
        upgrade,
        withdrawn,
        runtimeHandlers,
        List.of(),
        architecture,
        slices);
  }

  GpuFacts withLessons(List<Lesson> changed) {
    return new GpuFacts(
        model,
        capabilities,
        memory,
        driver,
        cuda,
        consumer,
        partial,
        sliceMemory,
        sharing,
        sharedCards,
        unhealthy,
        upgrade,
        withdrawn,
        runtimeHandlers,
        changed,
        architecture,
        slices);
  }

  /** Returns the facts as a pod sees them that holds just this one of the node's DRA devices. */
  public GpuFacts ofDevice(SliceDevice device) {
    return new GpuFacts(
        device.model(),
        Stream.ofNullable(device.stated().capability()).toList(),
        device.stated().memory(),
        driver,
        cuda,
        device.consumer(),
        false,
        Map.of(),
        device.isMig() ? Map.of(GpuResources.WHOLE, Sharing.MIG) : Map.of(),
        SharedCards.NONE,
        unhealthy,
        upgrade,
        0,
        runtimeHandlers,
        lessons,
        architecture,
        Slices.NONE);
  }

  /**
   * Returns the facts of the DRA devices that the pod was allocated, if they are all alike, and
   * otherwise the node's.
   */
  public GpuFacts heldBy(Pod pod) {
    List<GpuFacts> held =
        slices.allocatedTo(pod.demand()).stream().map(this::ofDevice).distinct().toList();
    return held.size() == 1 ? held.get(0) : this;
  }

  /**
   * Returns the model, such as {@code Tesla-T4}, or an empty string if it is unknown or the node
   * may hold other models too.
   */
  public String soleModel() {
    return model == null || partial || capabilities.size() > 1
        ? ""
        : Text.plain(model, 63).replace(' ', '-');
  }

  /**
   * Returns the model and driver branch, such as {@code Tesla-T4@535}, or an empty string if either
   * is unknown.
   */
  public String modelAndBranch() {
    return model == null || driver == null
        ? ""
        : Text.plain(model, 63).replace(' ', '-') + "@" + driver.major();
  }
}
