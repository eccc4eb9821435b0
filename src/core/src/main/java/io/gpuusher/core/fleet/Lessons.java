package io.gpuusher.core.fleet;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Digest;
import io.gpuusher.core.workload.image.InspectedImages;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What Usher has learned from failed pods and inspected images, indexed for the filter. A {@link
 * Lesson} records one failure, and the GPUs or the node that later pods should avoid.
 *
 * @param all every stored lesson, whether or not it is in force
 * @param byNamespace the lessons in force, which are none under {@code failures.action: report}
 * @param byNode the lessons in force that concern a single node, by its name
 * @param closingToAll the lessons in force that close a node to every namespace
 * @param problem why the store cannot be read; empty when it can
 */
public record Lessons(
    List<Lesson> all,
    Map<String, List<Lesson>> byNamespace,
    Map<String, List<Lesson>> byNode,
    List<Lesson> closingToAll,
    InspectedImages images,
    String problem) {
  public static final Lessons NONE = of(List.of(), InspectedImages.NONE, false, "");

  public static Lessons of(
      List<Lesson> all, InspectedImages images, boolean avoid, String problem) {
    List<Lesson> inForce = all.stream().filter(it -> avoid && it.isInForce()).toList();
    return new Lessons(
        all,
        inForce.stream().collect(Collectors.groupingBy(Lesson::namespace)),
        inForce.stream()
            .filter(it -> it.place().isNode())
            .collect(Collectors.groupingBy(it -> it.place().node())),
        inForce.stream().filter(it -> it.scope() == Lesson.Scope.CLUSTER).toList(),
        images,
        problem);
  }

  /**
   * Returns the lessons of the pod's own namespace that concern it. A lesson about memory is
   * weakened if the pod belongs to a newer revision of its workload.
   */
  public List<Lesson> about(Pod pod) {
    List<Lesson> own = byNamespace.get(pod.namespace());
    return own == null
        ? List.of()
        : own.stream()
            .filter(
                it ->
                    it.scope() != Lesson.Scope.CONTAINER
                        || pod.spec().containers().stream()
                            .map(Container::digest)
                            .anyMatch(it.container()::equals))
            .map(it -> forRevisionOf(pod, it))
            .toList();
  }

  /**
   * Weakens an out-of-memory lesson to a doubt for a revision that has not itself run out of
   * memory. A batch size often lives in a ConfigMap, so the new revision may hold a fix that Usher
   * cannot see.
   */
  private static Lesson forRevisionOf(Pod pod, Lesson lesson) {
    if (!lesson.isAboutMemory()) {
      return lesson;
    }
    String revision = revisionOf(pod);
    return revision.isEmpty() || lesson.strikes().revisions().contains(revision)
        ? lesson
        : lesson.with(lesson.witness(), new Lesson.Strikes(1, List.of(), false));
  }

  /**
   * Returns a short digest that changes with each rollout, or an empty string if the pod's owner
   * has no rollouts.
   */
  public static String revisionOf(Pod pod) {
    Pod.Owner owner = pod.owner();
    String revision =
        owner != null && owner.kind().equals("ReplicaSet")
            ? owner.name() + "/" + pod.labels().getOrDefault("pod-template-hash", "")
            : pod.labels().getOrDefault("controller-revision-hash", "");
    return revision.isEmpty() ? "" : Digest.of(List.of(revision)).substring(0, 8);
  }

  /**
   * Returns the lessons about this node that still apply, because its {@link Node#setup} has not
   * changed since the failure.
   */
  public List<Lesson> on(Node node) {
    return byNode.getOrDefault(node.name(), List.of()).stream()
        .filter(it -> it.place().setup().equals(node.setup()))
        .toList();
  }
}
