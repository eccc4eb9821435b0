package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageConfig;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What was read of an image.
 *
 * @param digest of the manifest that its name pointed to
 * @param configDigests those of the platforms that have been read
 * @param unread the {@link OciDocuments.Manifest#children} of its index that have not been fetched
 * @param byDockerLogin whether it took the user's own login
 */
record ImageRecord(
    String digest,
    ImageConfig config,
    Set<String> configDigests,
    Map<String, String> unread,
    boolean byDockerLogin) {
  private static final int ENTRY_CHARS = 1024;
  private static final int TEXT_CHARS = 48;
  private static final int UNREAD_CHARS = 256;

  /** The keys of those unread manifests that may be for one of these architectures. */
  List<String> missing(Set<String> architectures) {
    return unread.keySet().stream()
        .filter(key -> architectures.contains(key) || key.equals(unread.get(key)))
        .toList();
  }

  /**
   * Notes every architecture that has been read or listed so far. A mirror may lack a platform that
   * its index lists, while the registry from which a node pulls has it.
   */
  ImageRecord withListedArchitectures() {
    Set<String> names = new HashSet<>(config.architectures());
    names.addAll(config.envByArchitecture().keySet());
    unread.forEach(
        (key, manifest) -> {
          if (!key.equals(manifest)) {
            names.add(key);
          }
        });
    return new ImageRecord(digest, config.builtFor(names), configDigests, unread, byDockerLogin);
  }

  boolean isOnlyForOtherThan(Set<String> architectures) {
    return !config.architectures().isEmpty()
        && Collections.disjoint(config.architectures(), architectures);
  }

  /** A runtime may name an image by its index or by one platform, so this compares platforms. */
  boolean includes(ImageRecord other) {
    return digest.equals(other.digest) || configDigests.containsAll(other.configDigests);
  }

  ImageRecord withDockerLogin() {
    return new ImageRecord(digest, config, configDigests, unread, true);
  }

  /** Its weight in the cache. */
  int chars() {
    Stream<String> variables =
        config.envByArchitecture().values().stream()
            .flatMap(env -> Stream.concat(env.keySet().stream(), env.values().stream()));
    Stream<String> commands =
        Stream.of(config.entrypoint(), config.cmd(), config.installs()).flatMap(List::stream);
    return ENTRY_CHARS
        + UNREAD_CHARS * (unread.size() + configDigests.size())
        + Stream.concat(variables, commands).mapToInt(text -> TEXT_CHARS + text.length()).sum();
  }
}
