package io.gpuusher.core.admission;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.Taint;
import java.util.List;
import java.util.stream.Stream;

/**
 * The changes that the webhook makes to one pod.
 *
 * @param needs the pod's needs, which are recorded on it in every mode
 */
public record Mutation(Needs needs, RuntimeChanges runtime, SchedulingChanges scheduling) {
  /** A term of preferred node affinity. */
  public record Preference(int weight, List<Requirement> expressions) {}

  /**
   * Marks a pod whose runtime class Usher added. The API server may call the webhook again for the
   * same pod, and the label tells that class from one that the author chose.
   */
  public static final String CLASS_ADDED_LABEL = "status.gpu-usher.io/runtime-class";

  /**
   * An extended resource that no node has. A pod asks for zero of it, which makes a scheduler that
   * lists the resource call the extender.
   */
  public static final String CLAIMS_MARKER = "gpu-usher.io/claims";

  /** Returns the pod as a scheduler will see it after these changes. */
  public Pod applyTo(Pod pod, ClusterFacts cluster) {
    NodeConstraints own = pod.spec().constraints();
    NodeConstraints changed =
        own.with(
            scheduling.affinity().required().applyTo(own.terms()),
            Stream.concat(own.tolerations().stream(), scheduling.tolerations().stream()).toList());
    String runtimeClass = runtime.runtimeClass();
    return cluster.applyRuntimeClass(
        pod.withSpec(
            pod.spec()
                .withScheduling(
                    runtimeClass.isEmpty() ? pod.spec().runtimeClassName() : runtimeClass,
                    changed)));
  }

  /** The pod as the watch will show it once it is admitted. */
  public TrackedPod admitted(Pod pod, Fleet fleet) {
    return new TrackedPod(applyTo(pod, fleet.cluster()), needs, true);
  }

  PodInfo infoOf(Pod pod, Fleet fleet) {
    return PodInfo.of(fleet, admitted(pod, fleet));
  }

  /**
   * Returns the changes that belong in a workload's template: the tolerations, and the affinity
   * that also holds for nodes that join later.
   */
  public Mutation forTemplate() {
    return new Mutation(
        needs,
        RuntimeChanges.NONE,
        new SchedulingChanges(
            scheduling.tolerations(), scheduling.affinity().forTemplate(), "", null));
  }

  /**
   * Returns the changes for a template that the webhook patches in the cluster. Extending a list
   * that the author wrote makes a later {@code kubectl apply} depend on Usher. So a template with
   * tolerations of its own gets Usher's only if Kueue may need them. Its pods get them in any case.
   */
  public Mutation forStoredTemplate(Pod template, Fleet fleet) {
    Mutation whole = forTemplate();
    NodeConstraints own = template.spec().constraints();

    boolean ownSuffice =
        !own.tolerations().isEmpty()
            && fleet.gpuNodes().findAny().isPresent()
            && knownTaints(fleet)
                .distinct()
                .filter(
                    taint -> scheduling.tolerations().stream().anyMatch(it -> it.tolerates(taint)))
                .allMatch(taint -> own.untolerated(List.of(taint)).isEmpty());
    return ownSuffice
        ? new Mutation(
            needs,
            whole.runtime,
            new SchedulingChanges(List.of(), whole.scheduling.affinity(), "", null))
        : whole;
  }

  /** Returns the taints of the GPU nodes, of Karpenter's pools and of Kueue's flavors. */
  private static Stream<Taint> knownTaints(Fleet fleet) {
    ClusterFacts cluster = fleet.cluster();
    return Stream.of(
            fleet.gpuNodes().map(NodeState::node),
            cluster.pools().values().stream().flatMap(pool -> pool.nodes().stream()),
            cluster.queues().allFlavors().stream().map(ResourceFlavor::sketch))
        .flatMap(nodes -> nodes)
        .flatMap(node -> node.taints().stream());
  }

  Mutation with(RuntimeChanges changes) {
    return new Mutation(needs, changes, scheduling);
  }

  Mutation with(AffinityChanges changes) {
    return new Mutation(needs, runtime, scheduling.with(changes));
  }
}
