package io.gpuusher.events.outbox;

import org.jspecify.annotations.Nullable;

/**
 * What a publisher's {@link WatchMark} must show before a standby may delete an event as already
 * sent. Either the mark has reached both versions, or it has the same digest. {@link Trimming}
 * applies this.
 *
 * @param kind the watch whose change caused the event
 * @param pods the version of the pod watch by which any replica has derived the event; 0 if any
 *     will do
 * @param nodes the same for the node watch
 * @param digest for an event whose own version is unknown, as after a list, the digest of all
 *     objects of its kind after the change; otherwise null
 * @param life the versions between which the pod held its GPUs; set only on {@code pod.released}
 */
public record DeliveryProof(
    WatchedKind kind, long pods, long nodes, @Nullable Long digest, @Nullable Life life) {
  /**
   * Marks a change that came without a usable resource version. No checkpoint reaches this value,
   * so the row stays until {@link Tables#putMark} replaces it with the next version that the watch
   * reaches, or until the digest matches.
   */
  public static final long UNKNOWN = Long.MAX_VALUE;

  /**
   * The pod was bound at version {@code bound} or earlier, and still existed at version {@code
   * endedAfter}.
   */
  public record Life(long bound, long endedAfter) {}
}
