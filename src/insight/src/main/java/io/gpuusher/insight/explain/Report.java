package io.gpuusher.insight.explain;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.text.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ArrayNode;

/**
 * The answer for one pod template, or one pod.
 *
 * @param place where in its workload the template is; empty for a Pod
 * @param pod as it was given, under its workload's name
 * @param patch the JSON Patch that the webhook gives the pod
 * @param changes the patch in words
 * @param unknown what could not be known of it, and why
 * @param nodes every node, in order of rank
 * @param obstacle what keeps its pods, or some of them, from being created; else empty
 * @param pools those from which Karpenter can add a node for it
 * @param deviceSelector the CEL for its claims; empty without any, or where any GPU will do
 */
public record Report(
    String kind,
    String place,
    Pod pod,
    Needs needs,
    ArrayNode patch,
    List<String> changes,
    List<String> warnings,
    List<String> unknown,
    List<Scored> nodes,
    Replicas replicas,
    String obstacle,
    List<String> pools,
    String deviceSelector) {
  public boolean fits() {
    return obstacle.isEmpty() && (fitsToday() || !pools.isEmpty());
  }

  /** Whether it fits some node, but is likely to fail on each one that it fits. */
  boolean isDoubtedEverywhere() {
    List<Scored> fitting = nodes.stream().filter(Scored::fits).toList();
    return !fitting.isEmpty() && fitting.stream().allMatch(node -> node.verdict().hasHighDoubt());
  }

  boolean fitsToday() {
    return replicas.allFit() && nodes.stream().anyMatch(Scored::fits);
  }

  /** Nodes that answer alike, in order of rank, and larger groups first within one. */
  List<List<Scored>> groups() {
    Map<Object, List<Scored>> groups = new LinkedHashMap<>();
    nodes.forEach(
        node -> groups.computeIfAbsent(likeness(node), key -> new ArrayList<>()).add(node));
    return groups.values().stream()
        .sorted(
            Comparator.<List<Scored>, Scored>comparing(it -> it.get(0), Scored.RANK)
                .thenComparingInt(group -> -group.size()))
        .toList();
  }

  private Object likeness(Scored verdict) {
    if (!verdict.fits()) {
      return verdict.verdict().decisive();
    }
    GpuFacts facts = verdict.node().node().facts();
    return List.of(
        verdict.score(),
        verdict.verdict(),
        verdict.link(),
        free(verdict.node()),
        Phrases.orUnknown(facts.model()),
        Phrases.orUnknown(facts.driver()));
  }

  /** Such as {@code 3/8}, of the resources that the pod asks for. */
  String free(NodeState state) {
    return pod.demand().byResource().keySet().stream()
        .map(it -> state.free().gpus(it) + "/" + state.node().allocatable().gpus(it))
        .collect(joining(" "));
  }
}
