package io.gpuusher.core.gpu.cuda;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** A CUDA or driver version. Parts compare as numbers, and missing parts are zero. */
public record Version(List<Integer> parts, String text) implements Comparable<Version> {
  private static final Pattern FORM = Pattern.compile("\\d{1,6}(?:\\.\\d{1,6}){0,4}");

  public static Optional<Version> parse(String text) {
    if (!FORM.matcher(text).matches()) {
      return Optional.empty();
    }
    List<Integer> parts = new ArrayList<>();
    for (String part : text.split("\\.", -1)) {
      parts.add(Integer.valueOf(part));
    }
    return Optional.of(new Version(List.copyOf(parts), text));
  }

  public static Version of(int major, int minor) {
    return new Version(List.of(major, minor), major + "." + minor);
  }

  /** Parses a CUDA version and drops its patch level, on which no driver depends. */
  public static Optional<Version> cuda(String text) {
    return parse(text)
        .filter(v -> v.major() >= 5 && v.major() <= 30 && v.part(1) < 100)
        .map(v -> of(v.major(), v.part(1)));
  }

  /** Parses a driver version, or just a branch such as {@code 550}. */
  public static Optional<Version> driver(String text) {
    return parse(text).filter(v -> v.major() >= 200 && v.major() < 2000);
  }

  public int major() {
    return parts.get(0);
  }

  public boolean atLeast(Version other) {
    return compareTo(other) >= 0;
  }

  /**
   * Compares a node's driver, of which perhaps only the branch is known, with a version. Returns
   * nothing if the answer depends on the unknown parts.
   */
  public OptionalInt compareDriverTo(Version other) {
    if (parts.size() > 1 || major() != other.major()) {
      return OptionalInt.of(compareTo(other));
    }
    return compareTo(other) == 0 ? OptionalInt.of(1) : OptionalInt.empty();
  }

  @Override
  public int compareTo(Version other) {
    for (int i = 0; i < Math.max(parts.size(), other.parts.size()); i++) {
      if (part(i) != other.part(i)) {
        return Integer.compare(part(i), other.part(i));
      }
    }
    return 0;
  }

  private int part(int index) {
    return index < parts.size() ? parts.get(index) : 0;
  }

  @Override
  public String toString() {
    return text;
  }
}
