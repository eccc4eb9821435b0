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
 * A registry or a mirror, as the settings spell it.
 *
 * @param name host and port, as image names have them
 * @param path what a mirror puts before each repository; empty for none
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
    // Docker writes the API's root after the host, and so do containerd's mirror settings.
    String path = uri.getRawPath().replaceFirst("^/v[12](?=/|$)", "").replaceAll("^/+|/+$", "");
    boolean hub = name.equals(ImageRef.DOCKER_HUB);
    return new RegistryAddress(name, hub ? new Origin(true, HUB_API, 443) : origin, path, false);
  }

  /** One that a Docker login names. Docker demands TLS of all but those on loopback. */
  static Optional<RegistryAddress> loggedIn(String name) {
    return parse(name)
        .map(
            secure ->
                Proxy.isLoopback(secure.origin())
                    ? new RegistryAddress(
                        name, parse("http://" + name).orElseThrow().origin(), "", true)
                    : secure);
  }

  /** Docker Hub has three. */
  static String nameOf(String authority) {
    String name = authority.toLowerCase(Locale.ROOT);
    return HUB_NAMES.contains(name) ? ImageRef.DOCKER_HUB : name;
  }

  RegistryAddress withTls() {
    return parse(name).orElseThrow();
  }

  /** The repository's name at this endpoint. */
  String repository(ImageRef image) {
    return path.isEmpty() ? image.repository() : path + "/" + image.repository();
  }
}
