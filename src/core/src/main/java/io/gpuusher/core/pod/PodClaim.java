package io.gpuusher.core.pod;

import io.gpuusher.core.text.Text;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One of a pod's DRA claims.
 *
 * @param name the claim's name within the pod's spec; empty for the claim that the scheduler makes
 *     for an extended resource
 * @param claimName the name of the ResourceClaim; empty until one has been generated from the
 *     template
 * @param templateName the name of the ResourceClaimTemplate; empty for a standalone claim
 * @param found the claim, or else its template; null while neither is known
 */
public record PodClaim(
    String name,
    String claimName,
    String templateName,
    List<Use> uses,
    @Nullable ResourceClaim found) {
  /**
   * A container that is given the claim's devices.
   *
   * @param container the container's index in {@link PodSpec#containers}
   * @param request the one request of the claim that the container uses; empty if it uses all
   */
  public record Use(int container, String request) {}

  /**
   * Removes repeated claims. A pod may list one standalone claim under two names, and still holds
   * its devices once.
   */
  public static List<PodClaim> distinct(List<PodClaim> claims) {
    Set<String> seen = new HashSet<>();
    return claims.stream().filter(it -> !it.isStandalone() || seen.add(it.claimName)).toList();
  }

  /** Returns whether the pod names an existing ResourceClaim, which other pods may name too. */
  public boolean isStandalone() {
    return !name.isEmpty() && templateName.isEmpty();
  }

  /** Returns the kind and name of the object that the pod names, for messages. */
  public String describe() {
    return isStandalone()
        ? "ResourceClaim " + Text.quote(claimName)
        : "ResourceClaimTemplate " + Text.quote(templateName);
  }

  public List<ResourceClaim.Request> requests() {
    return found == null ? List.of() : found.requests();
  }

  public PodClaim with(@Nullable ResourceClaim claim) {
    return new PodClaim(name, claimName, templateName, uses, claim);
  }

  long gpusOf(int container) {
    return name.isEmpty()
        ? 0
        : requests().stream()
            .filter(
                request ->
                    uses.contains(new Use(container, ""))
                        || uses.contains(new Use(container, request.name())))
            .mapToLong(ResourceClaim.Request::count)
            .sum();
  }
}
