package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Turns the lessons from earlier failures into refusals and doubts about a node. {@link Rules}
 * applies this rule after the pod's needs.
 */
public final class FailureRule {
  /**
   * Memory sizes within this factor count as equal, because node labels and the agent differ by a
   * few percent on the same card.
   */
  private static final double SAME_MEMORY = 1.1;

  private FailureRule() {}

  static List<Reason> check(PodRequirements requirements, GpuFacts node) {
    AppliedLessons lessons = requirements.lessons();
    if (lessons.own().isEmpty() && node.lessons().isEmpty()) {
      return List.of();
    }
    List<Lesson> against = against(requirements, node);
    List<Reason> reasons = new ArrayList<>();
    against.stream()
        .filter(it -> !it.isAboutMemory())
        .forEach(it -> reasons.add(reason(it, lessons, 0)));
    memory(requirements, against, node).ifPresent(reasons::add);
    return reasons;
  }

  /** Returns the lessons that count against this node for this pod. */
  public static List<Lesson> against(PodRequirements requirements, GpuFacts node) {
    List<Lesson> found = new ArrayList<>();
    for (Lesson lesson : requirements.lessons().own()) {
      if (covers(lesson, node, requirements.demand())
          || node.lessons().stream().anyMatch(it -> it.place().equals(lesson.place()))) {
        found.add(lesson);
      }
    }
    node.lessons().stream()
        .filter(it -> it.scope() == Lesson.Scope.CLUSTER && !found.contains(it))
        .forEach(found::add);
    found.removeIf(
        it ->
            !it.place().handler().isEmpty()
                && !it.place().handler().equals(requirements.runtimeHandler()));
    return found;
  }

  /**
   * Returns whether the node's GPUs are of the kind on which the lesson says that the pod fails.
   * The answer is false for a lesson about a single node, and for a node of which too little is
   * known.
   */
  public static boolean covers(Lesson lesson, GpuFacts node, GpuDemand demand) {
    Lesson.Place place = lesson.place();
    if (place.memoryMiB() > 0) {
      long memory = memoryOf(node, demand);
      return memory > 0
          && (!isLarger(memory, place.memoryMiB()) || memory < lesson.stated().memoryMiB());
    }
    Capability least = lesson.stated().capability();
    if (least != null
        && !node.capabilities().isEmpty()
        && node.capabilities().stream().noneMatch(it -> it.atLeast(least))) {
      return true;
    }
    Version driver = node.driver();
    return !place.isNode()
        && (place.model().isEmpty() || isSameModel(place.model(), node.soleModel()))
        && (place.branch() == 0 || (driver != null && driver.major() == place.branch()));
  }

  /**
   * Returns whether two failures happened on the same node or the same kind of GPU, even if the
   * nodes' labels spell the model or its memory differently.
   */
  public static boolean isSamePlace(Lesson.Place one, Lesson.Place other) {
    if (one.isNode() || other.isNode()) {
      return one.equals(other);
    }
    return one.memoryMiB() > 0
        ? !isLarger(one.memoryMiB(), other.memoryMiB())
            && !isLarger(other.memoryMiB(), one.memoryMiB())
        : one.branch() == other.branch() && isSameModel(one.model(), other.model());
  }

  /**
   * Returns the upper bound of the memory of one unit of the pod's GPU resource on the node, or 0
   * if it is unknown.
   */
  public static long memoryOf(GpuFacts node, GpuDemand demand) {
    return node.memoryOf(demand.mainResource()).map(MemoryRange::mostMiB).orElse(0L);
  }

  /** Computes {@link AppliedLessons#roomiestMiB}. */
  static long roomiestMiB(PodRequirements requirements, Fleet fleet) {
    if (requirements.lessons().own().stream().noneMatch(Lesson::isAboutMemory)) {
      return 0;
    }
    return fleet.profiles().stream()
        .map(NodeProfile::facts)
        .flatMap(
            node ->
                Stream.concat(
                    Stream.of(node),
                    node.slices().acceptedBy(requirements.demand()).stream().map(node::ofDevice)))
        .mapToLong(gpu -> memoryOf(gpu, requirements.demand()))
        .max()
        .orElse(0);
  }

  /**
   * Compares models by their catalogue names, because GPU Feature Discovery calls a card Tesla-T4
   * while its instance type makes it a T4.
   */
  private static boolean isSameModel(String one, String other) {
    return one.equals(other)
        || Catalogue.BUILT_IN.nameOf(one).equals(Catalogue.BUILT_IN.nameOf(other));
  }

  public static boolean isLarger(long memoryMiB, long thanMiB) {
    return memoryMiB > thanMiB * SAME_MEMORY;
  }

  /**
   * Judges the node for a pod that has run out of memory. Nothing says that the next larger GPU
   * will do, so every GPU but the largest is doubted, in order of size. Otherwise packing would
   * make the pod fail once on each size.
   */
  private static Optional<Reason> memory(
      PodRequirements requirements, List<Lesson> against, GpuFacts node) {
    AppliedLessons lessons = requirements.lessons();
    long memory = memoryOf(node, requirements.demand());
    long shortfall = Math.max(0, lessons.roomiestMiB() - memory);
    Optional<Lesson> covering =
        against.stream().filter(Lesson::isAboutMemory).max(Comparator.comparing(Lesson::refuses));
    if (covering.isPresent() || !isLarger(lessons.roomiestMiB(), memory)) {
      return covering.map(it -> reason(it, lessons, shortfall));
    }
    return lessons.own().stream()
        .filter(Lesson::isAboutMemory)
        .findFirst()
        .map(
            it ->
                new Reason(
                    ReasonCode.FAILED_HERE_BEFORE,
                    Effect.LOW_DOUBT,
                    "ran out of memory on " + it.place().describe(),
                    "less memory than the largest GPU, which is tried first",
                    it.howToLift(),
                    shortfall));
  }

  private static Reason reason(Lesson lesson, AppliedLessons lessons, long shortfallMiB) {
    Effect effect = lesson.refuses() && !lessons.lastResort() ? Effect.REFUSES : Effect.HIGH_DOUBT;
    String cause = lesson.cause().name();
    String until =
        lesson.isNodeFault()
            ? " (closed until " + lesson.reopens() + ")"
            : " (changing the container lifts this)";
    return lesson.scope() == Lesson.Scope.CONTAINER
        ? new Reason(
            ReasonCode.FAILED_HERE_BEFORE,
            effect,
            "has failed before with " + cause + until,
            found(lesson),
            lesson.advice(),
            shortfallMiB)
        : new Reason(
            ReasonCode.GPU_RUNTIME_BROKEN,
            effect,
            "needs a node that can start GPU containers",
            "the fault " + cause + until,
            lesson.advice());
  }

  private static String found(Lesson lesson) {
    if (lesson.place().isNode()) {
      return "not changed since it failed there";
    }
    return lesson.where().equals(lesson.place().describe())
        ? lesson.where() + ", where it failed"
        : "a GPU that the failure rules out: " + lesson.where();
  }
}
