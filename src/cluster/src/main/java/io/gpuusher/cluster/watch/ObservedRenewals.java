package io.gpuusher.cluster.watch;

import io.gpuusher.format.json.Field;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Dates each renewal of a Lease by our own clock, as client-go's election does, since that of its
 * holder may be off. The time written in it is believed only until its first renewal.
 */
final class ObservedRenewals {
  private record Renewal(Instant written, Instant observed) {}

  private final InstantSource clock;
  private final Map<String, Renewal> last = new HashMap<>();

  ObservedRenewals(InstantSource clock) {
    this.clock = clock;
  }

  /** The Lease with our time as its {@code renewTime}. Null stands for a deleted one. */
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
