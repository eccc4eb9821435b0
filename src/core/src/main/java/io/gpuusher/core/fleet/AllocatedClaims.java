package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.ResourceClaim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Indexes the allocated ResourceClaims by node, so that {@link FleetBuilder} can find each node's
 * {@link OrphanedClaim}s without looking at every claim. This class is not thread-safe.
 *
 * <p>A claim is no orphan while a waiting pod names it. The scheduler allocates a claim just before
 * it binds the pod, and the extender already counts that pod as in flight to the node.
 */
final class AllocatedClaims {
  private final Consumer<String> nodeChanged;
  private final Map<String, ResourceClaim> byKey = new HashMap<>();
  private final Map<String, Set<String>> keysByNode = new HashMap<>();

  /** The number of unfinished pods that name each claim, by the claim's key. */
  private final Map<String, Integer> users = new HashMap<>();

  /** {@code nodeChanged} is given the name of each node whose orphans may have changed. */
  AllocatedClaims(Consumer<String> nodeChanged) {
    this.nodeChanged = nodeChanged;
  }

  /** Adds or replaces the claim with this {@code namespace/name}, or removes it if it is null. */
  void set(String key, @Nullable ResourceClaim claim) {
    ResourceClaim before = byKey.remove(key);
    if (before != null) {
      keysByNode.computeIfPresent(
          before.node(), (node, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
      nodeChanged.accept(before.node());
    }
    if (claim != null && claim.isAllocated() && !claim.requests().isEmpty()) {
      byKey.put(key, claim);
      keysByNode.computeIfAbsent(claim.node(), node -> new TreeSet<>()).add(key);
      nodeChanged.accept(claim.node());
    }
  }

  /** Notes that a GPU pod has changed. A null pod did not exist yet, or has been deleted. */
  void podChanged(@Nullable TrackedPod before, @Nullable TrackedPod after) {
    countUser(before, -1);
    countUser(after, 1);
  }

  private void countUser(@Nullable TrackedPod tracked, int change) {
    if (tracked == null || tracked.pod().status().finished()) {
      return;
    }
    for (PodClaim claim : tracked.pod().spec().claims()) {
      String key = tracked.pod().namespace() + "/" + claim.claimName();
      users.merge(key, change, (count, more) -> count + more == 0 ? null : count + more);
      ResourceClaim allocated = byKey.get(key);
      if (allocated != null) {
        nodeChanged.accept(allocated.node());
      }
    }
  }

  List<OrphanedClaim> orphansOn(String node) {
    Set<String> keys = keysByNode.get(node);
    return keys == null
        ? List.of()
        : keys.stream().filter(key -> !users.containsKey(key)).map(this::orphan).toList();
  }

  private OrphanedClaim orphan(String key) {
    ResourceClaim claim = requireNonNull(byKey.get(key));
    return new OrphanedClaim(
        key,
        claim.requests().stream().flatMap(request -> request.devices().stream()).toList(),
        claim.created());
  }
}
