package io.gpuusher.core.history;

import java.time.Instant;

/**
 * One entry of the history: a container of a workload ran well on a kind of GPU.
 *
 * @param time when the container last ran well there, or when it failed if {@code cancelled}
 * @param cancelled the container has failed there since. The entry is kept, so that an older copy
 *     from the store or from a finished pod cannot bring it back
 */
public record GoodRun(Key key, Instant time, boolean cancelled) {
  /**
   * What ran where.
   *
   * @param workload see {@link HistoryKeys#workloadOf}
   * @param container see {@link HistoryKeys#containerOf}
   * @param gpu the GPU model and driver branch; empty if either is unknown
   * @param memoryMiB the memory of one GPU or MIG slice; 0 if it is unknown
   */
  public record Key(String workload, String container, String gpu, long memoryMiB) {
    /** The part that a failure speaks about, since the same container fails under any owner. */
    Key inAnyWorkload() {
      return new Key("", container, gpu, memoryMiB);
    }
  }

  /** Of two entries with one key, the later one holds. */
  static GoodRun later(GoodRun known, GoodRun other) {
    return other.time.isAfter(known.time) ? other : known;
  }
}
