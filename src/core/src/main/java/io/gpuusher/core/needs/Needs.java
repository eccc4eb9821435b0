package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.pod.GpuDemand;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The needs of all the GPU containers of a pod, with the mode in which they apply. The webhook
 * stores this on the pod as the needs record, from which the extender and the commands read it.
 *
 * @param group the value of the {@code group} annotation in lower case, or empty
 * @param ranWellOn the {@link GpuFacts#modelAndBranch} of each node on which identical containers
 *     have run well, with the least memory in MiB that they had there, or 0 if that is unknown
 */
public record Needs(List<Need> all, Mode mode, String group, Map<String, Long> ranWellOn) {
  /** The most needs that one pod can have, which bounds the work of checking it against a node. */
  public static final int MAX = 32;

  /** The limit on the sum of {@link Need#length}, which bounds the memory that one pod can take. */
  public static final int MAX_LENGTH = 12_000;

  public static final Needs NONE = new Needs(List.of(), Mode.ENFORCE, "");

  /** Creates the needs of a pod that has no history of good runs. */
  public Needs(List<Need> all, Mode mode, String group) {
    this(all, mode, group, Map.of());
  }

  /**
   * Returns whether identical containers have run well on this node's GPU model and driver branch.
   */
  public boolean ranWellOn(GpuFacts node) {
    return !ranWellOn.isEmpty() && ranWellOn.containsKey(node.modelAndBranch());
  }

  /**
   * Returns whether identical containers have run well on a GPU like this node's that had no more
   * memory. A MIG slice or a fraction of a card can have the same model name as the whole card, so
   * only this disproves a need for memory.
   */
  public boolean ranWellWithMemoryOf(GpuDemand demand, GpuFacts node) {
    if (!ranWellOn(node)) {
      return false;
    }
    long offeredMiB = node.memoryOf(demand.mainResource()).map(MemoryRange::mostMiB).orElse(0L);
    long ranWithMiB = ranWellOn.getOrDefault(node.modelAndBranch(), 0L);
    return offeredMiB >= ranWithMiB * PreferredMemory.SAME_CARD;
  }

  /** Returns whether a past run shows that the need does not apply to this node. */
  public boolean isDisproved(Need need, GpuDemand demand, GpuFacts node) {
    boolean aboutMemory =
        need.condition() instanceof MinMemory || need.condition() instanceof PreferredMemory;
    return need.yieldsToHistory()
        && (aboutMemory ? ranWellWithMemoryOf(demand, node) : ranWellOn(node));
  }

  public <T extends Condition> List<T> of(Class<T> type) {
    List<T> found = new ArrayList<>();
    for (Need need : all) {
      if (type.isInstance(need.condition())) {
        found.add(type.cast(need.condition()));
      }
    }
    return found;
  }

  /** Returns the interconnect need. If the containers differ, this is the strictest of theirs. */
  public Optional<Need> interconnect() {
    return all.stream()
        .filter(need -> need.kind() == NeedKind.INTERCONNECT)
        .min(Comparator.comparing(need -> ((MinInterconnect) need.condition()).interconnect()));
  }

  public boolean enforced() {
    return mode == Mode.ENFORCE;
  }

  /**
   * Returns a copy without the group and the details of the sources, which affect only messages.
   * Pods of different images but equal conditions then have equal needs, and can share cached
   * verdicts.
   */
  public Needs anonymous() {
    return new Needs(
        all.stream()
            .map(need -> new Need(need.condition(), need.source().anonymous(), need.certainty()))
            .toList(),
        mode,
        "",
        ranWellOn);
  }

  public Needs withMode(Mode changed) {
    return new Needs(all, changed, group, ranWellOn);
  }
}
