package io.gpuusher.core.fleet;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.text.Phrases;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pod that waits because a DRA claim or claim template that it names does not exist. Nothing
 * shows what such a claim would ask for, so the pod is usually no GPU pod to the {@link Fleet}. The
 * doctor, {@code usher explain} and the console find it through this class.
 *
 * @param objects the kind and name of each missing object
 */
public record MissingClaims(Pod pod, List<String> objects) {
  public static final String FIX =
      "create it in the pod's namespace, or correct the name in the pod's resourceClaims";

  public static Stream<MissingClaims> in(Fleet fleet) {
    Claims claims = fleet.cluster().claims();
    return Stream.concat(
            claims.podsWithoutGpus().values().stream(),
            fleet.waiting().stream().map(TrackedPod::pod))
        .flatMap(pod -> of(pod, claims).stream());
  }

  public static Optional<MissingClaims> of(Pod pod, Claims claims) {
    if (!claims.watched() || !pod.isWaiting()) {
      return Optional.empty();
    }
    List<String> missing =
        pod.spec().claims().stream()
            .filter(claim -> isMissing(claim, pod.namespace() + "/", claims))
            .map(PodClaim::describe)
            .toList();
    return missing.isEmpty() ? Optional.empty() : Optional.of(new MissingClaims(pod, missing));
  }

  /** A template is no longer needed once the pod's own claim has been generated from it. */
  private static boolean isMissing(PodClaim claim, String prefix, Claims claims) {
    return claim.isStandalone()
        ? !claims.claims().containsKey(prefix + claim.claimName())
        : claim.claimName().isEmpty()
            && !claims.templates().containsKey(prefix + claim.templateName());
  }

  /** Returns words that complete "the pod has ...". */
  public String describe() {
    return "a claim that cannot be allocated, because there is no " + Phrases.some(objects, 3);
  }
}
