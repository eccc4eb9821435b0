package io.gpuusher.core.learning;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.failure.StatedNeed;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.Notice;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A container's failure for which a GPU, a driver or a node is to blame, with the lesson to draw
 * from it. The failure controller creates these, stores the lessons, and reports each failure in an
 * Event.
 *
 * @param lesson the lesson, or null if the failure says nothing about how later pods will fare
 */
public record AttributedFailure(Pod pod, String container, Cause cause, @Nullable Lesson lesson) {
  /**
   * Enough time to download and load a large model. A program that failed later than this was
   * evidently able to run on the GPU.
   */
  private static final Duration LOADING = Duration.ofMinutes(30);

  /**
   * If memory runs out later than this, with no sign that a model was loading, the cause may be the
   * requests that the program received and not the size of the GPU.
   */
  private static final Duration START = Duration.ofMinutes(1);

  private static final int MAX_NAME = 63;
  private static final int MAX_IMAGE = 100;

  public static Optional<AttributedFailure> of(Pod pod, Failure failure, Fleet fleet, Instant now) {
    Symptom symptom = failure.symptom();
    Cause cause = symptom == null ? null : symptom.cause();
    Node node = fleet.node(pod.spec().nodeName()).map(NodeState::node).orElse(null);
    Container container =
        pod.spec().gpuContainers().stream()
            .filter(it -> it.name().equals(failure.container()))
            .findFirst()
            .orElse(null);
    if (symptom == null || cause == null || node == null || container == null) {
      return Optional.empty();
    }
    boolean memory = cause.covers() == Cause.Covers.MEMORY;
    boolean late = failure.ran().compareTo(memory && !symptom.loading() ? START : LOADING) > 0;
    boolean shared =
        pod.spec().claims().stream().anyMatch(PodClaim::isStandalone)
            || container.gpus().keySet().stream()
                .anyMatch(it -> node.facts().sharingOf(it).isReplicated());
    GpuFacts gpu = node.facts().heldBy(pod);
    StatedNeed stated = needBeyond(gpu, symptom.stated(), pod);
    if ((memory && (late || shared)) || (symptom.buildFlags() && stated.capability() == null)) {
      return Optional.empty();
    }
    if (cause.covers() == Cause.Covers.NOTHING || (late && cause.blame() != Cause.Blame.NODE)) {
      return Optional.of(new AttributedFailure(pod, container.name(), cause, null));
    }
    Lesson.Scope scope = scopeOf(cause, failure.origin());
    String handler =
        cause.isMissingHandler() ? fleet.cluster().handlerOf(pod.spec().runtimeClassName()) : "";
    var lesson =
        new Lesson(
            cause,
            scope,
            pod.namespace(),
            scope == Lesson.Scope.CONTAINER ? container.digest() : "",
            kindOf(cause, gpu, pod)
                .filter(kind -> !driverLooksNewEnough(pod, failure, cause, gpu, fleet))
                .orElseGet(() -> new Lesson.Place("", 0, 0, node.name(), node.setup(), handler)),
            stated,
            new Lesson.Witness(
                Text.plain(pod.name(), MAX_NAME),
                pod.uid(),
                Text.plain(container.image(), MAX_IMAGE),
                failure.imageId(),
                failure.ran(),
                now.truncatedTo(ChronoUnit.SECONDS),
                requireNonNullElse(failure.ended(), Instant.EPOCH)),
            new Lesson.Strikes(1, memory ? List.of(Lessons.revisionOf(pod)) : List.of(), false),
            false,
            false);
    return Optional.of(new AttributedFailure(pod, container.name(), cause, lesson));
  }

  /**
   * Returns the part of an error's stated need that this GPU really fails to meet, with the missing
   * memory converted to a total size.
   */
  private static StatedNeed needBeyond(GpuFacts gpu, StatedNeed said, Pod pod) {
    Capability least = said.capability();
    boolean lacksIt =
        least != null && gpu.capabilities().stream().noneMatch(it -> it.atLeast(least));
    long memory = FailureRule.memoryOf(gpu, pod.demand());
    return new StatedNeed(
        lacksIt ? least : null,
        memory > 0 && FailureRule.isLarger(memory + said.memoryMiB(), memory)
            ? memory + said.memoryMiB()
            : 0);
  }

  /**
   * The CUDA runtime also calls the driver too old when the container has no libcuda at all. If the
   * driver supports the image's CUDA version, a missing library is the likelier reason, so the
   * lesson covers only that node and not its whole driver branch.
   */
  private static boolean driverLooksNewEnough(
      Pod pod, Failure failure, Cause cause, GpuFacts gpu, Fleet fleet) {
    Version supported = gpu.cuda();
    List<MinCuda> needs =
        fleet.pod(pod.uid()).map(it -> it.needs().of(MinCuda.class)).orElse(List.of());
    return cause.covers() == Cause.Covers.BRANCH
        && failure.origin() == Failure.Origin.CONTAINER
        && supported != null
        && !needs.isEmpty()
        && needs.stream().allMatch(it -> supported.atLeast(it.version()));
  }

  /**
   * A container writes its own log, so a log restricts only that container. An error of the
   * container runtime restricts the namespace, and only a kubelet Event restricts the whole
   * cluster.
   */
  private static Lesson.Scope scopeOf(Cause cause, Failure.Origin origin) {
    if (cause.blame() != Cause.Blame.NODE) {
      return Lesson.Scope.CONTAINER;
    }
    return switch (origin) {
      case CONTAINER -> Lesson.Scope.CONTAINER;
      case RUNTIME -> Lesson.Scope.NAMESPACE;
      case KUBELET -> Lesson.Scope.CLUSTER;
    };
  }

  /**
   * Returns the kind of node on which the failure is expected to recur. The result is empty if the
   * cause concerns only this node, or if the node's model or driver is unknown.
   */
  private static Optional<Lesson.Place> kindOf(Cause cause, GpuFacts facts, Pod pod) {
    String model = facts.soleModel();
    long branch = facts.driver() == null ? 0 : facts.driver().major();
    long memory = FailureRule.memoryOf(facts, pod.demand());
    Optional<Lesson.Place> both = kind(!model.isEmpty() && branch > 0, model, 0, branch);
    return switch (cause.covers()) {
      case MODEL -> kind(!model.isEmpty(), model, 0, 0);
      case MEMORY -> kind(!model.isEmpty() && memory > 0, model, memory, 0);
      // Data-centre GPUs have forward compatibility and consumer cards do not, so a failure on a
      // GeForce says nothing about other models on that driver branch.
      case BRANCH ->
          Boolean.FALSE.equals(facts.consumer()) ? kind(branch > 0, "", 0, branch) : both;
      case MODEL_AND_BRANCH -> both;
      case NODE, NOTHING -> Optional.empty();
    };
  }

  private static Optional<Lesson.Place> kind(
      boolean known, String model, long memoryMiB, long branch) {
    return known
        ? Optional.of(new Lesson.Place(model, memoryMiB, branch, "", "", ""))
        : Optional.empty();
  }

  /**
   * Returns the Event for the failed pod. If {@code lessons} hold this failure's lesson, the Event
   * also says which nodes later pods will avoid.
   */
  public Notice notice(Lessons lessons) {
    String avoided =
        lessons.about(pod).stream()
            .filter(it -> lesson != null && Recurrence.isSameLesson(it, lesson))
            .findFirst()
            .map(
                it ->
                    (it.refuses()
                            ? " Later pods keep off %s, unless nothing else can take them; %s."
                            : " Later pods try %s last, and keep off after a second failure; %s.")
                        .formatted(it.where(), it.howToLift()))
            .orElse("");
    return new Notice(
        "GpuFailure",
        "Container %s failed: %s (cause: %s, blame: %s). Fix: %s.%s"
            .formatted(
                container,
                cause.what(),
                cause.name(),
                Words.of(cause.blame()),
                cause.fix(),
                avoided),
        "failure " + cause.name());
  }
}
