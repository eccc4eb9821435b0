package io.gpuusher.core.node;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One GPU or MIG device of a DRA ResourceSlice.
 *
 * @param complete whether the slice itself states the device's compute capability and memory, so
 *     that a CEL selector can test them
 * @param consumer whether the device is a GeForce or Titan card; null if unknown
 * @param profile the MIG profile; empty for a whole GPU
 * @param taint the key of a taint that keeps new claims off the device; empty if there is none
 * @param capacity the capacity of which claims can take shares; empty unless the device allows
 *     multiple allocations
 */
public record SliceDevice(
    String name,
    StatedFacts stated,
    boolean complete,
    @Nullable Boolean consumer,
    String profile,
    String taint,
    Map<String, Long> capacity) {
  /** Creates a device that only one claim can hold. */
  public SliceDevice(
      String name,
      StatedFacts stated,
      boolean complete,
      @Nullable Boolean consumer,
      String profile,
      String taint) {
    this(name, stated, complete, consumer, profile, taint, Map.of());
  }

  /**
   * Creates a device, and fills in from its MIG profile and the catalogue what the slice does not
   * state.
   */
  public static SliceDevice of(
      String name, StatedFacts stated, String profile, String taint, Catalogue catalogue) {
    ModelMatch model = catalogue.match(requireNonNullElse(stated.model(), ""));
    StatedFacts ofProfile =
        new StatedFacts(null, null, MemoryRange.ofMigProfile(profile).orElse(null), null, null);
    return new SliceDevice(
        name,
        stated.or(ofProfile).or(model.facts()),
        stated.capability() != null && stated.memory() != null,
        model.agreed(GpuModel::consumer).orElse(null),
        profile,
        taint);
  }

  public SliceDevice withCapacity(Map<String, Long> offered) {
    return new SliceDevice(name, stated, complete, consumer, profile, taint, offered);
  }

  public boolean isMig() {
    return !profile.isEmpty();
  }

  /**
   * Returns the model, followed by the profile for a MIG device. The two must differ, because a pod
   * that fails on a slice may run on the whole card.
   */
  public @Nullable String model() {
    return isMig() && stated.model() != null ? stated.model() + " MIG " + profile : stated.model();
  }
}
