package io.gpuusher.core.history;

import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * An immutable record, for each namespace, of which containers ran well on which GPUs. {@link
 * HistoryRecorder} builds it, the store shares it between replicas, and needs inference reads it.
 */
public final class History {
  public static final History NONE = new History(HashTreePMap.empty());

  /**
   * This many entries take about 110 KiB of the store, which also holds lessons and inspections.
   */
  public static final int MAX_RUNS = 1500;

  static final int MAX_OF_A_NAMESPACE = 500;

  /**
   * The stored time of a running container is advanced only in steps of this size, to spare writes.
   */
  private static final Duration STORED_PRECISION = Duration.ofDays(1);

  /** A total order, so that all replicas keep the same entries and write the same text. */
  private static final Comparator<GoodRun> NEWEST_FIRST =
      Comparator.comparing(GoodRun::time)
          .reversed()
          .thenComparing(run -> run.key().workload())
          .thenComparing(run -> run.key().container())
          .thenComparing(run -> run.key().gpu())
          .thenComparingLong(run -> run.key().memoryMiB());

  private final PMap<String, NamespaceHistory> namespaces;

  private History(PMap<String, NamespaceHistory> namespaces) {
    this.namespaces = namespaces;
  }

  public PodHistory of(Pod pod) {
    NamespaceHistory own = namespaces.get(pod.namespace());
    return own == null ? PodHistory.NONE : own.of(pod);
  }

  /** Compares by identity in constant time, so it may return false for equal histories. */
  public boolean isSameAs(History other) {
    return namespaces == other.namespaces;
  }

  public boolean differsFor(Pod pod, History other) {
    return namespaces.get(pod.namespace()) != other.namespaces.get(pod.namespace())
        && !of(pod).equals(other.of(pod));
  }

  public Set<String> namespaces() {
    return namespaces.keySet();
  }

  public List<GoodRun> runsIn(String namespace) {
    NamespaceHistory own = namespaces.get(namespace);
    return own == null ? List.of() : own.runs();
  }

  public int size() {
    return namespaces.values().stream().mapToInt(it -> it.runs().size()).sum();
  }

  /** Replaces the entries of one namespace. */
  public History with(String namespace, Collection<GoodRun> runs) {
    return new History(
        runs.isEmpty()
            ? namespaces.minus(namespace)
            : namespaces.plus(namespace, new NamespaceHistory(runs)));
  }

  /**
   * Merges what a replica has seen, {@code current}, into this stored history, and returns what to
   * store. The result equals this history unless an entry was added, has expired, was cancelled,
   * has a higher peak or is a day out of date. So a cluster whose pods simply keep running causes
   * almost no writes.
   */
  public History updatedBy(History current, Duration forgetAfter, Instant now) {
    Duration precision = Collections.min(List.of(STORED_PRECISION, forgetAfter.dividedBy(4)));
    History updated = NONE;
    for (String namespace : namespaces.plusAll(current.namespaces).keySet()) {
      Map<GoodRun.Key, GoodRun> runs = new HashMap<>();
      runsIn(namespace).forEach(run -> runs.put(run.key(), run));
      for (GoodRun run : current.runsIn(namespace)) {
        runs.merge(
            run.key(),
            run,
            (stored, seen) ->
                supersedes(seen, stored, precision)
                    ? seen.raisedTo(stored.peak())
                    : stored.raisedTo(seen.peak()));
      }
      runs.values().removeIf(run -> !run.time().plus(forgetAfter).isAfter(now));
      updated = updated.with(namespace, runs.values());
    }
    return updated.limitedTo(MAX_RUNS);
  }

  private static boolean supersedes(GoodRun seen, GoodRun stored, Duration precision) {
    return seen.cancelled() == stored.cancelled()
        ? seen.time().isAfter(stored.time().plus(precision))
        : !seen.time().isBefore(stored.time());
  }

  /**
   * Keeps at most {@code limit} entries. The namespaces take turns to keep their most useful entry,
   * so a namespace loses one only when no other namespace has more.
   */
  public History limitedTo(int limit) {
    record Ranked(String namespace, int rank, GoodRun run) {}
    List<Ranked> all = new ArrayList<>();
    for (String namespace : namespaces.keySet()) {
      List<GoodRun> own = mostUseful(runsIn(namespace));
      for (int rank = 0; rank < own.size(); rank++) {
        all.add(new Ranked(namespace, rank, own.get(rank)));
      }
    }
    all.sort(
        Comparator.comparingInt(Ranked::rank)
            .thenComparing(Ranked::run, NEWEST_FIRST)
            .thenComparing(Ranked::namespace));
    Map<String, NamespaceHistory> kept = new HashMap<>();
    all.stream()
        .limit(limit)
        .collect(
            Collectors.groupingBy(
                Ranked::namespace, Collectors.mapping(Ranked::run, Collectors.toList())))
        .forEach((namespace, runs) -> kept.put(namespace, new NamespaceHistory(runs)));
    return new History(HashTreePMap.from(kept));
  }

  /**
   * Returns the entries that one namespace may keep, most useful first. The newest entry of each
   * workload and GPU size comes before the second entry of any. So a sweep of a thousand Jobs that
   * differ only in their options does not push out the namespace's other workloads.
   */
  static List<GoodRun> mostUseful(Collection<GoodRun> runs) {
    record WorkloadOnSize(String workload, long memoryMiB, boolean cancelled) {}
    Map<WorkloadOnSize, Integer> seen = new HashMap<>();
    Map<Integer, List<GoodRun>> byTurn = new TreeMap<>();
    for (GoodRun run : runs.stream().sorted(NEWEST_FIRST).toList()) {
      var group = new WorkloadOnSize(run.key().workload(), run.key().memoryMiB(), run.cancelled());
      byTurn.computeIfAbsent(seen.merge(group, 1, Integer::sum), it -> new ArrayList<>()).add(run);
    }
    return byTurn.values().stream().flatMap(List::stream).limit(MAX_OF_A_NAMESPACE).toList();
  }

  private Map<String, Set<GoodRun>> content() {
    return namespaces().stream().collect(Collectors.toMap(it -> it, it -> Set.copyOf(runsIn(it))));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof History that && content().equals(that.content()));
  }

  @Override
  public int hashCode() {
    return content().hashCode();
  }

  @Override
  public String toString() {
    return content().toString();
  }
}
