package io.gpuusher.cluster.watch;

import io.gpuusher.format.json.Field;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Replaces the {@code renewTime} of each Lease by the time at which this process saw the renewal,
 * because the holder's clock may be wrong. client-go's leader election does the same.
 *
 * <p>The written time is kept only if it lies in the past, and the Lease is seen for the first time
 * or its time has gone backwards. In those cases no renewal was observed.
 */
final class ObservedRenewals {
  private record Renewal(Instant written, Instant observed) {}

  private final InstantSource clock;
  private final Map<String, Renewal> last = new HashMap<>();

  ObservedRenewals(InstantSource clock) {
    this.clock = clock;
  }

  /**
   * Returns a copy of the Lease with the observed {@code renewTime}. A null Lease has been deleted.
   */
  @Nullable Field dated(String name, @Nullable Field lease) {
    Instant written = lease == null ? null : lease.get("spec").get("renewTime").instant();
    Renewal before = last.remove(name);
    if (lease == null || written == null) {
      return lease;
    }
    Instant observed = clock.instant();
    if (before != null && written.equals(before.written())) {
      observed = before.observed();
    } else if ((before == null || written.isBefore(before.written()))
        && written.isBefore(observed)) {
      observed = written;
    }
    last.put(name, new Renewal(written, observed));
    JsonNode copy = lease.node().deepCopy();
    copy.withObject("/spec").put("renewTime", observed.toString());
    return Field.root(copy);
  }
}
