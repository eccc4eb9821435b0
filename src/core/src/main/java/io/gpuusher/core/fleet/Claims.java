package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.ResourceClaim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * The cluster's DRA ResourceClaims and their templates, by {@code namespace/name}. The watch, the
 * webhook and the commands use them to find out how many GPUs a pod requests through claims.
 *
 * @param podsWithoutGpus the pods, by UID, that name claims of which none is known to hold a GPU.
 *     Such a pod may have had GPUs through a claim that is gone, or that cannot be read just now.
 */
public record Claims(
    PMap<String, ResourceClaim> claims,
    PMap<String, ResourceClaim> templates,
    PMap<String, Pod> podsWithoutGpus,
    boolean claimsListed,
    boolean templatesListed) {
  public static final Claims NONE =
      new Claims(HashTreePMap.empty(), HashTreePMap.empty(), HashTreePMap.empty(), false, false);

  public Claims with(String key, ResourceClaim claim) {
    return claim.isTemplate()
        ? with(claims, templates.plus(key, claim))
        : with(claims.plus(key, claim), templates);
  }

  public Claims without(String key, boolean template) {
    return template ? with(claims, templates.minus(key)) : with(claims.minus(key), templates);
  }

  private Claims with(
      PMap<String, ResourceClaim> newClaims, PMap<String, ResourceClaim> newTemplates) {
    return new Claims(newClaims, newTemplates, podsWithoutGpus, claimsListed, templatesListed);
  }

  /** Returns a copy with this entry of {@link #podsWithoutGpus}. A null pod removes the entry. */
  public Claims withPodWithoutGpus(String uid, @Nullable Pod pod) {
    PMap<String, Pod> pods =
        pod == null ? podsWithoutGpus.minus(uid) : podsWithoutGpus.plus(uid, pod);
    return new Claims(claims, templates, pods, claimsListed, templatesListed);
  }

  public Claims listed(boolean ofTemplates) {
    return new Claims(
        claims,
        templates,
        podsWithoutGpus,
        claimsListed || !ofTemplates,
        templatesListed || ofTemplates);
  }

  /**
   * Returns whether both claims and templates have been listed, since a pod may name either. The
   * answer is false where the cluster has no DRA API, or Usher may not read it.
   */
  public boolean watched() {
    return claimsListed && templatesListed;
  }

  /**
   * Returns the pod with the GPUs that its claims request. A pod that is already resolved is
   * returned unchanged.
   */
  public Pod resolve(Pod pod) {
    return resolve(pod, List.of());
  }

  /**
   * Resolves the pod's claims, and falls back on what was found {@code earlier} for the same pod.
   * Kubernetes deallocates or deletes a claim as soon as its pod ends, and a template may be
   * deleted at any time, but the pod's GPUs must still be accounted for.
   */
  public Pod resolve(Pod pod, List<PodClaim> earlier) {
    List<PodClaim> own = pod.spec().claims();
    if (own.isEmpty() || own.stream().anyMatch(it -> it.found() != null)) {
      return pod;
    }
    Map<String, ResourceClaim> known = new HashMap<>();
    earlier.stream()
        .filter(it -> it.found() != null)
        .forEach(it -> known.put(it.name(), requireNonNull(it.found())));
    return pod.withSpec(
        pod.spec()
            .withClaims(
                own.stream().map(it -> it.with(find(pod, it, known.get(it.name())))).toList()));
  }

  /** Returns whether the pod names a claim or template that the watch has not delivered yet. */
  public boolean awaitsClaimOf(Pod pod) {
    return watched() && pod.spec().claims().stream().anyMatch(it -> find(pod, it, null) == null);
  }

  /**
   * Returns whether the watch has yet to deliver the allocation of a claim of a pod that was just
   * bound. Pods and claims have separate watches, so the binding can arrive first.
   */
  public boolean awaitsAllocationOf(Pod pod) {
    return watched()
        && pod.spec().claims().stream()
            .anyMatch(
                it -> {
                  ResourceClaim found = find(pod, it, null);
                  return found == null
                      ? it.name().isEmpty()
                      : !found.requests().isEmpty() && !found.isAllocated();
                });
  }

  private @Nullable ResourceClaim find(Pod pod, PodClaim named, @Nullable ResourceClaim earlier) {
    ResourceClaim claim = claims.get(pod.namespace() + "/" + named.claimName());
    if (earlier != null
        && !earlier.isTemplate()
        && (claim == null
            || (pod.isBound()
                && earlier.isAllocated()
                && earlier.node().equals(pod.spec().nodeName())))) {
      return earlier;
    }
    return claim != null
        ? claim
        : templates.getOrDefault(pod.namespace() + "/" + named.templateName(), earlier);
  }
}
