package io.gpuusher.e2e.differential;

import io.gpuusher.e2e.differential.History.Version;
import io.gpuusher.e2e.differential.PodPlan.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Judges what has happened to the GPU pods of one twin so far.
 *
 * <p>A scheduler counts pods that it has not bound yet, so the history cannot show which room was
 * free at a given moment. A pod is therefore said to have had room only on a node where it fits
 * beside all the pods that were ever there and could have come first.
 */
final class Rules {
  /**
   * A part of Usher's message for a node that is reserved until another pod has its linked GPUs.
   */
  private static final String RESERVED_FOR_LINKS = "linked GPUs";

  private static final String RESERVED = "NodeReserved";

  private final Twin twin;
  private final Map<PodPlan, List<Version>> versions = new HashMap<>();

  Rules(Twin twin, History history) {
    this.twin = twin;
    twin.pool().pods().forEach(pod -> versions.put(pod, history.of(twin.nameOf(pod))));
  }

  /** The pods that evicted others, or were marked Unschedulable, although they had room. */
  List<String> wronglyRefused() {
    List<String> found = new ArrayList<>();
    for (PodPlan pod : twin.pods(Role.GPU)) {
      for (Version preempting : preemptions(pod)) {
        roomAt(pod, preempting)
            .ifPresent(
                node ->
                    found.add(
                        "%s evicted pods on %s, with room on %s"
                            .formatted(twin.nameOf(pod), preempting.nominated(), node)));
      }
      firstDecision(pod)
          .filter(it -> it.isUnschedulable() && !it.message().contains(RESERVED_FOR_LINKS))
          .ifPresent(
              refusal ->
                  roomAt(pod, refusal)
                      .ifPresent(
                          node ->
                              found.add(
                                  "%s was marked Unschedulable, with room on %s: %s"
                                      .formatted(twin.nameOf(pod), node, refusal.message()))));
    }
    return found;
  }

  /**
   * Describes the pods that are not in a final state: those not yet tried, those pending although
   * they have room, and those with a stale nomination.
   */
  List<String> unsettled() {
    List<String> found = new ArrayList<>();
    for (PodPlan pod : twin.pods(Role.GPU)) {
      List<Version> all = versionsOf(pod);
      Version last = all.isEmpty() ? null : all.get(all.size() - 1);
      // Either scheduler may evict a pod that holds a node while it waits for its volume.
      if (last != null && last.deleted()) {
        continue;
      }
      if (last == null || !last.isDecided()) {
        found.add(twin.nameOf(pod) + " is neither bound nor refused");
      } else if (last.isUnschedulable() && !last.nominated().isEmpty()) {
        if (preemptions(pod).isEmpty() || last.message().contains(RESERVED)) {
          found.add(
              "%s still holds room on %s by its nomination: %s"
                  .formatted(twin.nameOf(pod), last.nominated(), last.message()));
        }
      } else if (last.isUnschedulable()) {
        // A pod that may preempt must also get the room of pods with a lower priority.
        boolean preempts = pod.urgent && pod.mayPreempt && !last.missedPreemptCall();
        room(pod, other -> other.urgent || !preempts)
            .ifPresent(
                node ->
                    found.add(
                        "%s still waits, with room on %s: %s"
                            .formatted(twin.nameOf(pod), node, last.message())));
      }
    }
    return found;
  }

  /**
   * Whether a pod has evicted others and is not bound yet. That is worth waiting for, but breaks no
   * rule: the stock scheduler too can leave such a pod parked after its victims have gone.
   */
  boolean hasPendingPreemptor() {
    return twin.pods(Role.GPU).stream()
        .map(this::versionsOf)
        .flatMap(all -> all.stream().skip(Math.max(0, all.size() - 1)))
        .anyMatch(last -> last.isUnschedulable() && !last.nominated().isEmpty());
  }

  /**
   * Returns the longest time for which a pod was queued before it was bound at its first attempt.
   *
   * @param fromMillis time before this does not count
   */
  long longestDelayMillis(long fromMillis) {
    long longest = 0;
    for (PodPlan pod : twin.pods(Role.GPU)) {
      Optional<Version> binding = firstDecision(pod).filter(it -> !it.node().isEmpty());
      if (binding.isPresent()) {
        longest =
            Math.max(longest, binding.get().millis() - Math.max(fromMillis, queued(pod).millis()));
      }
    }
    return longest;
  }

  /** GPU pods bound a second, from the creation of the first to the binding of the last. */
  double podsPerSecond() {
    List<PodPlan> pods = twin.pods(Role.GPU);
    long[] bindings =
        pods.stream()
            .flatMap(pod -> first(pod, it -> !it.node().isEmpty()).stream())
            .mapToLong(Version::millis)
            .sorted()
            .toArray();
    return bindings.length == 0
        ? 0
        : 1000.0 * bindings.length / (bindings[bindings.length - 1] - queued(pods.get(0)).millis());
  }

  /** How many pods of this role have ever been in such a state. */
  long count(Role role, Predicate<Version> state) {
    return twin.pods(role).stream().filter(pod -> first(pod, state).isPresent()).count();
  }

  /** The node on which the pod had room when the scheduler wrote this version. */
  private Optional<String> roomAt(PodPlan pod, Version decision) {
    // At a pod's first attempt, the younger pods of the same queue are still behind it. An error
    // or a gate sends a pod to the back.
    boolean inOrder =
        pod.gatedMillis == 0
            && first(pod, it -> !it.reason().isEmpty()).equals(Optional.of(decision));
    return room(
        pod,
        other -> {
          long created = versionsOf(other).get(0).order();
          boolean behind =
              inOrder
                  && other.role == Role.GPU
                  && (pod.urgent || !other.urgent)
                  && created > versionsOf(pod).get(0).order();
          return created < decision.order() && !behind;
        });
  }

  /**
   * Returns a node with room for the pod. Which GPUs are free is not modelled, so a pod that needs
   * NVLink is never said to have room.
   */
  private Optional<String> room(PodPlan pod, Predicate<PodPlan> mayHaveComeFirst) {
    if (pod.linked || pod.volume == PodPlan.Volume.MISSING) {
      return Optional.empty();
    }
    return twin.pool().nodes().stream()
        .filter(node -> !pod.isTiedToNode() || node.name().equals(pod.node))
        .filter(node -> fits(pod, node, mayHaveComeFirst))
        .map(node -> twin.nodeName(node.name()))
        .findFirst();
  }

  private boolean fits(PodPlan pod, Pool.Node node, Predicate<PodPlan> mayHaveComeFirst) {
    List<PodPlan> others =
        twin.pool().pods().stream()
            .filter(
                other ->
                    !other.equals(pod) && wasEverOn(other, node) && mayHaveComeFirst.test(other))
            .toList();
    return pod.gpus + others.stream().mapToInt(it -> it.gpus).sum() <= node.gpus()
        && pod.cpuMilli + others.stream().mapToInt(it -> it.cpuMilli).sum() <= 1000 * node.cores()
        && others.stream().noneMatch(it -> it.constraint.excludes(pod.constraint));
  }

  /**
   * Returns whether the pod ever took room on the node: by a binding, by preempting there, or by
   * waiting for its volume.
   */
  private boolean wasEverOn(PodPlan pod, Pool.Node node) {
    String name = twin.nodeName(node.name());
    return first(pod, it -> it.node().equals(name)).isPresent()
        || preemptions(pod).stream().anyMatch(it -> it.nominated().equals(name))
        || (pod.volume == PodPlan.Volume.FAILING
            && pod.node.equals(node.name())
            && !versionsOf(pod).isEmpty());
  }

  /**
   * Returns the versions at which the pod preempted others. Only preemption nominates a node for a
   * pod that is Unschedulable.
   */
  private List<Version> preemptions(PodPlan pod) {
    List<Version> found = new ArrayList<>();
    String before = "";
    for (Version version : versionsOf(pod)) {
      if (version.isUnschedulable()
          && !version.nominated().isEmpty()
          && !version.nominated().equals(before)) {
        found.add(version);
      }
      before = version.nominated();
    }
    return found;
  }

  private Version queued(PodPlan pod) {
    return first(pod, it -> !it.gated()).orElseThrow();
  }

  private Optional<Version> firstDecision(PodPlan pod) {
    return first(pod, Version::isDecided);
  }

  private Optional<Version> first(PodPlan pod, Predicate<Version> state) {
    return versionsOf(pod).stream().filter(state).findFirst();
  }

  private List<Version> versionsOf(PodPlan pod) {
    return versions.getOrDefault(pod, List.of());
  }
}
