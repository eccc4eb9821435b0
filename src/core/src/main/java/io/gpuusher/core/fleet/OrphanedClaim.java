package io.gpuusher.core.fleet;

import java.time.Instant;
import java.util.List;

/**
 * A DRA ResourceClaim that is allocated although no unfinished pod names it. The scheduler gives
 * its devices to no other claim, so {@link NodeState} counts them as held.
 *
 * @param key the claim's {@code namespace/name}
 * @param devices the names of the allocated devices
 * @param created when the claim was created, or the epoch if that is unknown
 */
public record OrphanedClaim(String key, List<String> devices, Instant created) {}
