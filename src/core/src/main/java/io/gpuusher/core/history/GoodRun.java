package io.gpuusher.core.history;

import java.time.Instant;

/**
 * One entry of the history, which says that a container of a workload ran well on a kind of GPU.
 *
 * @param time when the container last ran well there or, if {@code cancelled}, when it failed
 * @param cancelled whether the container has failed there since. The entry is kept, so that an
 *     older copy from the store or from a finished pod cannot bring the good run back
 * @param peak the most GPU memory that was measured for this container of this workload
 */
public record GoodRun(Key key, Instant time, boolean cancelled, Peak peak) {
  public GoodRun(Key key, Instant time, boolean cancelled) {
    this(key, time, cancelled, Peak.NONE);
  }

  /**
   * Identifies what ran, and on which kind of GPU.
   *
   * @param workload see {@link HistoryKeys#workloadOf}
   * @param container see {@link HistoryKeys#containerOf}
   * @param gpu the GPU model and driver branch; empty if either is unknown
   * @param memoryMiB the memory of one GPU or MIG slice; 0 if it is unknown
   */
  public record Key(String workload, String container, String gpu, long memoryMiB) {
    /**
     * Returns the key without its workload. Failures are matched by this, since the same container
     * fails under any owner.
     */
    Key inAnyWorkload() {
      return new Key("", container, gpu, memoryMiB);
    }

    /** Returns the key without its GPU. Peaks are matched by this, since they hold on any GPU. */
    Key onAnyGpu() {
      return new Key(workload, container, "", 0);
    }
  }

  /**
   * Returns the later of two entries with the same key, which supersedes the other in all but its
   * peak.
   */
  static GoodRun later(GoodRun known, GoodRun other) {
    return other.time.isAfter(known.time) ? other.raisedTo(known.peak) : known.raisedTo(other.peak);
  }

  GoodRun raisedTo(Peak measured) {
    return new GoodRun(key, time, cancelled, peak.and(measured));
  }
}
