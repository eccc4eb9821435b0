package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads the configs of an image's wanted platforms from a repository, for {@link ImageCache}.
 *
 * <p>The manifests that the {@link IndexWalk} names are fetched together, one level of indexes at a
 * time. Each reply is decoded as soon as it is complete, so that no raw reply is held outside the
 * memory budget of {@link GuardedHttp}.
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
        .compose(reading -> complete(reading, architectures))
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
        .compose(content -> recordOf(Digests.of(content), OciDocuments.manifest(content), 0));
  }

  private Future<ImageRecord> complete(ImageRecord partial, Set<String> architectures) {
    ImageRecord reading = partial.withListedArchitectures();
    List<IndexWalk.Step> missing = reading.walk().next(architectures);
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
    List<Future<ImageRecord>> children = missing.stream().map(this::child).toList();
    var rest =
        new ImageRecord(
            reading.digest(),
            reading.config(),
            reading.configDigests(),
            reading.walk().after(missing),
            reading.byDockerLogin());
    return Future.all(children)
        .map(all -> children.stream().map(Future::result).reduce(rest, ImageReader::merge))
        .compose(merged -> complete(merged, architectures));
  }

  /**
   * Reads one manifest of an index. A missing manifest is no error, because a mirrored image often
   * has the whole index but only the platforms in use.
   */
  private Future<ImageRecord> child(IndexWalk.Step step) {
    String digest = step.digest();
    return repository
        .manifest(digest)
        .map(content -> OciDocuments.manifest(Digests.verify(digest, content)))
        .compose(manifest -> recordOf(digest, manifest, step.depth()))
        .recover(
            cause ->
                LookupFailure.is(cause, LookupOutcome.NOT_FOUND)
                    ? Future.succeededFuture(withoutPlatforms(digest, IndexWalk.FINISHED))
                    : Future.failedFuture(cause));
  }

  /** Fetches the config of a platform's manifest. For an index, only notes what it lists. */
  private Future<ImageRecord> recordOf(String digest, OciManifest manifest, int depth) {
    if (manifest instanceof OciManifest.Index index) {
      return Future.succeededFuture(withoutPlatforms(digest, IndexWalk.of(index, depth)));
    }
    String configDigest = ((OciManifest.Platform) manifest).configDigest();
    return repository
        .blob(configDigest)
        .map(
            content ->
                OciDocuments.platform(Digests.verify(configDigest, content))
                    .map(
                        config ->
                            new ImageRecord(
                                digest, config, Set.of(configDigest), IndexWalk.FINISHED, false))
                    .orElseGet(() -> withoutPlatforms(digest, IndexWalk.FINISHED)));
  }

  private static ImageRecord withoutPlatforms(String digest, IndexWalk walk) {
    return new ImageRecord(digest, NO_PLATFORM, Set.of(), walk, false);
  }

  /**
   * Merges a child into its index's record. The child is either one platform, or a nested index
   * whose manifests become unread entries.
   */
  private static ImageRecord merge(ImageRecord index, ImageRecord child) {
    ImageConfig config = merge(index.config(), child.config());
    IndexWalk walk = index.walk().plus(child.walk(), config.envByArchitecture().keySet());
    var configDigests = new HashSet<>(index.configDigests());
    configDigests.addAll(child.configDigests());
    return new ImageRecord(index.digest(), config, configDigests, walk, index.byDockerLogin());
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
