package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.history.Peak;
import io.gpuusher.core.inference.Resolution;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.PreferredMemory;
import io.gpuusher.core.node.PodUse;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link OversizedPods} of a fleet. A workload is sized by its measured peak or, if its
 * engine takes a share of whatever GPU it gets, by the arithmetic of its model. It is then put to
 * the rules as if it declared that size, so the advice never names a GPU that would refuse it.
 */
record Rightsizing(Fleet fleet, EnforcePreview enforcement, SmallerGpus smallerGpus) {
  static final String ANNOTATION = Declaration.PREFIX + Words.of(NeedKind.MIN_GPU_MEMORY);

  /** Pods that one annotation would move. Their busiest replica decides for all of them. */
  private record Workload(
      String namespace, Pod.@Nullable Owner owner, List<Container> containers) {}

  private record Move(String from, String to, MemorySize needed) {}

  List<OversizedPods> find(Instant now) {
    Map<Workload, List<BoundPod>> workloads = new LinkedHashMap<>();
    for (BoundPod bound : BoundPod.allOf(fleet).filter(BoundPod::isMovable).toList()) {
      Pod pod = bound.pod();
      var key = new Workload(pod.namespace(), pod.owner(), pod.spec().gpuContainers());
      workloads.computeIfAbsent(key, it -> new ArrayList<>()).add(bound);
    }
    return workloads.values().stream()
        .filter(pods -> pods.stream().noneMatch(this::hasFailed))
        .flatMap(pods -> examine(pods, now).stream())
        .toList();
  }

  /** A failure may have come from a lack of memory, which would disprove any estimate. */
  private boolean hasFailed(BoundPod bound) {
    return bound.pod().status().gpuContainers().failure() != null
        || !fleet.cluster().lessons().about(bound.pod()).isEmpty();
  }

  private List<OversizedPods> examine(List<BoundPod> pods, Instant now) {
    BoundPod first = pods.get(0);
    boolean byPeak = enforcement.isSizedByPeak(first.pod());
    Peak peak = byPeak ? peakOf(pods, now) : Peak.NONE;
    long modelMiB = byPeak ? 0 : modelMiB(first.pod());
    if (!peak.trusted() && modelMiB == 0) {
      return List.of();
    }
    Map<Move, List<Pod>> moves = new LinkedHashMap<>();
    for (BoundPod bound : pods) {
      needed(bound, peak, modelMiB)
          .flatMap(size -> moveOf(bound, size))
          .ifPresent(move -> moves.computeIfAbsent(move, it -> new ArrayList<>()).add(bound.pod()));
    }

    boolean startMissed =
        pods.stream().allMatch(it -> PodUse.of(it.pod(), it.node()).startMissed());
    return moves.entrySet().stream()
        .map(
            it ->
                new OversizedPods(
                    List.copyOf(it.getValue()),
                    it.getKey().from(),
                    it.getKey().to(),
                    it.getKey().needed(),
                    peak.mib(),
                    startMissed))
        .toList();
  }

  /**
   * Returns the highest peak of these pods and of their earlier runs. Unlike history, the advice
   * accepts a pod whose start the agent missed, since a person reads that caveat before acting.
   */
  private Peak peakOf(List<BoundPod> pods, Instant now) {
    Peak peak = fleet.historyOf(pods.get(0).pod()).peak();
    for (BoundPod bound : pods) {
      PodUse use = PodUse.of(bound.pod(), bound.node());
      peak =
          peak.and(new Peak(use.peakMemoryMiB(), use.hasTypicalPeak(bound.pod().demand().total())));
    }
    // An idle workload should give its GPUs up, and GpuIdle says so.
    boolean idle =
        pods.stream().allMatch(it -> IdleGpus.ofPod(it.pod(), it.node(), now).isPresent());
    return idle ? Peak.NONE : peak;
  }

  /** Returns the memory in which the pod's model fits with ease, or 0 if it cannot be sized. */
  private long modelMiB(Pod pod) {
    Map<String, String> undeclared = new HashMap<>(pod.annotations());
    undeclared.remove(ANNOTATION);
    Resolution resolution = enforcement.resolve(pod.withAnnotations(undeclared));
    if (!resolution.unknownMemory().isEmpty()) {
      return 0;
    }
    LongStream required =
        resolution.needs().of(MinMemory.class).stream()
            .filter(MinMemory::isOfModel)
            .filter(Rightsizing::countsTheCache)
            .mapToLong(it -> Math.max(it.size().mib(), it.estimate().comfortableMiB()));
    LongStream preferred =
        resolution.needs().of(PreferredMemory.class).stream()
            .filter(it -> it.basis() == PreferredMemory.Basis.ESTIMATE)
            .mapToLong(it -> it.size().mib());
    return LongStream.concat(required, preferred).max().orElse(0);
  }

  /**
   * vLLM, which confines itself to a share of the GPU, does not start without room for one request
   * of full length. A size that leaves this KV cache out must not be declared as enough.
   */
  private static boolean countsTheCache(MinMemory memory) {
    return memory.estimate().sharePercent() == 0 || memory.estimate().bytesPerToken() > 0;
  }

  private static Optional<MemorySize> needed(BoundPod bound, Peak peak, long modelMiB) {
    if (!peak.trusted()) {
      return Optional.of(MemorySize.parse((modelMiB + 1023) / 1024 + "Gi"));
    }
    Pod pod = bound.pod();
    return bound
        .node()
        .facts()
        .heldBy(pod)
        .memoryOf(pod.demand().mainResource())
        .flatMap(card -> peak.enoughBelow(card.leastMiB()));
  }

  private Optional<Move> moveOf(BoundPod bound, MemorySize needed) {
    Pod pod = bound.pod();
    Map<String, String> declared = new HashMap<>(pod.annotations());
    declared.put(ANNOTATION, needed.text());
    var annotated =
        new TrackedPod(
            pod.withAnnotations(declared), bound.tracked().needs(), bound.tracked().mutated());
    String model = Phrases.orUnknown(bound.node().facts().heldBy(pod).model());
    return smallerGpus
        .smallestFor(new BoundPod(annotated, bound.node()))
        .map(smaller -> new Move(model, Phrases.orUnknown(smaller.model()), needed));
  }
}
