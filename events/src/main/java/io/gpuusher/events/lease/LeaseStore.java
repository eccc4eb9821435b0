package io.gpuusher.events.lease;

/**
 * The storage of the Lease, which tests replace. Both methods may block, and throw if the storage
 * is unreachable.
 */
public interface LeaseStore {
  LeaseState read();

  /**
   * Replaces the version that was last read. Returns false if another replica has written in the
   * meantime.
   */
  boolean write(LeaseState state);
}
