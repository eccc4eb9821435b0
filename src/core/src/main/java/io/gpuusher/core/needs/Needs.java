package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * All that a pod needs.
 *
 * @param group the {@code group} annotation in lower case, or empty
 * @param ranWellOn the {@link GpuFacts#modelAndBranch} of the nodes on which the pod's very
 *     containers have run well
 */
public record Needs(List<Need> all, Mode mode, String group, Set<String> ranWellOn) {
  /** Bounds the work that one pod can cause. */
  public static final int MAX = 32;

  /** Bounds the memory that one pod can take: the sum of {@link Need#length}. */
  public static final int MAX_LENGTH = 12_000;

  public static final Needs NONE = new Needs(List.of(), Mode.ENFORCE, "");

  /** The needs of a pod that has run nowhere yet. */
  public Needs(List<Need> all, Mode mode, String group) {
    this(all, mode, group, Set.of());
  }

  /** Whether the pod's very containers have run well on this node's GPU model and driver branch. */
  public boolean ranWellOn(GpuFacts node) {
    return !ranWellOn.isEmpty() && ranWellOn.contains(node.modelAndBranch());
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

  /** The strongest, when containers differ. */
  public Optional<Need> interconnect() {
    return all.stream()
        .filter(need -> need.kind() == NeedKind.INTERCONNECT)
        .min(Comparator.comparing(need -> ((MinInterconnect) need.condition()).interconnect()));
  }

  public boolean enforced() {
    return mode == Mode.ENFORCE;
  }

  /**
   * Without the group and the sources. Pods of any image that fit the same nodes are equal in it.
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
