package io.gpuusher.core.needs;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * All that a pod needs.
 *
 * @param group the {@code group} annotation in lower case, or empty
 */
public record Needs(List<Need> all, Mode mode, String group) {
  /** Bounds the work that one pod can cause. */
  public static final int MAX = 32;

  /** Bounds the memory that one pod can take: the sum of {@link Need#length}. */
  public static final int MAX_LENGTH = 12_000;

  public static final Needs NONE = new Needs(List.of(), Mode.ENFORCE, "");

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
            .map(need -> new Need(need.condition(), Source.ANONYMOUS, need.certainty()))
            .toList(),
        mode,
        "");
  }

  public Needs withMode(Mode changed) {
    return new Needs(all, changed, group);
  }
}
