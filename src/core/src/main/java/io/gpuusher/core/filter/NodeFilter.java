package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The only judge of whether a pod fits a node: as kube-scheduler and the extender do together. It
 * remembers what the rules said, and belongs to one thread.
 */
public final class NodeFilter {
  private static final int MAX_ASKS = 128;
  private static final int MAX_KINDS = 256;

  /** Alike nodes share one instance of their facts, which is quicker to compare. */
  private final Map<PodRequirements, IdentityHashMap<GpuFacts, Verdict>> verdicts = new HashMap<>();

  private final IdentityHashMap<PodRequirements, IdentityHashMap<GpuFacts, Verdict>> recent =
      new IdentityHashMap<>();
  private final LinkForecasts links = new LinkForecasts();
  private @Nullable NodeSelection selection;

  /** Every stage. A pod that is on the node already is held against the rules alone. */
  public Verdict check(PodInfo pod, NodeState state, Fleet fleet) {
    Node node = state.node();
    if (pod.pod().holdsResources() && state.holds(pod.uid())) {
      return checkFacts(pod.ask(), node.facts());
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
    return verdict.fitsNow() ? verdict.and(NodeResources.schedulersReason(pod.pod())) : verdict;
  }

  /**
   * The extender's stages, which kube-scheduler lacks. {@code occupancy} is null without a
   * topology.
   */
  public Verdict checkGpus(PodInfo pod, GpuFacts facts, @Nullable Occupancy occupancy) {
    return checkFacts(pod.ask(), facts)
        .and(inMode(pod.ask(), LinkRule.check(pod, facts, occupancy)));
  }

  /** The extender's one stage that alike nodes do not share. */
  public Verdict checkSharedMemory(PodInfo pod, NodeState state, long assumedMiB) {
    return Verdict.FITS.and(inMode(pod.ask(), SharedMemory.check(pod, state, assumedMiB)));
  }

  /** The stages that no eviction changes, but for the links. */
  public Verdict checkFacts(PodRequirements ask, GpuFacts facts) {
    if (recent.size() > MAX_ASKS) {
      recent.clear();
      verdicts.values().removeIf(kinds -> verdicts.size() > MAX_ASKS || kinds.size() > MAX_KINDS);
    }
    return recent
        .computeIfAbsent(ask, same -> verdicts.computeIfAbsent(ask, it -> new IdentityHashMap<>()))
        .computeIfAbsent(
            facts, it -> Verdict.FITS.and(inMode(ask, Rules.judge(ask, it).reasons())));
  }

  /**
   * Whether pods like this may use the node at all, whatever its size, its links and its other
   * pods.
   */
  public boolean allows(PodRequirements ask, NodeConstraints constraints, Node node) {
    return node.facts().slices().canServe(ask.demand())
        && checkFacts(ask, node.facts()).fitsNow()
        && node.admits(constraints);
  }

  /** The same answer as {@link #check}, without the words for most nodes that do not fit. */
  public boolean fitsWhenEmpty(PodInfo pod, NodeState state, Fleet fleet) {
    return (state.node().allocatable().holds(pod.amounts()) || !pod.pod().spec().claims().isEmpty())
        && checkFacts(pod.ask(), state.node().facts()).fitsNow()
        && check(pod, state, fleet).fitsWhenEmpty();
  }

  /** The names of the pools from which Karpenter could add a node that fits the pod. */
  public List<String> poolsFor(PodInfo pod, Fleet fleet) {
    // A new node's labels are partly the pod's to choose, so its pool judges the selection.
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

  /** Some facts of a node, such as its driver, are known only once it has started. */
  private static boolean mayFit(Verdict verdict) {
    return verdict.reasons().stream()
        .noneMatch(
            it -> it.effect() == Effect.REFUSES && !it.code().equals(ReasonCode.FACT_UNKNOWN));
  }

  /** What is free on the node, less the DRA devices that the pod would not be given. */
  public Resources freeFor(PodInfo pod, NodeState state) {
    return DeviceChoice.freeFor(pod.ask(), state);
  }

  private NodeSelection selectionIn(Fleet fleet) {
    if (selection == null || !selection.isOf(fleet)) {
      selection = new NodeSelection(fleet);
    }
    return selection;
  }

  private static List<Reason> inMode(PodRequirements ask, List<Reason> reasons) {
    return ask.needs().enforced()
        ? reasons
        : reasons.stream()
            .map(it -> it.effect().isDoubt() ? it : it.with(Effect.UNENFORCED))
            .toList();
  }
}
