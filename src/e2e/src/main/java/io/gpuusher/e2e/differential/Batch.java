package io.gpuusher.e2e.differential;

import java.util.List;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Several pools that run at the same time, with the conditions that they share.
 *
 * @param backlogMillis how long both schedulers are suspended at the start, so that pods queue up
 *     and Usher nominates nodes for them
 * @param deathMillis when Usher is killed and started again
 */
public record Batch(
    List<Pool> pools, boolean nominations, long backlogMillis, OptionalLong deathMillis) {
  public static final int SEEDS = 10;

  /** The pools of {@link #SEEDS} seeds, from the given one on. */
  public static Batch from(long firstSeed) {
    var random = new SplittableRandom(-firstSeed);
    return new Batch(
        LongStream.range(firstSeed, firstSeed + SEEDS).mapToObj(Pools::mixed).toList(),
        random.nextInt(4) > 0,
        random.nextInt(3) > 0 ? random.nextInt(2_000, 4_500) : 0,
        random.nextInt(3) == 0 ? OptionalLong.of(random.nextInt(5_000)) : OptionalLong.empty());
  }
}
