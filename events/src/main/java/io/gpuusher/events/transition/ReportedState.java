package io.gpuusher.events.transition;

import io.gpuusher.events.outbox.WatchedKind;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the events have reported of one pod or node so far. A change produces events only where it
 * differs from this state. The JSON is part of the outbox's stored format.
 */
sealed interface ReportedState permits ReportedPod, ReportedNode {
  WatchedKind kind();

  /**
   * Returns this object's term in the digest of its kind, which is the sum of all such hashes.
   * Replicas that have seen the object reach the same stage compute the same value.
   */
  long hash();

  ObjectNode toJson();

  /**
   * Hashes with FNV-1a and a final mix, so that sums of hashes stay well spread. Digests are stored
   * and compared between releases, so this function must not change.
   */
  static long hash(String text) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
    }
    hash = (hash ^ (hash >>> 32)) * 0x9e3779b97f4a7c15L;
    return hash ^ (hash >>> 29);
  }
}
