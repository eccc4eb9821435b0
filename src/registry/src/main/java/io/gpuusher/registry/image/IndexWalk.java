package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The way from an image's index to the manifests of its platforms. Look-ups and inspections both
 * ask this class what to fetch next, so they agree on which manifest is an architecture's. The
 * class itself fetches nothing, because look-ups must not block and inspections also read files.
 *
 * <p>Pod authors control an index. So the walk bounds both its depth and the number of unread
 * manifests, and nested indexes cannot multiply the number of requests.
 *
 * @param unread the listed manifests that have not been fetched, in the order of their indexes.
 *     Only the first of each architecture is kept, which is the one that a runtime would pull.
 */
public record IndexWalk(List<Step> unread) {
  static final IndexWalk FINISHED = new IndexWalk(List.of());

  /** Real images have one level of indexes, or rarely two. */
  private static final int MAX_DEPTH = 3;

  private static final int MAX_UNREAD = 16;

  /** The names that can stand for a CPU architecture. */
  static final Pattern ARCHITECTURE = Pattern.compile("\\w{1,32}");

  /**
   * A manifest to fetch, which may turn out to be another index.
   *
   * @param architecture empty if the index does not state it
   * @param depth how many indexes lead to the manifest
   */
  public record Step(String digest, String architecture, int depth) {
    boolean mayBeFor(Set<String> architectures) {
      return architecture.isEmpty() || architectures.contains(architecture);
    }
  }

  /**
   * Returns the walk through one index. {@code depth} is that of the step that led to the index, or
   * 0 for the image's own.
   */
  public static IndexWalk of(OciManifest.Index index, int depth) {
    return bounded(
        index.entries().stream()
            .map(
                entry -> {
                  boolean stated = ARCHITECTURE.matcher(entry.architecture()).matches();
                  return new Step(entry.digest(), stated ? entry.architecture() : "", depth + 1);
                }));
  }

  /**
   * Returns the unread manifests that are, or may be, for one of the architectures. Throws {@link
   * LookupFailure} if one of them lies too deep.
   */
  public List<Step> next(Set<String> architectures) {
    List<Step> steps = unread.stream().filter(step -> step.mayBeFor(architectures)).toList();
    if (steps.stream().anyMatch(step -> step.depth() > MAX_DEPTH)) {
      throw LookupFailure.unreadable("the image's indexes nest more than " + MAX_DEPTH + " deep");
    }
    return steps;
  }

  boolean isFinishedFor(Set<String> architectures) {
    return unread.stream().noneMatch(step -> step.mayBeFor(architectures));
  }

  /** Returns the architectures that the indexes state for the unread manifests. */
  public List<String> statedArchitectures() {
    return unread.stream().map(Step::architecture).filter(name -> !name.isEmpty()).toList();
  }

  /** Returns the walk without the steps that have been taken. */
  public IndexWalk after(List<Step> taken) {
    return new IndexWalk(unread.stream().filter(step -> !taken.contains(step)).toList());
  }

  /** Adds the manifests of a nested index, but none for an architecture that has been found. */
  public IndexWalk plus(IndexWalk nested, Set<String> found) {
    return bounded(
        Stream.concat(
            unread.stream(),
            nested.unread.stream().filter(step -> !found.contains(step.architecture()))));
  }

  private static IndexWalk bounded(Stream<Step> steps) {
    Map<String, Step> first = new LinkedHashMap<>();
    for (Step step : steps.toList()) {
      first.putIfAbsent(step.architecture().isEmpty() ? step.digest() : step.architecture(), step);
    }
    return new IndexWalk(first.values().stream().limit(MAX_UNREAD).toList());
  }
}
