package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageConfig;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The entry of {@link ImageCache} for one image. An index's platforms are read only when they are
 * needed, so a record may be completed later.
 *
 * @param digest the digest of the manifest or index that the image's name pointed to
 * @param configDigests the config digests of the platforms that have been read
 * @param walk the listed manifests that have not been fetched
 * @param byDockerLogin whether the image could only be read with the user's Docker login
 */
record ImageRecord(
    String digest,
    ImageConfig config,
    Set<String> configDigests,
    IndexWalk walk,
    boolean byDockerLogin) {
  private static final int ENTRY_CHARS = 1024;
  private static final int TEXT_CHARS = 48;
  private static final int UNREAD_CHARS = 256;

  /**
   * Returns a record whose config names every architecture that has been read or is listed in an
   * index. A listed architecture counts even if its manifest turns out to be missing, because a
   * mirror may lack a platform that the nodes' own registry has.
   */
  ImageRecord withListedArchitectures() {
    Set<String> names = new HashSet<>(config.architectures());
    names.addAll(config.envByArchitecture().keySet());
    names.addAll(walk.statedArchitectures());
    return new ImageRecord(digest, config.builtFor(names), configDigests, walk, byDockerLogin);
  }

  boolean isOnlyForOtherThan(Set<String> architectures) {
    return !config.architectures().isEmpty()
        && Collections.disjoint(config.architectures(), architectures);
  }

  /**
   * Returns whether {@code other} is the same image, or one of this image's platforms. A container
   * runtime may report either the digest of the index or that of one platform's manifest.
   */
  boolean includes(ImageRecord other) {
    return digest.equals(other.digest) || configDigests.containsAll(other.configDigests);
  }

  ImageRecord withDockerLogin() {
    return new ImageRecord(digest, config, configDigests, walk, true);
  }

  /** Estimates the record's size in characters, which is its weight in the cache. */
  int chars() {
    Stream<String> variables =
        config.envByArchitecture().values().stream()
            .flatMap(env -> Stream.concat(env.keySet().stream(), env.values().stream()));
    Stream<String> commands =
        Stream.of(config.entrypoint(), config.cmd(), config.installs()).flatMap(List::stream);
    return ENTRY_CHARS
        + UNREAD_CHARS * (walk.unread().size() + configDigests.size())
        + Stream.concat(variables, commands).mapToInt(text -> TEXT_CHARS + text.length()).sum();
  }
}
