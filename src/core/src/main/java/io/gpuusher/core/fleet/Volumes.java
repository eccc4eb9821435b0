package io.gpuusher.core.fleet;

import io.gpuusher.core.pod.SelectorTerm;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * The nodes from which the volumes of bound PersistentVolumeClaims can be mounted, as far as
 * nominations need to know. In each {@code with} method, null removes the object, which then counts
 * as unknown.
 *
 * @param claims the name of each bound claim's volume, by the claim's {@code namespace/name}
 * @param affinities the terms of each volume's node affinity, of which one must hold; an empty list
 *     allows every node
 */
public record Volumes(PMap<String, String> claims, PMap<String, List<SelectorTerm>> affinities) {
  static final Volumes NONE = new Volumes(HashTreePMap.empty(), HashTreePMap.empty());

  public Volumes withClaim(String key, @Nullable String volume) {
    return new Volumes(volume == null ? claims.minus(key) : claims.plus(key, volume), affinities);
  }

  public Volumes withVolume(String name, @Nullable List<SelectorTerm> terms) {
    return new Volumes(
        claims, terms == null ? affinities.minus(name) : affinities.plus(name, terms));
  }

  /** Returns the node affinity of a claim's volume, or empty if either of the two is unknown. */
  public Optional<List<SelectorTerm>> affinityOf(String namespace, String claim) {
    return Optional.ofNullable(claims.get(namespace + "/" + claim)).map(affinities::get);
  }
}
