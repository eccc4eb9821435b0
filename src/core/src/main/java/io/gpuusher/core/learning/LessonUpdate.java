package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes the new list of lessons from the stored list, the newly learned lessons and one snapshot
 * of the cluster. It ends lessons that no longer hold, merges or adds the new ones within the
 * limits, reopens closed nodes when their time is up, and suspends faults that are widespread.
 *
 * @param retried the IDs of the lessons whose image tag has been pushed again, from {@link
 *     RepushedImages}
 */
public record LessonUpdate(Fleet fleet, Duration forgetAfter, Set<String> retried, Instant now) {
  /**
   * This many lessons with the longest names fit into the 256 KiB that an object's annotations may
   * take, together with the results of image inspections.
   */
  public static final int MAX_LESSONS = 200;

  static final int MAX_OF_A_NAMESPACE = 32;

  /**
   * Without the chart's admission policy, a tenant can forge a kubelet Event. So one namespace may
   * close only a few nodes for everybody.
   */
  static final int MAX_CLOSED_BY_A_NAMESPACE = 3;

  /** A fault on this many nodes counts as widespread, however large the fleet is. */
  private static final int MANY_NODES = 20;

  private static final Duration MARGIN = Duration.ofSeconds(10);

  private record Seen(Pod pod, String digest, GpuContainers.Run run) {}

  /**
   * Returns the lessons to store. Like {@code known}, the result is ordered from oldest to newest.
   */
  public List<Lesson> apply(List<Lesson> known, Collection<Lesson> learned) {
    if (known.isEmpty() && learned.isEmpty()) {
      return known;
    }
    Map<Lesson, String> ended = endings(Stream.concat(known.stream(), learned.stream()).toList());
    List<Lesson> kept = new ArrayList<>(known);
    kept.removeIf(ended::containsKey);
    learned.stream().filter(it -> !ended.containsKey(it)).forEach(it -> add(it, kept));
    long gpuNodes = fleet.gpuNodes().count();
    return kept.stream()
        .map(it -> reopenedIfDue(it).with(isWidespread(it, kept, gpuNodes), it.moved()))
        .toList();
  }

  /** Returns the lessons that no longer hold, each with the reason in words. */
  public Map<Lesson, String> endings(List<Lesson> lessons) {
    Map<Lesson, String> ended = new HashMap<>();
    if (!lessons.isEmpty()) {
      Map<String, List<Seen>> runs = runsFor(lessons.stream());
      lessons.forEach(it -> ending(it, runs).ifPresent(why -> ended.put(it, why)));
    }
    return ended;
  }

  /**
   * Nothing in a node's status shows that a fault was repaired, so the node is reopened after a
   * time to let a pod find out.
   */
  private Lesson reopenedIfDue(Lesson lesson) {
    return lesson.isNodeFault() && !now.isBefore(lesson.reopens())
        ? lesson.with(
            lesson.witness(), new Lesson.Strikes(lesson.strikes().count(), List.of(), true))
        : lesson;
  }

  private static void add(Lesson given, List<Lesson> kept) {
    for (int at = 0; at < kept.size(); at++) {
      if (Recurrence.isSameLesson(kept.get(at), given)) {
        kept.set(at, Recurrence.apply(kept.get(at), given));
        return;
      }
    }
    List<Lesson> own =
        kept.stream().filter(it -> it.namespace().equals(given.namespace())).toList();
    boolean pastItsShare =
        given.scope() == Lesson.Scope.CLUSTER
            && own.stream().filter(it -> it.scope() == Lesson.Scope.CLUSTER).count()
                >= MAX_CLOSED_BY_A_NAMESPACE;
    kept.add(pastItsShare ? given.forItsNamespace() : given);
    if (own.size() >= MAX_OF_A_NAMESPACE) {
      kept.remove(own.get(0));
    } else if (kept.size() > MAX_LESSONS) {
      Map<String, Long> counts =
          kept.stream().collect(Collectors.groupingBy(Lesson::namespace, Collectors.counting()));
      Long most = Collections.max(counts.values());
      kept.remove(
          kept.stream()
              .filter(it -> most.equals(counts.get(it.namespace())))
              .findFirst()
              .orElseThrow());
    }
  }

  private Optional<String> ending(Lesson lesson, Map<String, List<Seen>> runs) {
    if (!lesson.witness().time().plus(forgetAfter).isAfter(now)) {
      return Optional.of("it is older than failures.forgetAfter");
    }
    if (!retried.isEmpty() && retried.contains(lesson.id())) {
      return Optional.of("its image's tag has been pushed again");
    }
    return lesson.place().isNode()
        ? endingOnNode(lesson, runs.getOrDefault(nodeKey(lesson.place().node()), List.of()))
        : endingOnKind(lesson, runs.getOrDefault(lesson.container(), List.of()));
  }

  private Optional<String> endingOnKind(Lesson lesson, List<Seen> runs) {
    List<Seen> own =
        runs.stream().filter(it -> it.pod().namespace().equals(lesson.namespace())).toList();
    if (own.stream().anyMatch(it -> hasNewImage(it, lesson))) {
      return Optional.of("the container has started from a new image");
    }
    return own.stream().anyMatch(it -> outlasts(it, lesson) && isOnKind(it.pod(), lesson))
        ? Optional.of("the container has run well there")
        : Optional.empty();
  }

  private Optional<String> endingOnNode(Lesson lesson, List<Seen> runs) {
    NodeState state = fleet.node(lesson.place().node()).orElse(null);
    if (state == null || !state.node().setup().equals(lesson.place().setup())) {
      return Optional.of("the node is gone, has rebooted, or has a new driver or runtime");
    }
    if (lesson.isNodeFault() && !now.isBefore(lesson.reopens().plus(Lesson.LONGEST_CLOSURE))) {
      return Optional.of("the node has been open for an hour without failing");
    }
    return runs.stream().anyMatch(it -> provesNode(it, lesson))
        ? Optional.of("a container has run well on the node")
        : Optional.empty();
  }

  /**
   * Returns whether a run shows that the node works again. A container that started before the node
   * broke keeps running, so only a later start or the failed pod itself counts.
   */
  private boolean provesNode(Seen seen, Lesson lesson) {
    Pod pod = seen.pod();
    String handler = lesson.place().handler();
    return (lesson.container().isEmpty()
            || (seen.digest().equals(lesson.container())
                && pod.namespace().equals(lesson.namespace())))
        && (handler.isEmpty()
            || handler.equals(fleet.cluster().handlerOf(pod.spec().runtimeClassName())))
        && (pod.uid().equals(lesson.witness().uid())
            || seen.run().started().isAfter(lesson.witness().time()))
        && outlasts(seen, lesson);
  }

  /**
   * Returns whether the container succeeded, or has run for twice as long as the failed one plus a
   * margin. Readiness alone proves nothing, because a container without a probe is ready until it
   * crashes.
   */
  private boolean outlasts(Seen seen, Lesson lesson) {
    return seen.run().succeeded()
        || seen.run()
            .started()
            .plus(lesson.witness().ran().multipliedBy(2))
            .plus(MARGIN)
            .isBefore(now);
  }

  /**
   * Returns whether the container has since started from another image digest, which may hold the
   * fix.
   */
  private static boolean hasNewImage(Seen seen, Lesson lesson) {
    String failed = lesson.witness().imageId();
    String running = seen.run().imageId();
    return !failed.isEmpty()
        && !running.isEmpty()
        && !failed.equals(running)
        && seen.run().started().isAfter(lesson.witness().time());
  }

  private boolean isOnKind(Pod pod, Lesson lesson) {
    return fleet
        .node(pod.spec().nodeName())
        .filter(it -> FailureRule.covers(lesson, it.node().facts().heldBy(pod), pod.demand()))
        .isPresent();
  }

  /**
   * Finds the runs that could end one of the lessons, in a single walk over all pods. The result is
   * keyed by container digest, and by {@link #nodeKey} for lessons about one node.
   */
  private Map<String, List<Seen>> runsFor(Stream<Lesson> lessons) {
    Map<String, List<Seen>> runs = new HashMap<>();
    lessons.forEach(
        it ->
            runs.put(
                it.place().isNode() ? nodeKey(it.place().node()) : it.container(),
                new ArrayList<>()));
    for (TrackedPod tracked : fleet.pods()) {
      Pod pod = tracked.pod();
      for (GpuContainers.Run run : pod.status().gpuContainers().runs()) {
        for (Container container : pod.spec().containers()) {
          if (container.name().equals(run.container())) {
            Stream.of(container.digest(), nodeKey(pod.spec().nodeName()))
                .flatMap(key -> Stream.ofNullable(runs.get(key)))
                .forEach(list -> list.add(new Seen(pod, container.digest(), run)));
          }
        }
      }
    }
    return runs;
  }

  private static String nodeKey(String name) {
    return "node/" + name;
  }

  /**
   * Returns whether a node fault appears on so many nodes that the nodes are probably not the
   * cause. Lessons that a tenant can provoke are counted separately for each namespace, so that one
   * tenant cannot suspend the lessons of others.
   */
  private static boolean isWidespread(Lesson lesson, List<Lesson> all, long gpuNodes) {
    if (!lesson.place().isNode() || lesson.cause().blame() != Cause.Blame.NODE) {
      return false;
    }
    boolean cluster = lesson.scope() == Lesson.Scope.CLUSTER;
    long nodes =
        all.stream()
            .filter(it -> it.place().isNode())
            .filter(
                it ->
                    (cluster && it.scope() == Lesson.Scope.CLUSTER)
                        || (it.namespace().equals(lesson.namespace())
                            && it.container().equals(lesson.container())))
            .map(it -> it.place().node())
            .distinct()
            .count();
    return nodes >= MANY_NODES || (nodes > 1 && nodes * 2 > gpuNodes);
  }
}
