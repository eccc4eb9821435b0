package io.gpuusher.core.gpu.cuda;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A CUDA compute capability, such as 8.6, which names a GPU's instruction set. */
public record Capability(int major, int minor) implements Comparable<Capability> {
  public static final int MAX_MAJOR = 15;
  public static final int MAX_MINOR = 9;

  private static final Pattern DOTTED = Pattern.compile("(\\d{1,2})\\.(\\d)");
  private static final Pattern PACKED = Pattern.compile("(?:sm_?|compute_?)?(\\d{1,3})");

  /** Parses the forms {@code 8.6}, {@code 8}, {@code 86} and {@code sm_86}. */
  public static Optional<Capability> parse(String text) {
    Matcher dotted = DOTTED.matcher(text);
    if (dotted.matches()) {
      return plausible(Integer.parseInt(dotted.group(1)), Integer.parseInt(dotted.group(2)));
    }
    Matcher packed = PACKED.matcher(text);
    if (!packed.matches()) {
      return Optional.empty();
    }
    int number = Integer.parseInt(packed.group(1));
    return number <= MAX_MAJOR ? plausible(number, 0) : plausible(number / 10, number % 10);
  }

  private static Optional<Capability> plausible(int major, int minor) {
    return major >= 1 && major <= MAX_MAJOR
        ? Optional.of(new Capability(major, minor))
        : Optional.empty();
  }

  public boolean atLeast(Capability other) {
    return compareTo(other) >= 0;
  }

  @Override
  public int compareTo(Capability other) {
    return major != other.major
        ? Integer.compare(major, other.major)
        : Integer.compare(minor, other.minor);
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }
}
