package io.gpuusher.registry.image;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads the configs of an image's wanted platforms from a repository, for {@link ImageCache}.
 *
 * <p>Indexes are followed one level at a time, with at most {@link OciDocuments#MAX_PLATFORMS}
 * manifests in each level, so that nested indexes cannot multiply the number of requests. Each
 * reply is decoded as soon as it is complete, so that no raw reply is held outside the memory
 * budget of {@link GuardedHttp}.
 */
record ImageReader(Repository repository) {
  private static final ImageConfig NO_PLATFORM = new ImageConfig(Map.of());

  /**
   * Reads the image. Only the platforms that {@code previous} lacks are fetched, unless the tag now
   * points to another image.
   */
  Future<ImageRecord> read(
      ImageRef image, Optional<ImageRecord> previous, Set<String> architectures) {
    return current(image, previous)
        .compose(reading -> complete(reading, architectures, 1))
        .map(read -> repository.usesDockerLogin() ? read.withDockerLogin() : read);
  }

  private Future<ImageRecord> current(ImageRef image, Optional<ImageRecord> previous) {
    if (previous.isEmpty()) {
      return root(image);
    }
    if (!image.digest().isEmpty()) {
      return Future.succeededFuture(previous.get());
    }
    return repository
        .digestOf(image.tag())
        .compose(
            digest ->
                digest.equals(previous.map(ImageRecord::digest))
                    ? Future.succeededFuture(previous.get())
                    : root(image));
  }

  private Future<ImageRecord> root(ImageRef image) {
    return repository
        .manifestOf(image)
        .compose(content -> recordOf(Digests.of(content), OciDocuments.manifest(content)));
  }

  private Future<ImageRecord> complete(ImageRecord partial, Set<String> architectures, int depth) {
    ImageRecord reading = partial.withListedArchitectures();
    List<String> missing = reading.missing(architectures);
    if (missing.isEmpty()) {
      // An image that is built only for other CPU architectures is a valid answer, which says that
      // the pod cannot run on these nodes.
      if (reading.config().envByArchitecture().isEmpty()
          && !reading.isOnlyForOtherThan(architectures)) {
        throw LookupFailure.unreadable(
            "the registry holds no Linux image for "
                + String.join(" or ", new TreeSet<>(architectures))
                + " under this name");
      }
      return Future.succeededFuture(reading);
    }
    if (depth > OciManifest.MAX_INDEX_DEPTH) {
      throw LookupFailure.unreadable(
          "the image's indexes nest more than " + OciManifest.MAX_INDEX_DEPTH + " deep");
    }
    var unread = new LinkedHashMap<>(reading.unread());
    List<Future<ImageRecord>> children =
        missing.stream().map(key -> child(requireNonNull(unread.remove(key)))).toList();
    var rest =
        new ImageRecord(
            reading.digest(),
            reading.config(),
            reading.configDigests(),
            unread,
            reading.byDockerLogin());
    return Future.all(children)
        .map(all -> children.stream().map(Future::result).reduce(rest, ImageReader::merge))
        .compose(merged -> complete(merged, architectures, depth + 1));
  }

  /**
   * Reads one manifest of an index. A missing manifest is no error, because a mirrored image often
   * has the whole index but only the platforms in use.
   */
  private Future<ImageRecord> child(String digest) {
    return repository
        .manifest(digest)
        .map(content -> OciDocuments.manifest(Digests.verify(digest, content)))
        .compose(manifest -> recordOf(digest, manifest))
        .recover(
            cause ->
                LookupFailure.is(cause, LookupOutcome.NOT_FOUND)
                    ? Future.succeededFuture(withoutPlatforms(digest, Map.of()))
                    : Future.failedFuture(cause));
  }

  /** Fetches the config of a platform's manifest. For an index, only notes what it lists. */
  private Future<ImageRecord> recordOf(String digest, OciManifest manifest) {
    if (manifest instanceof OciManifest.Index index) {
      return Future.succeededFuture(withoutPlatforms(digest, OciDocuments.byArchitecture(index)));
    }
    String configDigest = ((OciManifest.Platform) manifest).configDigest();
    return repository
        .blob(configDigest)
        .map(
            content ->
                OciDocuments.platform(Digests.verify(configDigest, content))
                    .map(
                        config ->
                            new ImageRecord(digest, config, Set.of(configDigest), Map.of(), false))
                    .orElseGet(() -> withoutPlatforms(digest, Map.of())));
  }

  private static ImageRecord withoutPlatforms(String digest, Map<String, String> unread) {
    return new ImageRecord(digest, NO_PLATFORM, Set.of(), unread, false);
  }

  /**
   * Merges a child into its index's record. The child is either one platform, or a nested index
   * whose manifests become unread entries.
   */
  private static ImageRecord merge(ImageRecord index, ImageRecord child) {
    ImageConfig config = merge(index.config(), child.config());
    var unread = new LinkedHashMap<>(index.unread());
    child.unread().entrySet().stream()
        .filter(entry -> !config.envByArchitecture().containsKey(entry.getKey()))
        .limit(OciDocuments.MAX_PLATFORMS - unread.size())
        .forEach(entry -> unread.putIfAbsent(entry.getKey(), entry.getValue()));
    var configDigests = new HashSet<>(index.configDigests());
    configDigests.addAll(child.configDigests());
    return new ImageRecord(index.digest(), config, configDigests, unread, index.byDockerLogin());
  }

  /**
   * Adds a platform's config. The command and the installs are taken from amd64, or else from the
   * first platform that was read.
   */
  private static ImageConfig merge(ImageConfig known, ImageConfig platform) {
    var envByArchitecture = new HashMap<>(platform.envByArchitecture());
    envByArchitecture.putAll(known.envByArchitecture());
    boolean first = known.envByArchitecture().isEmpty();
    boolean addsAmd64 =
        envByArchitecture.containsKey("amd64") && !known.envByArchitecture().containsKey("amd64");
    ImageConfig chosen = first || addsAmd64 ? platform : known;
    return new ImageConfig(
        envByArchitecture,
        chosen.entrypoint(),
        chosen.cmd(),
        chosen.installs(),
        known.architectures());
  }
}
