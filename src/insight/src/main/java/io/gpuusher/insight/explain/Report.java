package io.gpuusher.insight.explain;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Remedies;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;

/**
 * The result of {@code usher explain} for one pod template or one existing pod.
 *
 * @param place the template's line and path in its workload; empty for a Pod
 * @param pod the pod before admission, named after its workload
 * @param patch the JSON Patch that the webhook applies to the pod
 * @param changes the patch in words
 * @param unknown what could not be found out about the pod, and why
 * @param nodes every node, best first
 * @param obstacle why the API server would reject some or all of the pods; empty if it would accept
 *     all
 * @param pools the NodePools from which Karpenter can add a node for the pod
 * @param deviceSelector the CEL selector for the pod's DRA claims; empty if the pod has no claims
 *     or any GPU will do
 * @param crashing why the pod does not run on its node; null if it runs or has no node
 * @param blockers who is in the way, if the pod waits for room
 */
public record Report(
    String kind,
    String place,
    Pod pod,
    Needs needs,
    ArrayNode patch,
    List<String> changes,
    List<Warning> warnings,
    List<String> unknown,
    List<Scored> nodes,
    Replicas replicas,
    String obstacle,
    List<String> pools,
    String deviceSelector,
    @Nullable CrashingPod crashing,
    Blockers blockers) {
  /** Returns the report without the names of other namespaces' pods. */
  Report forTenant() {
    return new Report(
        kind,
        place,
        pod,
        needs,
        patch,
        changes,
        warnings,
        unknown,
        nodes,
        replicas,
        obstacle,
        pools,
        deviceSelector,
        crashing,
        blockers.visibleTo(pod.namespace()));
  }

  /**
   * Returns the advice for a pod that waits for room, which begins with moving pods if that may
   * help.
   */
  String fixForRoom(String otherwise) {
    return blockers.areScatteredFor(pod) ? Blockers.FIX + "; or " + otherwise : otherwise;
  }

  public boolean fits() {
    return obstacle.isEmpty() && (fitsToday() || !pools.isEmpty());
  }

  /**
   * Returns whether the pod fits at least one node, but is likely to fail on every node that it
   * fits.
   */
  boolean isDoubtedEverywhere() {
    List<Scored> fitting = nodes.stream().filter(Scored::fits).toList();
    return !fitting.isEmpty() && fitting.stream().allMatch(node -> node.verdict().hasHighDoubt());
  }

  boolean fitsToday() {
    return replicas.allFit() && nodes.stream().anyMatch(Scored::fits);
  }

  /**
   * Groups the nodes that would print the same row. The best group comes first, and among groups of
   * equal rank the largest.
   */
  List<List<Scored>> groups() {
    Map<Object, List<Scored>> groups = new LinkedHashMap<>();
    nodes.forEach(
        node -> groups.computeIfAbsent(equivalenceKey(node), key -> new ArrayList<>()).add(node));
    return groups.values().stream()
        .sorted(
            Comparator.<List<Scored>, Scored>comparing(it -> it.get(0), Scored.RANK)
                .thenComparingInt(group -> -group.size()))
        .toList();
  }

  /** Returns the fix for a reason that all these nodes gave, as it applies to the roomiest. */
  String fix(Reason reason, List<Scored> group) {
    var remedies = new Remedies(pod, needs);
    return remedies.describe(
        reason, group.stream().map(it -> it.node().node()).reduce(remedies::roomier).orElseThrow());
  }

  /** Returns the facts of the node or, if the pod holds DRA devices there, of those devices. */
  GpuFacts factsOf(Scored scored) {
    GpuFacts facts = scored.node().node().facts();
    return scored.node().holds(pod.uid()) ? facts.heldBy(pod) : facts;
  }

  /** Returns the GPU models of a group of nodes, in order of name. */
  List<String> models(List<Scored> group) {
    return group.stream()
        .flatMap(it -> Stream.ofNullable(factsOf(it).model()))
        .distinct()
        .sorted()
        .toList();
  }

  private Object equivalenceKey(Scored verdict) {
    if (!verdict.fits()) {
      return verdict.verdict().decisive();
    }
    GpuFacts facts = factsOf(verdict);
    return List.of(
        verdict.score(),
        verdict.verdict(),
        verdict.link(),
        free(verdict.node()),
        Phrases.orUnknown(facts.model()),
        Phrases.orUnknown(facts.driver()));
  }

  /**
   * Returns the node's free and allocatable units of each GPU resource that the pod requests, such
   * as {@code 3/8}.
   */
  String free(NodeState state) {
    return pod.demand().byResource().keySet().stream()
        .map(it -> state.free().gpus(it) + "/" + state.node().allocatable().gpus(it))
        .collect(joining(" "));
  }
}
