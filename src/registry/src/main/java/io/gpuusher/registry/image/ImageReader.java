package io.gpuusher.registry.image;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.image.OciDocuments.Manifest;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Walks from an image's name to the config of each platform that is wanted. A reply is decoded as
 * soon as it is whole, so none waits in a queue outside {@link GuardedHttp}'s budget.
 */
record ImageReader(Vertx vertx, GuardedHttp http) {
  private static final int MAX_INDEX_DEPTH = 3;
  private static final ImageConfig NO_PLATFORM = new ImageConfig(Map.of());

  /** Fetches only what {@code previous} lacks, unless the tag has moved. */
  Future<ImageRecord> read(
      ImageRef image,
      RegistryAddress endpoint,
      Logins logins,
      Optional<ImageRecord> previous,
      Set<String> architectures) {
    var repository = new Repository(vertx, http, endpoint, endpoint.repository(image), logins);
    return current(image, repository, previous)
        .compose(reading -> complete(reading, repository, architectures, 1))
        .recover(
            cause ->
                endpoint.mayUseTls() && LookupFailure.is(cause, LookupOutcome.UNREACHABLE)
                    ? read(image, endpoint.withTls(), logins, previous, architectures)
                    : Future.failedFuture(cause));
  }

  private Future<ImageRecord> current(
      ImageRef image, Repository repository, Optional<ImageRecord> previous) {
    if (previous.isEmpty()) {
      return root(image, repository);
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
                    : root(image, repository));
  }

  private Future<ImageRecord> root(ImageRef image, Repository repository) {
    return repository
        .manifest(image.reference())
        .compose(
            content -> {
              if (!image.digest().isEmpty()) {
                Digests.verify(Digests.require(image.digest()), content);
              }
              return reading(repository, Digests.of(content), OciDocuments.manifest(content));
            });
  }

  private Future<ImageRecord> complete(
      ImageRecord partial, Repository repository, Set<String> architectures, int depth) {
    ImageRecord reading = partial.withListedArchitectures();
    List<String> missing = reading.missing(architectures);
    if (missing.isEmpty()) {
      // An image that is built only for other CPUs is an answer: the pod cannot run here.
      if (reading.config().envByArchitecture().isEmpty()
          && !reading.isOnlyForOtherThan(architectures)) {
        throw LookupFailure.unreadable(
            "the registry holds no Linux image for "
                + String.join(" or ", new TreeSet<>(architectures))
                + " under this name");
      }
      return Future.succeededFuture(reading);
    }
    if (depth > MAX_INDEX_DEPTH) {
      throw LookupFailure.unreadable(
          "the image's indexes nest more than " + MAX_INDEX_DEPTH + " deep");
    }
    var unread = new LinkedHashMap<>(reading.unread());
    List<Future<ImageRecord>> children =
        missing.stream().map(key -> child(repository, requireNonNull(unread.remove(key)))).toList();
    var rest =
        new ImageRecord(
            reading.digest(),
            reading.config(),
            reading.configDigests(),
            unread,
            reading.byDockerLogin());
    return Future.all(children)
        .map(all -> children.stream().map(Future::result).reduce(rest, ImageReader::merge))
        .compose(merged -> complete(merged, repository, architectures, depth + 1));
  }

  /** A copy of an image often keeps the whole index and only the platforms in use. */
  private Future<ImageRecord> child(Repository repository, String digest) {
    return repository
        .manifest(digest)
        .map(content -> OciDocuments.manifest(Digests.verify(digest, content)))
        .compose(manifest -> reading(repository, digest, manifest))
        .recover(
            cause ->
                LookupFailure.is(cause, LookupOutcome.NOT_FOUND)
                    ? Future.succeededFuture(
                        new ImageRecord(digest, NO_PLATFORM, Set.of(), Map.of(), false))
                    : Future.failedFuture(cause));
  }

  private Future<ImageRecord> reading(Repository repository, String digest, Manifest manifest) {
    return manifest
        .config()
        .map(
            config ->
                repository
                    .blob(config)
                    .map(content -> OciDocuments.platform(Digests.verify(config, content))))
        .orElseGet(() -> Future.succeededFuture(Optional.empty()))
        .map(
            only ->
                new ImageRecord(
                    digest,
                    only.orElse(NO_PLATFORM),
                    only.flatMap(any -> manifest.config()).map(Set::of).orElse(Set.of()),
                    manifest.children(),
                    false));
  }

  /** The child is one platform, or an index with more to read. */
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

  /** The command and the installs are those of amd64, or else of the first platform read. */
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
