package io.gpuusher.core.node;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One GPU, or MIG device, of a ResourceSlice.
 *
 * @param complete the slice itself states its capability and its memory
 * @param consumer a GeForce or Titan card; null when unknown
 * @param profile that of a MIG device; else empty
 * @param taint the key of a taint that keeps new claims off it; else empty
 * @param capacity what claims can take shares of; empty unless the device allows multiple
 *     allocations
 */
public record SliceDevice(
    String name,
    StatedFacts stated,
    boolean complete,
    @Nullable Boolean consumer,
    String profile,
    String taint,
    Map<String, Long> capacity) {
  /** A device that one claim takes whole. */
  public SliceDevice(
      String name,
      StatedFacts stated,
      boolean complete,
      @Nullable Boolean consumer,
      String profile,
      String taint) {
    this(name, stated, complete, consumer, profile, taint, Map.of());
  }

  /** The catalogue fills in what the slice does not state. */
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

  /** A MIG device is not the model of its card: what fails on one may run on the other. */
  public @Nullable String model() {
    return isMig() && stated.model() != null ? stated.model() + " MIG " + profile : stated.model();
  }
}
