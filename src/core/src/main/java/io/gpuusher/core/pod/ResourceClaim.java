package io.gpuusher.core.pod;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a ResourceClaim, or a template of one, asks of GPUs.
 *
 * @param uid empty for a template
 * @param requests those for GPUs, but not with {@code adminAccess}, which holds no device
 * @param node where it is allocated; empty until then
 * @param created the epoch when unknown
 * @param consumed for each GPU that it shares with other claims, the capacity that it takes
 */
public record ResourceClaim(
    String uid,
    List<Request> requests,
    String node,
    Instant created,
    Map<String, Map<String, Long>> consumed) {
  public ResourceClaim(String uid, List<Request> requests, String node) {
    this(uid, requests, node, Instant.EPOCH, Map.of());
  }

  /**
   * One request, with all its alternatives.
   *
   * @param count the fewest GPUs that meet it; once it is allocated, those that it got
   * @param mostCount the most GPUs that it may get, by another alternative or by taking all
   * @param hasSelectors it, or its class, chooses among GPUs
   * @param devices the names of those that it got
   */
  public record Request(
      String name,
      long count,
      long mostCount,
      Set<String> classes,
      boolean hasSelectors,
      List<String> devices) {}

  public boolean isTemplate() {
    return uid.isEmpty();
  }

  public boolean isAllocated() {
    return !node.isEmpty();
  }
}
