package io.gpuusher.core.filter;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.MemoryPlan;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the change that removes one reason against one node, and says how to overrule Usher
 * instead. A {@link Reason}'s own fix is the same for all nodes with equal GPUs, because the
 * extender caches it. This class also knows the node's size and the pod's other needs, and runs
 * only when a message is written.
 */
public final class Remedies {
  /** How much a change asks of people, from least to most. */
  enum Effort {
    /** The pod's author changes a flag or the number of GPUs. */
    FLAGS(1),
    /** The pod's author changes the requests, tolerations or selector. */
    POD_SPEC(2),
    /** Somebody changes the image, or repairs or upgrades the node. */
    IMAGE_OR_NODE(4),
    /** Only other hardware, or a different workload, would help. */
    HARDWARE(100);

    final int weight;

    Effort(int weight) {
      this.weight = weight;
    }
  }

  /**
   * A change that removes a reason.
   *
   * @param plan the figures of the change, if it is about a model's memory
   */
  record Remedy(String fix, Effort effort, @Nullable MemoryPlan plan) {
    Remedy(String fix, Effort effort) {
      this(fix, effort, null);
    }
  }

  /** The advice of a lesson already says how to lift it, and a reservation ends by itself. */
  private static final Set<ReasonCode> END_OTHERWISE =
      Set.of(
          ReasonCode.FAILED_HERE_BEFORE, ReasonCode.GPU_RUNTIME_BROKEN, ReasonCode.NODE_RESERVED);

  private final Pod pod;
  private final Needs needs;
  private final Map<String, Need> needsByWording = new HashMap<>();

  public Remedies(Pod pod, Needs needs) {
    this.pod = pod;
    this.needs = needs;
    needs.all().forEach(need -> needsByWording.put(need.describe(), need));
  }

  /** Returns the fix for a reason that the node gave, followed by the way to overrule Usher. */
  public String describe(Reason reason, Node node) {
    return Phrases.sentences(of(reason, node).fix(), overrule(reason));
  }

  Remedy of(Reason reason, Node node) {
    if (!isSerious(reason)) {
      return new Remedy(reason.fix(), Effort.FLAGS);
    }
    Need need = needsByWording.get(reason.need());
    Resources room = node.allocatable();
    return switch (reason.code().name()) {
      case "GpuMemoryTooSmall" -> memory(reason, need, node);
      case "NotEnoughGpus" -> fewerGpus(reason, node);
      case "NotEnoughCpu" -> atMost(NodeResources.cpu(room.cpuMilli()));
      case "NotEnoughMemory" -> atMost(NodeResources.memory(room.memoryBytes()));
      case "TaintNotTolerated" -> toleration(reason);
      case "NodeSelectorMismatch", "SharedGpu", "InterconnectTooWeak" ->
          new Remedy(reason.fix(), Effort.POD_SPEC);
      case "ComputeCapabilityTooLow", "NoVideoEncoder" ->
          new Remedy(
              reason.fix(),
              need != null && need.kind() == NeedKind.MIN_CUDA
                  ? Effort.IMAGE_OR_NODE
                  : Effort.HARDWARE);
      default -> new Remedy(reason.fix(), Effort.IMAGE_OR_NODE);
    };
  }

  /**
   * Returns whether the reason refuses the node, would in {@code enforce}, or predicts a failure.
   */
  static boolean isSerious(Reason reason) {
    return reason.effect() == Effect.REFUSES
        || reason.effect() == Effect.UNENFORCED
        || reason.effect() == Effect.HIGH_DOUBT;
  }

  /**
   * Returns a sentence that says how to overrule the reason. It is empty for the pod's own
   * annotations, and for the checks that Kubernetes makes itself.
   */
  String overrule(Reason reason) {
    Need need = needsByWording.get(reason.need());
    if (!isSerious(reason)
        || !ReasonCode.OF_THE_EXTENDER.contains(reason.code())
        || END_OTHERWISE.contains(reason.code())
        || (need != null && need.source().kind() == Source.Kind.ANNOTATION)) {
      return "";
    }
    // The annotation for features cannot be empty, so it cannot say that a pod needs none.
    if (need != null
        && need.kind() != NeedKind.FEATURES
        && !reason.code().equals(ReasonCode.FACT_UNKNOWN)
        && Declaration.ANNOTATION_KEYS.contains(Words.of(need.kind()))) {
      return "If Usher is wrong, state the real need in the annotation "
          + Declaration.PREFIX
          + Words.of(need.kind());
    }
    return reason.effect() == Effect.REFUSES
        ? "If Usher is wrong, annotate the pod with " + Mode.KEY + ": warn"
        : "";
  }

  private Remedy memory(Reason reason, @Nullable Need need, Node node) {
    if (need == null || !(need.condition() instanceof MinMemory memory)) {
      return new Remedy(reason.fix(), Effort.HARDWARE);
    }
    if (memory.isOfModel()) {
      return forModel(node);
    }
    boolean wrongUnit = memory.size().decimalThatFits(memoryMiB(node)).isPresent();
    return new Remedy(reason.fix(), wrongUnit ? Effort.FLAGS : Effort.HARDWARE);
  }

  private Remedy fewerGpus(Reason reason, Node node) {
    if (!node.facts().slices().isEmpty() || pod.demand().byResource().size() > 1) {
      return new Remedy(reason.fix(), Effort.IMAGE_OR_NODE);
    }
    return largestModel().isPresent() && memoryMiB(node) > 0
        ? forModel(node)
        : new Remedy(atMost(Phrases.count(offered(node), "GPU")).fix(), Effort.IMAGE_OR_NODE);
  }

  /** Plans for the likely size of the model, since a plan for the proven bound would not start. */
  private Remedy forModel(Node node) {
    MinMemory model = largestModel().orElseThrow();
    GpuDemand demand = pod.demand();
    long requested = demand.of(demand.mainResource());
    boolean maySplit =
        demand.total() == demand.widest()
            && demand.claimed().count() == 0
            && node.facts().sharingOf(demand.mainResource()) == Sharing.NONE;
    long offered = node.facts().slices().isEmpty() ? offered(node) : requested;
    List<MemoryPlan> plans = MemoryPlan.all(model, memoryMiB(node), requested, offered, maySplit);
    if (plans.isEmpty()) {
      return new Remedy(
          maySplit && model.split() != null
              ? "quantize the model, or use a node with about "
                  + (model.estimate().modelMiB() + 1023) / 1024
                  + "Gi of GPU memory in all"
              : "use a node with larger GPUs or more of them, or quantize the model",
          Effort.HARDWARE);
    }
    MemoryPlan plan = plans.get(0);
    String whole =
        plans.stream()
            .filter(it -> plan.tokens() > 0 && it.tokens() == 0)
            .findFirst()
            .map(it -> ", or use " + Phrases.count(it.gpus(), "GPU") + " to keep the full context")
            .orElse("");
    return new Remedy(
        plan.describe(model, requested) + whole,
        plan.isCramped() ? Effort.IMAGE_OR_NODE : Effort.FLAGS,
        plan);
  }

  /** The setting {@code tolerations} has no effect in {@code audit}, where pods get no changes. */
  private Remedy toleration(Reason reason) {
    if (reason.fix().equals(NodeSelection.NODE_IN_TROUBLE)) {
      return new Remedy(reason.fix(), Effort.IMAGE_OR_NODE);
    }
    return new Remedy(
        needs.mode() == Mode.AUDIT
            ? "add that toleration to the pod, since Usher adds none in mode audit"
            : reason.fix(),
        Effort.POD_SPEC);
  }

  private static Remedy atMost(String amount) {
    return new Remedy("request at most " + amount + ", or add a larger node", Effort.POD_SPEC);
  }

  private Optional<MinMemory> largestModel() {
    return needs.of(MinMemory.class).stream()
        .filter(MinMemory::isOfModel)
        .max(Comparator.comparingLong(it -> it.size().mib()));
  }

  long offered(Node node) {
    return node.allocatable().gpus(pod.demand().mainResource());
  }

  /** Returns the memory that each of the node's GPUs is sure to have, or 0 if that is not known. */
  long memoryMiB(Node node) {
    return node.facts().memoryOf(pod.demand().mainResource()).map(MemoryRange::leastMiB).orElse(0L);
  }

  /** Returns the node with the most GPU memory in all, on which a remedy is most likely to work. */
  public Node roomier(Node one, Node other) {
    double first = (double) offered(one) * Math.max(1, memoryMiB(one));
    double second = (double) offered(other) * Math.max(1, memoryMiB(other));
    if (first != second) {
      return first > second ? one : other;
    }
    return other.allocatable().cpuMilli() > one.allocatable().cpuMilli() ? other : one;
  }
}
