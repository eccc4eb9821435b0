package io.gpuusher.core.node;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The memory of a GPU, which is a range when only its model or MIG profile is known. */
public record MemoryRange(long leastMiB, long mostMiB) {
  private static final long MIB = 1 << 20;
  private static final long MOST_PLAUSIBLE_MIB = 4L << 20;
  private static final Pattern PROFILE = Pattern.compile("\\dg\\.(\\d{1,4})gb");

  public static MemoryRange exactly(long mib) {
    return new MemoryRange(mib, mib);
  }

  /**
   * Parses a memory label, which is in MiB, or in bytes if an old GPU Feature Discovery wrote it.
   */
  public static Optional<MemoryRange> ofLabel(String label) {
    if (!label.matches("\\d{3,15}")) {
      return Optional.empty();
    }
    long number = Long.parseLong(label);
    long mib = number > MOST_PLAUSIBLE_MIB ? number / MIB : number;
    return mib >= 256 && mib <= MOST_PLAUSIBLE_MIB ? Optional.of(exactly(mib)) : Optional.empty();
  }

  /**
   * Derives the memory from a name that contains a MIG profile, such as {@code
   * nvidia.com/mig-1g.10gb}.
   */
  static Optional<MemoryRange> ofMigProfile(String name) {
    Matcher match = PROFILE.matcher(name);
    if (!match.find()) {
      return Optional.empty();
    }
    return Optional.of(nominal(Long.parseLong(match.group(1))));
  }

  /**
   * Returns the range for an advertised size. A card, a MIG slice or a vGPU has somewhat less
   * memory than it is sold with.
   */
  static MemoryRange nominal(long gb) {
    return new MemoryRange(gb * 1024 * 85 / 100, gb * 1024);
  }

  MemoryRange span(MemoryRange other) {
    return new MemoryRange(Math.min(leastMiB, other.leastMiB), Math.max(mostMiB, other.mostMiB));
  }

  @Override
  public String toString() {
    return (leastMiB == mostMiB ? "" : leastMiB + " to ") + mostMiB + " MiB";
  }
}
