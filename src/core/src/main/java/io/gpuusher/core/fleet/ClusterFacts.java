package io.gpuusher.core.fleet;

import io.gpuusher.core.history.History;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.ModeLabel;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * The part of a {@link Fleet} snapshot that is neither nodes nor pods.
 *
 * @param schedulerAlive false while the Lease of the scheduler that Usher routes pods to is not
 *     fresh
 * @param deadAgents the names of the nodes whose agent's Lease has expired
 * @param pools Karpenter's NodePools, by name
 * @param queues Kueue's flavors and queues
 */
public record ClusterFacts(
    PMap<String, RuntimeClass> runtimeClasses,
    PMap<String, Map<String, String>> namespaceLabels,
    boolean schedulerAlive,
    Set<String> deadAgents,
    Lessons lessons,
    Claims claims,
    PMap<String, NodePool> pools,
    History history,
    Queues queues) {
  public static final ClusterFacts NONE =
      new ClusterFacts(
          HashTreePMap.empty(),
          HashTreePMap.empty(),
          true,
          Set.of(),
          Lessons.NONE,
          Claims.NONE,
          HashTreePMap.empty(),
          History.NONE,
          Queues.NONE);

  /** Returns a copy with the entry of this name replaced, or removed if the new value is null. */
  public ClusterFacts withRuntimeClass(String name, @Nullable RuntimeClass value) {
    return new ClusterFacts(
        value == null ? runtimeClasses.minus(name) : runtimeClasses.plus(name, value),
        namespaceLabels,
        schedulerAlive,
        deadAgents,
        lessons,
        claims,
        pools,
        history,
        queues);
  }

  /** Returns a copy with the entry of this name replaced, or removed if the new value is null. */
  public ClusterFacts withNamespace(String name, @Nullable Map<String, String> labels) {
    return new ClusterFacts(
        runtimeClasses,
        labels == null ? namespaceLabels.minus(name) : namespaceLabels.plus(name, labels),
        schedulerAlive,
        deadAgents,
        lessons,
        claims,
        pools,
        history,
        queues);
  }

  public ClusterFacts withLeases(boolean schedulerIsAlive, Set<String> dead) {
    return new ClusterFacts(
        runtimeClasses,
        namespaceLabels,
        schedulerIsAlive,
        dead,
        lessons,
        claims,
        pools,
        history,
        queues);
  }

  public ClusterFacts withLessons(Lessons changed) {
    return new ClusterFacts(
        runtimeClasses,
        namespaceLabels,
        schedulerAlive,
        deadAgents,
        changed,
        claims,
        pools,
        history,
        queues);
  }

  public ClusterFacts withClaims(Claims changed) {
    return new ClusterFacts(
        runtimeClasses,
        namespaceLabels,
        schedulerAlive,
        deadAgents,
        lessons,
        changed,
        pools,
        history,
        queues);
  }

  /** Returns a copy with the entry of this name replaced, or removed if the new value is null. */
  public ClusterFacts withPool(String name, @Nullable NodePool pool) {
    return new ClusterFacts(
        runtimeClasses,
        namespaceLabels,
        schedulerAlive,
        deadAgents,
        lessons,
        claims,
        pool == null ? pools.minus(name) : pools.plus(name, pool),
        history,
        queues);
  }

  public ClusterFacts withHistory(History changed) {
    return changed.isSameAs(history)
        ? this
        : new ClusterFacts(
            runtimeClasses,
            namespaceLabels,
            schedulerAlive,
            deadAgents,
            lessons,
            claims,
            pools,
            changed,
            queues);
  }

  public ClusterFacts withQueues(Queues changed) {
    return new ClusterFacts(
        runtimeClasses,
        namespaceLabels,
        schedulerAlive,
        deadAgents,
        lessons,
        claims,
        pools,
        history,
        changed);
  }

  /** Returns the GPUs on which the pod's workload and containers have run well before. */
  public PodHistory historyOf(Pod pod) {
    return history.of(pod);
  }

  public Map<String, String> labelsOf(String namespace) {
    return namespaceLabels.getOrDefault(namespace, Map.of());
  }

  public ModeLabel modeLabelOf(String namespace) {
    return new ModeLabel(labelsOf(namespace).get(Mode.KEY));
  }

  /** Returns the handler of a RuntimeClass, or an empty string if the class does not exist. */
  public String handlerOf(String runtimeClass) {
    RuntimeClass known = runtimeClasses.get(runtimeClass);
    return known == null ? "" : known.handler();
  }

  /**
   * Returns the pod as the API server would store it, with the node selector and tolerations of its
   * RuntimeClass merged in.
   */
  public Pod applyRuntimeClass(Pod pod) {
    PodSpec spec = pod.spec();
    RuntimeClass known = runtimeClasses.get(spec.runtimeClassName());
    return known == null
        ? pod
        : pod.withSpec(
            spec.withScheduling(spec.runtimeClassName(), known.mergedInto(spec.constraints())));
  }
}
