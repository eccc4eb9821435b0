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
 * The cluster's ResourceClaims and their templates, by {@code namespace/name}.
 *
 * @param podsWithoutGpus by UID, the pods that name claims of which none is known to hold a GPU.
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

  /** Null removes the pod. */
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
   * False where the cluster has no such API, or we may not read it. It takes both to know a pod.
   */
  public boolean watched() {
    return claimsListed && templatesListed;
  }

  /** The pod with the GPUs that its claims ask for. One that has them already stays as it is. */
  public Pod resolve(Pod pod) {
    return resolve(pod, List.of());
  }

  /**
   * A claim is emptied or deleted as soon as its pod ends, and a template may go at any time, so
   * the pod keeps what was found {@code earlier}.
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

  /** Whether a claim or template that the pod names may still be on its way to us. */
  public boolean awaitsClaimOf(Pod pod) {
    return watched() && pod.spec().claims().stream().anyMatch(it -> find(pod, it, null) == null);
  }

  /** The same for the devices of a pod that the scheduler has just bound. */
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
