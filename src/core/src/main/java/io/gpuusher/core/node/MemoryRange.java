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

  /** A label in MiB, or in bytes as an old feature discovery wrote it. */
  public static Optional<MemoryRange> ofLabel(String label) {
    if (!label.matches("\\d{3,15}")) {
      return Optional.empty();
    }
    long number = Long.parseLong(label);
    long mib = number > MOST_PLAUSIBLE_MIB ? number / MIB : number;
    return mib >= 256 && mib <= MOST_PLAUSIBLE_MIB ? Optional.of(exactly(mib)) : Optional.empty();
  }

  /** From a name that holds a MIG profile. */
  static Optional<MemoryRange> ofMigProfile(String name) {
    Matcher match = PROFILE.matcher(name);
    if (!match.find()) {
      return Optional.empty();
    }
    return Optional.of(nominal(Long.parseLong(match.group(1))));
  }

  /** A card, a MIG slice or a vGPU has somewhat less than the size that it is sold as. */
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
