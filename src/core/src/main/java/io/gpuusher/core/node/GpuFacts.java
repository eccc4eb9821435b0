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
 * Everything that the rules read of a node. Nodes with equal facts share one instance, so verdicts
 * can be cached by identity. A fact that is null or empty is unknown.
 *
 * @param cuda the newest CUDA version that the driver supports
 * @param architecture the node's CPU architecture, as in its label {@code kubernetes.io/arch}
 * @param slices the node's DRA devices, each of which has facts of its own: see {@link #ofDevice}
 */
public record GpuFacts(
    GpuHardware hardware,
    @Nullable Version driver,
    @Nullable Version cuda,
    GpuUnits units,
    ServiceState service,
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
        new GpuHardware(
            stated.model(),
            Stream.ofNullable(stated.capability()).toList(),
            stated.memory(),
            null,
            false),
        driver,
        cuda,
        GpuUnits.WHOLE_CARDS,
        ServiceState.IN_SERVICE,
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
        new GpuHardware(null, List.of(), slice ? null : memory, null, false),
        null,
        null,
        new GpuUnits(slices, Map.of(resource, sharing), SharedCards.NONE),
        ServiceState.IN_SERVICE,
        "",
        Slices.NONE);
  }

  /** Returns the facts of a healthy node with whole cards of this model and this driver. */
  public static GpuFacts of(GpuModel model, Version driver) {
    return new GpuFacts(
        new GpuHardware(
            model.name(),
            List.of(model.capability()),
            MemoryRange.exactly(model.memoryMiB()),
            model.consumer(),
            false),
        driver,
        DriverBranches.cudaOf(driver).orElse(null),
        GpuUnits.WHOLE_CARDS,
        ServiceState.IN_SERVICE,
        "",
        Slices.NONE);
  }

  public @Nullable String model() {
    return hardware.model();
  }

  public List<Capability> capabilities() {
    return hardware.capabilities();
  }

  public @Nullable MemoryRange memory() {
    return hardware.memory();
  }

  public @Nullable Boolean consumer() {
    return hardware.consumer();
  }

  public boolean partial() {
    return hardware.partial();
  }

  public Map<String, MemoryRange> sliceMemory() {
    return units.sliceMemory();
  }

  public SharedCards sharedCards() {
    return units.sharedCards();
  }

  public String unhealthy() {
    return service.unhealthy();
  }

  public String upgrade() {
    return service.upgrade();
  }

  public long withdrawn() {
    return service.withdrawn();
  }

  public Set<String> runtimeHandlers() {
    return service.runtimeHandlers();
  }

  public List<Lesson> lessons() {
    return service.lessons();
  }

  public Optional<MemoryRange> memoryOf(String resource) {
    if (!GpuResources.isMig(resource)) {
      return Optional.ofNullable(memory());
    }
    return Optional.ofNullable(sliceMemory().get(GpuResources.unshared(resource)))
        .or(() -> MemoryRange.ofMigProfile(resource));
  }

  public Sharing sharingOf(String resource) {
    Sharing byName =
        resource.endsWith(GpuResources.SHARED_SUFFIX)
            ? Sharing.TIME_SLICING
            : GpuResources.isMig(resource) || resource.equals(GpuResources.MIG_CLASS)
                ? Sharing.MIG
                : Sharing.NONE;
    return units.sharing().getOrDefault(resource, byName);
  }

  public boolean upgradeFailed() {
    return upgrade().equals("upgrade-failed");
  }

  /**
   * Returns whether the node is known to lack a runtime handler. Older container runtimes list no
   * handlers, and then the answer is false.
   */
  public boolean lacksHandler(String handler) {
    return !handler.isEmpty()
        && !runtimeHandlers().isEmpty()
        && !runtimeHandlers().contains(handler);
  }

  /**
   * Returns the facts that the node would have without its faults: healthy, done upgrading, lacking
   * no handler and free of lessons.
   */
  public GpuFacts inService() {
    return new GpuFacts(
        hardware, driver, cuda, units, ServiceState.IN_SERVICE, architecture, slices);
  }

  /**
   * Returns the facts that the node would have with another driver, which also ends the lessons
   * about it.
   */
  public GpuFacts withDriver(Version changed) {
    return new GpuFacts(
        hardware,
        changed,
        DriverBranches.cudaOf(changed).orElse(null),
        units,
        service.withLessons(List.of()),
        architecture,
        slices);
  }

  GpuFacts withLessons(List<Lesson> changed) {
    return new GpuFacts(
        hardware, driver, cuda, units, service.withLessons(changed), architecture, slices);
  }

  /** Returns the facts as a pod sees them that holds just this one of the node's DRA devices. */
  public GpuFacts ofDevice(SliceDevice device) {
    return new GpuFacts(
        new GpuHardware(
            device.model(),
            Stream.ofNullable(device.stated().capability()).toList(),
            device.stated().memory(),
            device.consumer(),
            false),
        driver,
        cuda,
        device.isMig()
            ? new GpuUnits(Map.of(), Map.of(GpuResources.WHOLE, Sharing.MIG), SharedCards.NONE)
            : GpuUnits.WHOLE_CARDS,
        service.withoutWithdrawn(),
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
    String model = model();
    return model == null || partial() || capabilities().size() > 1
        ? ""
        : Text.plain(model, 63).replace(' ', '-');
  }

  /**
   * Returns the model and driver branch, such as {@code Tesla-T4@535}, or an empty string if either
   * is unknown.
   */
  public String modelAndBranch() {
    String model = model();
    return model == null || driver == null
        ? ""
        : Text.plain(model, 63).replace(' ', '-') + "@" + driver.major();
  }
}
