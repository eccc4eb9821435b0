package io.gpuusher.core.defrag;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The fleet as it would be after some moves, which can be taken back. The search tries its moves
 * here. Nodes are given by their index in {@link Fleet#nodes}. This class is not thread-safe.
 */
final class WorkingFleet {
  static final int NOWHERE = -1;

  /** One move, with the states that its nodes had before. A waiting pod comes from NOWHERE. */
  private record Change(
      Candidate pod, int from, int to, @Nullable NodeState source, NodeState destination) {}

  private final Fleet fleet;
  private final NeedsResolver resolver;
  private final NodeFilter filter = new NodeFilter();
  private final SchedulerFilters filters;
  private final MoveRules rules;
  private final NodeState[] states;
  private final long[] freeGpus;

  /** The UIDs of the terminating pods of each node that has any. */
  private final Map<Integer, List<String>> terminating = new HashMap<>();

  private final List<Change> changes = new ArrayList<>();
  private final List<@Nullable List<Candidate>> movable;
  private final Map<List<Object>, Integer> kindNumbers = new HashMap<>();
  private final Map<Candidate, Integer> kinds = new HashMap<>();

  WorkingFleet(Fleet fleet, NeedsResolver resolver, ClusterDetails details) {
    this.fleet = fleet;
    this.resolver = resolver;
    this.filters = new SchedulerFilters(fleet, details);
    this.rules = new MoveRules(filters, details.pinned());
    this.states = fleet.nodes().toArray(NodeState[]::new);
    this.freeGpus = Arrays.stream(states).mapToLong(it -> it.free().totalGpus()).toArray();
    this.movable = new ArrayList<>(Collections.nCopies(states.length, null));
    for (TrackedPod pod : fleet.pods()) {
      if (pod.pod().status().deletion() != null) {
        terminating
            .computeIfAbsent(fleet.indexOf(pod.pod().spec().nodeName()), node -> new ArrayList<>())
            .add(pod.uid());
      }
    }
  }

  int size() {
    return states.length;
  }

  NodeState state(int node) {
    return states[node];
  }

  /** Returns the node's free units of all GPU resources together. */
  long freeGpus(int node) {
    return freeGpus[node];
  }

  MoveRules rules() {
    return rules;
  }

  Candidate candidate(TrackedPod pod) {
    return new Candidate(pod, fleet, resolver);
  }

  /** Returns the pods that may still leave the node, largest first. No pod moves twice. */
  List<Candidate> movable(int node) {
    List<Candidate> pods = movable.get(node);
    if (pods == null) {
      pods =
          fleet.nodes().get(node).pods().stream()
              .filter(pod -> rules.whyItStays(pod).isEmpty())
              .map(this::candidate)
              .sorted(
                  Comparator.<Candidate>comparingLong(it -> -it.gpus())
                      .thenComparing(it -> it.pod().key()))
              .toList();
      movable.set(node, pods);
    }
    NodeState now = states[node];
    return now.pods() == fleet.nodes().get(node).pods()
        ? pods
        : pods.stream().filter(it -> now.holds(it.pod().uid())).toList();
  }

  /** Returns a number that is the same for pods that fit the same nodes and take the same room. */
  int kindOf(Candidate pod) {
    return kinds.computeIfAbsent(
        pod,
        it ->
            kindNumbers.computeIfAbsent(
                List.of(
                    it.info().tracked().equivalenceKey(fleet.cluster()),
                    it.info().requirements(),
                    it.pod().isBound(),
                    filters.kindOf(it.pod())),
                kind -> kindNumbers.size()));
  }

  /** Returns whether the pod may be planned onto the node as it is now. */
  boolean fits(Candidate pod, int node) {
    return isOpenTo(pod, node) && pod.accepts(verdict(pod, states[node]));
  }

  /** Returns whether a stock scheduler, which knows nothing of GPU needs, could choose the node. */
  boolean isOpenTo(Candidate pod, int node) {
    NodeState state = states[node];
    return state.free().holds(pod.amounts())
        && state.node().admits(pod.info().pod().spec().constraints())
        && filters.allow(pod.pod(), state.node());
  }

  /** Returns whether the node's GPUs, labels and taints suit the pod, whatever runs there. */
  boolean suits(Candidate pod, int node) {
    return pod.accepts(verdict(pod, NodeState.empty(states[node].node())));
  }

  private Verdict verdict(Candidate pod, NodeState state) {
    return filter.check(pod.info(), state, fleet);
  }

  /**
   * Places a waiting pod on the fullest node that has room for it, or that will once its
   * terminating pods have gone. Returns that node, or nothing if the pod needs moves.
   */
  OptionalInt takeRoom(Candidate pod) {
    int fullest = NOWHERE;
    for (int node = 0; node < states.length; node++) {
      if ((fullest == NOWHERE || freeGpus[node] < freeGpus[fullest]) && willHaveRoom(pod, node)) {
        fullest = node;
      }
    }
    if (fullest == NOWHERE) {
      return OptionalInt.empty();
    }
    move(pod, NOWHERE, fullest);
    return OptionalInt.of(fullest);
  }

  private boolean willHaveRoom(Candidate pod, int node) {
    List<String> leaving = terminating.get(node);
    if (leaving == null && freeGpus[node] < pod.gpus()) {
      return false;
    }
    NodeState soon = leaving == null ? states[node] : Occupancy.without(states[node], leaving);
    return soon.free().holds(pod.amounts())
        && filters.allow(pod.pod(), soon.node())
        && verdict(pod, soon).fitsNow();
  }

  /** Moves a pod, or places a waiting one if {@code from} is {@link #NOWHERE}. */
  void move(Candidate pod, int from, int to) {
    NodeState destination = states[to];
    changes.add(new Change(pod, from, to, from == NOWHERE ? null : states[from], destination));
    if (from != NOWHERE) {
      set(from, Occupancy.without(states[from], List.of(pod.pod().uid())));
    }
    List<TrackedPod> pods = new ArrayList<>(destination.pods());
    pods.add(pod.info().tracked());
    set(to, destination.with(pods, destination.free().minus(pod.amounts())));
    filters.move(pod.pod(), nameOf(from), nameOf(to));
  }

  /** Returns a mark for {@link #undoTo} . */
  int mark() {
    return changes.size();
  }

  void undoTo(int mark) {
    while (changes.size() > mark) {
      Change last = changes.remove(changes.size() - 1);
      set(last.to(), last.destination());
      if (last.source() != null) {
        set(last.from(), last.source());
      }
      filters.move(last.pod().pod(), nameOf(last.to()), nameOf(last.from()));
    }
  }

  private void set(int node, NodeState state) {
    states[node] = state;
    freeGpus[node] = state.free().totalGpus();
  }

  private String nameOf(int node) {
    return node == NOWHERE ? "" : states[node].name();
  }
}
