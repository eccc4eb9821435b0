package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.Origin;
import io.gpuusher.registry.lookup.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * The address of a registry or a mirror, parsed from the settings or a Docker login.
 *
 * @param name the host and port as they appear in image names
 * @param path the prefix that a mirror puts before each repository; empty for none
 * @param mayUseTls whether HTTPS is tried when plain HTTP fails
 */
record RegistryAddress(String name, Origin origin, String path, boolean mayUseTls) {
  private static final String HUB_API = "registry-1.docker.io";
  private static final Set<String> HUB_NAMES =
      Set.of(ImageRef.DOCKER_HUB, "index.docker.io", HUB_API);

  static Optional<RegistryAddress> parse(String text) {
    String address = text.strip();
    try {
      var uri = new URI(address.contains("://") ? address : "https://" + address);
      if (uri.getQuery() != null || uri.getFragment() != null) {
        return Optional.empty();
      }
      return Origin.of(uri).map(origin -> at(origin, uri));
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  private static RegistryAddress at(Origin origin, URI uri) {
    String name = nameOf(uri.getAuthority());
    // Docker's config and containerd's mirror settings put the API root (/v1 or /v2) after the
    // host. That is not part of a repository's path.
    String path = uri.getRawPath().replaceFirst("^/v[12](?=/|$)", "").replaceAll("^/+|/+$", "");
    boolean hub = name.equals(ImageRef.DOCKER_HUB);
    return new RegistryAddress(name, hub ? new Origin(true, HUB_API, 443) : origin, path, false);
  }

  /**
   * Returns the address of a registry that only a Docker login names. As in Docker, HTTPS is
   * required except on loopback. There, plain HTTP is tried first and HTTPS second.
   */
  static Optional<RegistryAddress> loggedIn(String name) {
    return parse(name)
        .map(
            secure ->
                Proxy.isLoopback(secure.origin())
                    ? new RegistryAddress(
                        name, parse("http://" + name).orElseThrow().origin(), "", true)
                    : secure);
  }

  /**
   * Returns the canonical name of a registry. Docker Hub has three names, which all become {@code
   * docker.io}.
   */
  static String nameOf(String authority) {
    String name = authority.toLowerCase(Locale.ROOT);
    return HUB_NAMES.contains(name) ? ImageRef.DOCKER_HUB : name;
  }

  RegistryAddress withTls() {
    return parse(name).orElseThrow();
  }

  /** Returns the name of the image's repository at this address, including a mirror's prefix. */
  String repository(ImageRef image) {
    return path.isEmpty() ? image.repository() : path + "/" + image.repository();
  }
}
