package io.gpuusher.core.gpu.topology;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Predicts the best-effort policy of NVIDIA's device plugin. The plugin splits all free GPUs into
 * groups of the requested size, takes the split with the most points, and allocates that split's
 * best group.
 *
 * <p>The plugin breaks ties by the order of the kubelet's unsorted list, so the prediction is every
 * group that some order could yield. The plugin enumerates all splits, while this class memoises
 * the best split of each remaining set.
 */
final class BestEffort {
  private final PairWeights points;
  private final Symmetry symmetry;
  private final Memo<Long, Split> splits = new Memo<>();

  /**
   * The best way to split a set of GPUs.
   *
   * @param total the most points that any split has
   * @param top the points of the best group, in whichever split with that total has the lowest such
   *     value
   */
  private record Split(int total, int top) {
    Split with(int group) {
      return new Split(total + group, Math.max(top, group));
    }

    Split better(Split other) {
      return total > other.total || (total == other.total && top <= other.top) ? this : other;
    }
  }

  BestEffort(PairWeights points, Symmetry symmetry) {
    this.points = points;
    this.symmetry = symmetry;
  }

  /**
   * Returns the groups of {@code size} GPUs that the plugin may allocate. Each holds all of {@code
   * required}, and takes the rest from {@code free}.
   */
  Set<Integer> choices(int required, int free, int size) {
    int all = required | free;
    Set<Integer> groups = GpuSets.extensions(required, free, size - Integer.bitCount(required));
    if (size == 1 || groups.size() == 1) {
      return groups;
    }
    Map<Integer, Split> rests = new HashMap<>();
    groups.forEach(group -> rests.put(group, split(all & ~group, size)));
    int most =
        rests.entrySet().stream()
            .mapToInt(rest -> points.sum(rest.getKey()) + rest.getValue().total())
            .max()
            .orElseThrow();
    Set<Integer> choices = new TreeSet<>();
    rests.forEach(
        (group, rest) -> {
          int own = points.sum(group);
          if (own + rest.total() == most && (required != 0 || own >= rest.top())) {
            choices.add(group);
          }
        });
    if (required == 0) {
      addLeftovers(free, size, most, choices);
    }
    return choices;
  }

  /**
   * Adds the choices in which a split's incomplete last group has the most points. Any of the other
   * free GPUs may then fill that group up.
   */
  private void addLeftovers(int free, int size, int most, Set<Integer> choices) {
    int count = Integer.bitCount(free) % size;
    if (count < 2) {
      return;
    }
    for (int leftover : GpuSets.extensions(0, free, count)) {
      Split rest = split(free & ~leftover, size);
      int own = points.sum(leftover);
      if (own + rest.total() == most && own >= rest.top()) {
        GpuSets.extend(leftover, free & ~leftover, size - count, choices::add);
      }
    }
  }

  private Split split(int set, int size) {
    if (Integer.bitCount(set) <= size) {
      int own = points.sum(set);
      return new Split(own, own);
    }
    int like = symmetry.representative(set);
    return splits.get((long) size << Integer.SIZE | like, () -> search(like, size));
  }

  /**
   * Finds the best split by trying every group for the lowest GPU, which is either in a full group
   * or in the incomplete one.
   */
  private Split search(int set, int size) {
    int first = Integer.lowestOneBit(set);
    int leftover = Integer.bitCount(set) % size;
    Set<Integer> groups = GpuSets.extensions(first, set & ~first, size - 1);
    if (leftover > 0) {
      GpuSets.extend(first, set & ~first, leftover - 1, groups::add);
    }
    return groups.stream()
        .map(group -> split(set & ~group, size).with(points.sum(group)))
        .reduce(Split::better)
        .orElseThrow();
  }
}
