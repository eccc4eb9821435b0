package io.gpuusher.core.gpu.topology;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How two GPUs are connected. Stronger links compare greater. */
public record Link(Kind kind, int nvLinks) implements Comparable<Link> {
  /** The kinds of link as nvidia-smi names them, weakest first. */
  public enum Kind {
    /** Across sockets. */
    SYS,
    /** Between the host bridges of one NUMA node. */
    NODE,
    /** Through one host bridge. */
    PHB,
    /** Through several PCIe switches. */
    PXB,
    /** Through one PCIe switch. */
    PIX,
    /** Through the switch of a dual-GPU card. */
    PSB,
    /** NVLink, direct or through an NVSwitch. */
    NV,
    /** A GPU and itself. */
    X
  }

  public static final Link SELF = new Link(Kind.X, 0);
  public static final Link SYS = new Link(Kind.SYS, 0);

  private static final Pattern NVLINK = Pattern.compile("NV([1-9]\\d?)");

  public Link {
    if (nvLinks < 0 || (kind == Kind.NV) != (nvLinks > 0)) {
      throw new IllegalArgumentException(kind + " cannot have " + nvLinks + " NVLinks");
    }
  }

  public static Link nvLink(int count) {
    return new Link(Kind.NV, count);
  }

  /** Reads a cell of {@code nvidia-smi topo -m}. Old drivers write {@code SOC} for {@code SYS}. */
  public static Optional<Link> parse(String cell) {
    String word = cell.toUpperCase(Locale.ROOT);
    Matcher nv = NVLINK.matcher(word);
    if (nv.matches()) {
      return Optional.of(nvLink(Integer.parseInt(nv.group(1))));
    }
    return switch (word) {
      case "SOC" -> Optional.of(SYS);
      case "SYS", "NODE", "PHB", "PXB", "PIX", "PSB", "X" ->
          Optional.of(new Link(Kind.valueOf(word), 0));
      default -> Optional.empty();
    };
  }

  public boolean isNvLink() {
    return kind == Kind.NV;
  }

  public Link weaker(Link other) {
    return compareTo(other) <= 0 ? this : other;
  }

  @Override
  public int compareTo(Link other) {
    return kind == other.kind
        ? Integer.compare(nvLinks, other.nvLinks)
        : kind.compareTo(other.kind);
  }

  /** As nvidia-smi spells it. */
  @Override
  public String toString() {
    return isNvLink() ? "NV" + nvLinks : kind.name();
  }
}
