package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.Toleration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The changes to one pod. An empty name is left as it is.
 *
 * @param needs recorded on the pod in every mode
 * @param confined containers that are to see no GPU beyond their allocation: those without one get
 *     {@code NVIDIA_VISIBLE_DEVICES=void}, and the others lose their own value
 * @param marked the container that is to ask for none of {@link #CLAIMS_MARKER}
 * @param templateAffinity for a template, which outlasts today's nodes
 */
public record Mutation(
    Needs needs,
    String runtimeClass,
    List<Container> confined,
    List<Toleration> tolerations,
    TermChanges affinity,
    TermChanges templateAffinity,
    List<Preference> preferences,
    Map<Container, String> driverCapabilities,
    String schedulerName,
    @Nullable Container marked) {
  /** A term of preferred node affinity. */
  public record Preference(int weight, List<Requirement> expressions) {}

  /** The label by which a later call knows that the pod's class is our doing. */
  public static final String CLASS_ADDED_LABEL = "status.gpu-usher.io/runtime-class";

  /** A resource that no node has, by which a scheduler knows to call the extender. */
  public static final String CLAIMS_MARKER = "gpu-usher.io/claims";

  /** The pod as a scheduler will judge it. */
  public Pod applyTo(Pod pod, ClusterFacts cluster) {
    NodeConstraints own = pod.spec().constraints();
    NodeConstraints changed =
        own.with(
            affinity.applyTo(own.terms()),
            Stream.concat(own.tolerations().stream(), tolerations.stream()).toList());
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

  /** What is worth writing into a workload's template. */
  public Mutation forTemplate() {
    return new Mutation(
        needs,
        "",
        List.of(),
        tolerations,
        templateAffinity,
        templateAffinity,
        List.of(),
        Map.of(),
        "",
        null);
  }

  Mutation withRuntimeClass(String name, List<Container> containers) {
    return new Mutation(
        needs,
        name,
        containers,
        tolerations,
        affinity,
        templateAffinity,
        preferences,
        driverCapabilities,
        schedulerName,
        marked);
  }

  Mutation withAffinity(TermChanges changes, TermChanges inTemplate, List<Preference> preferred) {
    return new Mutation(
        needs,
        runtimeClass,
        confined,
        tolerations,
        changes,
        inTemplate,
        preferred,
        driverCapabilities,
        schedulerName,
        marked);
  }
}
