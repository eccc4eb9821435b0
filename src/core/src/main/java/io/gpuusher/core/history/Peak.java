package io.gpuusher.core.history;

import io.gpuusher.core.gpu.cuda.MemorySize;
import java.util.Optional;

/**
 * The most GPU memory that the agent has measured for a container, on any one GPU in any run. A
 * trusted peak lets history ask for less than the GPU on which the container ran.
 *
 * <p>A peak can only rise, and every measurement raises it, however brief. So replicas can merge
 * their peaks in any order, and a doubtful figure can make history more careful but never bolder.
 *
 * @param mib the peak; 0 if nothing was measured
 * @param trusted whether some pod that ran well was measured from its start and through enough work
 */
public record Peak(long mib, boolean trusted) {
  public static final Peak NONE = new Peak(0, false);

  /**
   * A program that fills this share of its GPU may simply take what it finds, and then its peak
   * says nothing about its need. JAX takes 75% at start, and TensorFlow nearly all.
   */
  private static final double FILLS_THE_GPU = 0.7;

  /** The margin for what the agent's samples miss, and for inputs larger than those seen. */
  private static final double HEADROOM = 1.25;

  /**
   * The margin for what the driver reserves, which is 480 MiB on an H100, and for other kernels.
   */
  private static final long RESERVE_MIB = 1024;

  /** Returns a peak that rules out any smaller GPU than one of {@code cardMiB}. */
  static Peak filling(long cardMiB) {
    return new Peak(cardMiB, false);
  }

  public Peak and(Peak other) {
    return new Peak(Math.max(mib, other.mib), trusted || other.trusted);
  }

  /**
   * Returns the GPU memory that is enough for this peak, in whole GiB, if that is less than the
   * {@code cardMiB} on which the container ran.
   */
  public Optional<MemorySize> enoughBelow(long cardMiB) {
    if (!trusted || mib == 0 || mib >= FILLS_THE_GPU * cardMiB) {
      return Optional.empty();
    }
    return Optional.of(withMargin()).filter(size -> size.mib() < cardMiB);
  }

  /**
   * Returns the GPU memory that is enough for this peak, if the peak leaves no margin on a GPU of
   * {@code smallMiB} but fits one of {@code largeMiB}. A server that catches its out-of-memory
   * errors stays ready, so such a peak is the only sign that the small GPU is too small.
   */
  public Optional<MemorySize> enoughAbove(long smallMiB, long largeMiB) {
    return trusted && mib > 0 && mib < largeMiB
        ? Optional.of(withMargin()).filter(size -> size.mib() > smallMiB)
        : Optional.empty();
  }

  private MemorySize withMargin() {
    return MemorySize.parse((long) Math.ceil((mib * HEADROOM + RESERVE_MIB) / 1024) + "Gi");
  }
}
