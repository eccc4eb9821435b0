package io.gpuusher.events.transition;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When and how a change was observed.
 *
 * @param unwatchedSince if the change was not seen as it happened, the last time at which the
 *     object was known to be unchanged; otherwise null
 * @param reconstructed whether the change was found in a list
 */
record Observation(Instant seen, @Nullable Instant unwatchedSince, boolean reconstructed) {
  static Observation live(Instant seen) {
    return new Observation(seen, null, false);
  }
}
