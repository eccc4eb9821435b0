package io.gpuusher.registry.lookup;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides where a registry may send us with a token realm or a redirect. Pod authors choose the
 * image, so without this they could have the service call into the cluster's own network.
 *
 * @param setting the one that lists the origins
 */
public record AddressGuard(Set<Origin> listed, String setting) {
  /** What can be refused before the name is resolved. */
  Optional<String> refusal(Origin target) {
    if (target.secure() || listed.contains(target)) {
      return Optional.empty();
    }
    return Optional.of(target + " is not HTTPS and is not in " + setting);
  }

  /**
   * Without a proxy, the caller must connect to one of {@code addresses}, and not resolve the name
   * again.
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
