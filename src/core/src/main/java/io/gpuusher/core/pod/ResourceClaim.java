package io.gpuusher.core.pod;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The GPU requests of a DRA ResourceClaim or ResourceClaimTemplate.
 *
 * @param uid empty for a template
 * @param requests the requests for GPUs, except those with {@code adminAccess}, which hold no
 *     device
 * @param node the node on which the claim is allocated; empty until then
 * @param created the creation time, or the epoch if unknown
 * @param consumed the capacity that the claim takes of each GPU that it shares with other claims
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
   * One request of a claim, with all its alternatives merged.
   *
   * @param count the fewest GPUs that satisfy the request or, once it is allocated, the number that
   *     it got
   * @param mostCount the most GPUs that the request may get, through another alternative or by
   *     taking all
   * @param hasSelectors whether the request or its device class has selectors that choose among
   *     GPUs
   * @param devices the names of the allocated devices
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
