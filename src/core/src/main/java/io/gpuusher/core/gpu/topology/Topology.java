package io.gpuusher.core.gpu.topology;

import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The links between the GPUs of one node, which are numbered as nvidia-smi numbers them. */
public final class Topology {
  /** The most GPUs of one node, since a set of GPUs is a bit mask in a non-negative {@code int}. */
  public static final int MAX_GPUS = 31;

  static final int NO_NUMA = -1;

  private final int gpus;
  private final Link[] links;
  private final int[] numa;
  private final int hash;

  /** Keeps the arrays without copying them. {@code links} holds the matrix row by row. */
  Topology(Link[] links, int[] numa) {
    this.gpus = numa.length;
    this.links = links;
    this.numa = numa;
    this.hash = 31 * Arrays.hashCode(links) + Arrays.hashCode(numa);
  }

  /**
   * Parses the output of {@code nvidia-smi topo -m}.
   *
   * @throws IllegalArgumentException for any other text, with a message that names the cause
   */
  public static Topology parse(String text) {
    return MatrixParser.parse(text);
  }

  /** Returns a topology in which every pair of GPUs has the same number of NVLinks. */
  public static Topology nvSwitch(int gpus, int nvLinks) {
    if (gpus < 1 || gpus > MAX_GPUS) {
      throw new IllegalArgumentException("a board has 1 to " + MAX_GPUS + " GPUs, not " + gpus);
    }
    Link[] links = new Link[gpus * gpus];
    Arrays.fill(links, Link.nvLink(nvLinks));
    for (int gpu = 0; gpu < gpus; gpu++) {
      links[gpu * gpus + gpu] = Link.SELF;
    }
    int[] numa = new int[gpus];
    Arrays.fill(numa, NO_NUMA);
    return new Topology(links, numa);
  }

  public int gpus() {
    return gpus;
  }

  public Link link(int a, int b) {
    return links[Objects.checkIndex(a, gpus) * gpus + Objects.checkIndex(b, gpus)];
  }

  /** Returns the GPU's NUMA node, or nothing if the matrix names none or several. */
  public OptionalInt numa(int gpu) {
    return numa[gpu] == NO_NUMA ? OptionalInt.empty() : OptionalInt.of(numa[gpu]);
  }

  /**
   * Returns the weakest link among these GPUs, or {@link Link#SELF} for fewer than two.
   *
   * @throws IndexOutOfBoundsException for a GPU that the node lacks
   */
  public Link weakestLink(Collection<Integer> indexes) {
    int set = 0;
    for (int index : indexes) {
      set |= 1 << Objects.checkIndex(index, gpus);
    }
    return weakestLink(set);
  }

  /** Returns the weakest link among the GPUs of a bit mask. */
  public Link weakestLink(int set) {
    Link weakest = Link.SELF;
    for (int rest = set; rest != 0; rest &= rest - 1) {
      int a = Integer.numberOfTrailingZeros(rest);
      for (int others = rest & (rest - 1); others != 0; others &= others - 1) {
        weakest = weakest.weaker(link(a, Integer.numberOfTrailingZeros(others)));
      }
    }
    return weakest;
  }

  /** Returns the bit mask of all the node's GPUs. */
  public int all() {
    return -1 >>> (Integer.SIZE - gpus);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Topology that
            && hash == that.hash
            && Arrays.equals(links, that.links)
            && Arrays.equals(numa, that.numa));
  }

  @Override
  public int hashCode() {
    return hash;
  }

  /** Returns a matrix that {@link #parse} reads back. */
  @Override
  public String toString() {
    var text = new StringBuilder();
    for (int gpu = 0; gpu < gpus; gpu++) {
      text.append("\tGPU").append(gpu);
    }
    text.append("\tCPU Affinity\tNUMA Affinity\n");
    for (int a = 0; a < gpus; a++) {
      text.append("GPU").append(a);
      for (int b = 0; b < gpus; b++) {
        text.append('\t').append(link(a, b));
      }
      text.append("\tN/A\t").append(numa[a] == NO_NUMA ? "N/A" : numa[a]).append('\n');
    }
    return text.toString();
  }
}
