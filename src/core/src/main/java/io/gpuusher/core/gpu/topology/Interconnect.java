package io.gpuusher.core.gpu.topology;

import java.util.Arrays;
import java.util.Optional;

/**
 * The values of the {@code interconnect} need: the weakest link that a pod accepts between its
 * GPUs. The strictest comes first.
 */
public enum Interconnect {
  NVLINK("nvlink", Link.Kind.NV),
  PCIE_SWITCH("pcie-switch", Link.Kind.PXB),
  NUMA("numa", Link.Kind.NODE);

  private final String spelling;
  private final Link.Kind weakest;

  Interconnect(String spelling, Link.Kind weakest) {
    this.spelling = spelling;
    this.weakest = weakest;
  }

  public static Optional<Interconnect> parse(String text) {
    return Arrays.stream(values()).filter(it -> it.spelling.equalsIgnoreCase(text)).findFirst();
  }

  public boolean allows(Link link) {
    return link.kind().compareTo(weakest) >= 0;
  }

  /** Returns the value as the annotation spells it. */
  @Override
  public String toString() {
    return spelling;
  }
}
