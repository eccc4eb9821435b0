package io.gpuusher.core.workload.image;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * An image name, with the defaults filled in as container runtimes do.
 *
 * @param registry the host and optional port; {@code docker.io} for a short name
 * @param tag empty if the name has only a digest
 * @param digest empty if the name has none
 */
public record ImageRef(String registry, String repository, String tag, String digest) {
  public static final String DOCKER_HUB = "docker.io";

  private static final int MAX_LENGTH = 512;
  private static final Pattern HOST =
      Pattern.compile("(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\\[[0-9a-fA-F:]+])(?::\\d{1,5})?");
  private static final Pattern SEGMENT = Pattern.compile("[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?");
  private static final Pattern TAG = Pattern.compile("\\w[\\w.-]{0,127}");
  private static final Pattern DIGEST = Pattern.compile("[a-z0-9]+:[0-9a-f]{32,128}");

  /** Parses an image name, and returns empty if no runtime would accept it. */
  public static Optional<ImageRef> parse(String name) {
    if (name.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    int at = name.indexOf('@');
    String digest = at < 0 ? "" : name.substring(at + 1);
    String path = at < 0 ? name : name.substring(0, at);
    String tag = at < 0 ? "latest" : "";
    int colon = path.lastIndexOf(':');
    boolean tagged = colon > path.lastIndexOf('/');
    if (tagged) {
      tag = path.substring(colon + 1);
      path = path.substring(0, colon);
    }
    if ((at >= 0 && !DIGEST.matcher(digest).matches()) || (tagged && !TAG.matcher(tag).matches())) {
      return Optional.empty();
    }
    return locate(path, tag, digest);
  }

  private static Optional<ImageRef> locate(String path, String tag, String digest) {
    int slash = path.indexOf('/');
    String first = slash < 0 ? "" : path.substring(0, slash);
    boolean hosted = first.contains(".") || first.contains(":") || first.equals("localhost");
    String registry = hosted ? first.toLowerCase(Locale.ROOT) : DOCKER_HUB;
    String repository = hosted ? path.substring(slash + 1) : path;
    if (registry.equals("index.docker.io")) {
      registry = DOCKER_HUB;
    }
    if (registry.equals(DOCKER_HUB) && !repository.contains("/")) {
      repository = "library/" + repository;
    }
    boolean valid = !hosted || HOST.matcher(registry).matches();
    for (String segment : repository.split("/", -1)) {
      valid &= SEGMENT.matcher(segment).matches();
    }
    return valid ? Optional.of(new ImageRef(registry, repository, tag, digest)) : Optional.empty();
  }

  /**
   * Returns the reference by which to ask the registry for the manifest. A digest takes precedence
   * over a tag.
   */
  public String reference() {
    return digest.isEmpty() ? tag : digest;
  }

  @Override
  public String toString() {
    return registry
        + "/"
        + repository
        + (tag.isEmpty() ? "" : ":" + tag)
        + (digest.isEmpty() ? "" : "@" + digest);
  }
}
