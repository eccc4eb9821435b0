package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeKinds;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a pod fits a node, as kube-scheduler and the extender do together. The webhook,
 * the extender, the events, the commands and the console all ask this class, so they agree. It
 * caches verdicts and is not thread-safe.
 */
public final class NodeFilter {
  /** Nodes that give a pod the same verdict, in order of name. */
  public record Judged(Verdict verdict, List<NodeState> nodes) {
    public NodeState first() {
      return nodes.get(0);
    }
  }

  private static final int MAX_ASKS = 128;
  private static final int MAX_KINDS = 256;

  /**
   * The cached verdicts. Nodes of one kind share one {@link GpuFacts} instance, so the inner map
   * can compare by identity.
   */
  private final Map<PodRequirements, IdentityHashMap<GpuFacts, Verdict>> verdicts = new HashMap<>();

  private final IdentityHashMap<PodRequirements, IdentityHashMap<GpuFacts, Verdict>> recent =
      new IdentityHashMap<>();
  private final LinkForecasts links = new LinkForecasts();
  private @Nullable NodeSelection selection;

  /**
   * Runs every check, including those that kube-scheduler makes itself. A pod that is already on
   * the node is checked only against the node's GPU facts.
   */
  public Verdict check(PodInfo pod, NodeState state, Fleet fleet) {
    Node node = state.node();
    if (pod.pod().holdsResources() && state.holds(pod.uid())) {
      return checkFacts(pod.requirements(), node.facts());
    }
    Optional<Reason> unrelated =
        NodeSelection.elsewhere(pod.pod(), node).or(() -> NodeResources.notOffered(pod, node));
    if (unrelated.isPresent()) {
      return Verdict.of(unrelated.get());
    }
    Verdict gpus =
        checkGpus(pod, node.facts(), pod.promise() == null ? null : links.occupancy(state));
    Verdict verdict =
        gpus.and(checkSharedMemory(pod, state, 0).reasons())
            .and(selectionIn(fleet).against(pod.pod(), node, !gpus.fitsWhenEmpty()))
            .and(NodeResources.shortages(pod, state));
    // A pod that lacks its volume would not get even an empty node, so a full node says that too.
    return verdict.fitsNow() || (pod.pod().status().lacksVolume() && verdict.fitsWhenEmpty())
        ? verdict.and(NodeResources.schedulersReason(pod.pod()))
        : verdict;
  }

  /**
   * Runs the checks of GPU facts and links, which kube-scheduler lacks. {@code occupancy} is null
   * if the node's topology is unknown.
   */
  public Verdict checkGpus(PodInfo pod, GpuFacts facts, @Nullable Occupancy occupancy) {
    return checkFacts(pod.requirements(), facts)
        .and(inMode(pod.requirements(), LinkRule.check(pod, facts, occupancy)));
  }

  /**
   * Checks the memory left on time-sliced or MPS cards. The answer depends on the node's pods, so
   * the extender cannot reuse it for other nodes of the same kind.
   */
  public Verdict checkSharedMemory(PodInfo pod, NodeState state, long assumedMiB) {
    return Verdict.FITS.and(inMode(pod.requirements(), SharedMemory.check(pod, state, assumedMiB)));
  }

  /**
   * Checks the pod against the node's GPU facts alone. No eviction can change this verdict, which
   * is cached.
   */
  public Verdict checkFacts(PodRequirements requirements, GpuFacts facts) {
    if (recent.size() > MAX_ASKS) {
      recent.clear();
      verdicts.values().removeIf(kinds -> verdicts.size() > MAX_ASKS || kinds.size() > MAX_KINDS);
    }
    return recent
        .computeIfAbsent(
            requirements,
            same -> verdicts.computeIfAbsent(requirements, it -> new IdentityHashMap<>()))
        .computeIfAbsent(
            facts,
            it -> Verdict.FITS.and(inMode(requirements, Rules.judge(requirements, it).reasons())));
  }

  /**
   * Returns whether pods with these requirements and constraints may use the node at all, whatever
   * its size, its links and its other pods.
   */
  public boolean allows(PodRequirements requirements, NodeConstraints constraints, Node node) {
    return node.facts().slices().canServe(requirements.demand())
        && checkFacts(requirements, node.facts()).fitsNow()
        && node.admits(constraints);
  }

  /**
   * Returns {@code check(...).fitsWhenEmpty()}, but rejects most unfit nodes without building their
   * messages.
   */
  public boolean fitsWhenEmpty(PodInfo pod, NodeState state, Fleet fleet) {
    return (state.node().allocatable().holds(pod.amounts()) || !pod.pod().spec().claims().isEmpty())
        && checkFacts(pod.requirements(), state.node().facts()).fitsNow()
        && check(pod, state, fleet).fitsWhenEmpty();
  }

  /**
   * Returns the result of {@link #check} for every node of the fleet, in the order of each group's
   * first node. The nodes of one kind differ only in which requests they have room for, so one
   * check serves all that have room for the same.
   */
  public List<Judged> checkAll(PodInfo pod, Fleet fleet) {
    return checkAll(pod, fleet, kind -> false);
  }

  /**
   * Like {@link #checkAll}, but exact only in the {@link Verdict#decisive} reasons. It does not
   * matter which of the nodes that refuse the pod are also busy, so their room is not looked at.
   */
  List<Judged> checkAllDecisively(PodInfo pod, Fleet fleet) {
    return checkAll(
        pod,
        fleet,
        kind -> {
          long asked = pod.amounts().memoryBytes();
          boolean alikeInMemory =
              asked <= kind.leastMemoryBytes()
                  || asked > kind.roomiest().node().allocatable().memoryBytes();
          Verdict verdict = check(pod, kind.roomiest(), fleet);
          return alikeInMemory && !verdict.fitsWhenEmpty() && verdict.distance() != Distance.BUSY;
        });
  }

  private List<Judged> checkAll(PodInfo pod, Fleet fleet, Predicate<NodeKinds.Kind> ignoresRoom) {
    List<Judged> judged = new ArrayList<>();
    for (NodeKinds.Kind kind : fleet.kindsFor(pod.pod().spec().constraints()).toList()) {
      Collection<List<NodeState>> groups =
          dependsOnTheVeryNode(pod, kind)
              ? kind.nodes().stream().map(List::of).toList()
              : ignoresRoom.test(kind) ? List.of(kind.nodes()) : byRoom(pod, kind.nodes());
      groups.forEach(nodes -> judged.add(new Judged(check(pod, nodes.get(0), fleet), nodes)));
    }
    judged.sort(Comparator.comparingInt(it -> fleet.indexOf(it.first().name())));
    return judged;
  }

  /**
   * Returns GPU nodes that stand for all others in {@link #fitsWhenEmpty}: if the pod fits any node
   * of the fleet when that is empty, it fits one of these.
   */
  public static Stream<NodeState> representatives(PodInfo pod, Fleet fleet) {
    return fleet
        .kindsFor(pod.pod().spec().constraints())
        .filter(kind -> kind.roomiest().node().isGpuNode())
        .flatMap(
            kind ->
                dependsOnTheVeryNode(pod, kind)
                    ? kind.nodes().stream()
                    : Stream.of(kind.roomiest()));
  }

  /**
   * Returns the GPU nodes without the kinds that would refuse the pod even if they were empty. A
   * search for a node with room need look at no others.
   */
  public Stream<NodeState> candidates(PodInfo pod, Fleet fleet) {
    return fleet
        .kindsFor(pod.pod().spec().constraints())
        .filter(kind -> kind.roomiest().node().isGpuNode())
        .filter(
            kind -> dependsOnTheVeryNode(pod, kind) || fitsWhenEmpty(pod, kind.roomiest(), fleet))
        .flatMap(kind -> kind.nodes().stream());
  }

  /** Returns whether the verdict also depends on a node's name, links, devices or other pods. */
  private static boolean dependsOnTheVeryNode(PodInfo pod, NodeKinds.Kind kind) {
    GpuFacts facts = kind.roomiest().node().facts();
    return pod.pod().isBound()
        || !pod.pod().spec().claims().isEmpty()
        || pod.promise() != null
        || pod.amounts().gpus().size() > 1
        || !facts.slices().isEmpty()
        || facts.sharedCards().count() > 0;
  }

  /** Groups nodes of one kind by the comparisons that {@link NodeResources#shortages} makes. */
  private static Collection<List<NodeState>> byRoom(PodInfo pod, List<NodeState> nodes) {
    Resources asked = pod.amounts();
    long gpus = asked.gpus(pod.resource());
    Map<Integer, List<NodeState>> groups = new HashMap<>();
    for (NodeState state : nodes) {
      Resources free = state.free();
      int shortages =
          (gpus > free.gpus(pod.resource()) ? 1 : 0)
              | (asked.cpuMilli() > free.cpuMilli() ? 2 : 0)
              | (asked.memoryBytes() > free.memoryBytes() ? 4 : 0)
              | (asked.memoryBytes() > state.node().allocatable().memoryBytes() ? 8 : 0);
      groups.computeIfAbsent(shortages, key -> new ArrayList<>()).add(state);
    }
    return groups.values();
  }

  /** Returns the names of the pools from which Karpenter could add a node that fits the pod. */
  public List<String> poolsFor(PodInfo pod, Fleet fleet) {
    // Karpenter chooses some labels of a new node to suit the pod. So the pool checks the pod's
    // selector and affinity, and the filter checks the rest.
    NodeConstraints own = pod.pod().spec().constraints();
    PodInfo anywhere = pod.unconstrained();
    return fleet.cluster().pools().values().stream()
        .filter(
            pool ->
                pool.nodes().stream()
                    .anyMatch(
                        node ->
                            pool.canLabel(node, own)
                                && mayFit(check(anywhere, NodeState.empty(node), fleet))))
        .map(NodePool::name)
        .sorted()
        .toList();
  }

  /**
   * Ignores unknown facts, because some, such as the driver, are known only once the node has
   * started.
   */
  private static boolean mayFit(Verdict verdict) {
    return verdict.reasons().stream()
        .noneMatch(
            it -> it.effect() == Effect.REFUSES && !it.code().equals(ReasonCode.FACT_UNKNOWN));
  }

  /**
   * Returns the node's free resources, less the DRA devices that the pod would not be allocated.
   */
  public Resources freeFor(PodInfo pod, NodeState state) {
    return DeviceChoice.freeFor(pod.requirements(), state);
  }

  private NodeSelection selectionIn(Fleet fleet) {
    if (selection == null || !selection.isOf(fleet)) {
      selection = new NodeSelection(fleet);
    }
    return selection;
  }

  private static List<Reason> inMode(PodRequirements requirements, List<Reason> reasons) {
    return requirements.needs().enforced()
        ? reasons
        : reasons.stream()
            .map(it -> it.effect().isDoubt() ? it : it.with(Effect.UNENFORCED))
            .toList();
  }
}
