package io.gpuusher.registry.lookup;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Protects against server-side request forgery, by deciding which addresses a token realm or a
 * redirect may lead to. Pod authors choose the image, so without the guard they could make the
 * service call into the cluster's own network.
 *
 * @param listed the configured origins, which may be private or use plain HTTP
 * @param setting the name of the setting that lists them, for error messages
 */
public record AddressGuard(Set<Origin> listed, String setting) {
  /**
   * Returns why the target is refused, as far as that can be decided before its name is resolved.
   */
  Optional<String> refusal(Origin target) {
    if (target.secure() || listed.contains(target)) {
      return Optional.empty();
    }
    return Optional.of(target + " is not HTTPS and is not in " + setting);
  }

  /**
   * Returns why the target is refused, given the addresses that its name resolves to. Unless a
   * proxy is used, the caller must connect to one of these {@code addresses}, because a second DNS
   * query could give a different answer.
   */
  Optional<String> refusal(Origin target, List<InetAddress> addresses) {
    if (listsHostOf(target) || addresses.stream().allMatch(PublicAddresses::contains)) {
      return refusal(target);
    }
    return Optional.of(target + " has no public address and is not in " + setting);
  }

  boolean listsHostOf(Origin target) {
    return listed.stream().anyMatch(origin -> origin.host().equals(target.host()));
  }
}
