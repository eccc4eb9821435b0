package io.gpuusher.registry.lookup;

import java.net.URI;
import java.util.Locale;
import java.util.Optional;

/** The scheme, host and port of a URL. An IPv6 host keeps its brackets. */
public record Origin(boolean secure, String host, int port) {
  /**
   * Returns the URL's origin, or empty unless the URL is HTTP or HTTPS, has a valid host and port,
   * and has no user information.
   */
  public static Optional<Origin> of(URI uri) {
    boolean secure = "https".equalsIgnoreCase(uri.getScheme());
    boolean web = secure || "http".equalsIgnoreCase(uri.getScheme());
    int port = uri.getPort() < 0 ? usualPort(secure) : uri.getPort();
    if (!web || uri.getHost() == null || uri.getUserInfo() != null || port < 1 || port > 65_535) {
      return Optional.empty();
    }
    return Optional.of(new Origin(secure, uri.getHost().toLowerCase(Locale.ROOT), port));
  }

  public String authority() {
    return port == usualPort(secure) ? host : host + ":" + port;
  }

  private static int usualPort(boolean secure) {
    return secure ? 443 : 80;
  }

  @Override
  public String toString() {
    return (secure ? "https://" : "http://") + authority();
  }
}
