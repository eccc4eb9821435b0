package io.gpuusher.core.gpu.topology;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * A stand-in for NVIDIA's device plugin that shares no code with the forecast: it tries every split
 * of a shuffled list, and knows the PCIe paths that the matrix hides.
 */
public final class DevicePlugin {
  private static final Map<String, Integer> PCIE =
      Map.of("SYS", 10, "NODE", 20, "PHB", 30, "PXB", 40, "PIX", 50, "X", 0);

  private final Topology board;
  private final Random random;

  public DevicePlugin(Topology board, Random random) {
    this.board = board;
    this.random = random;
  }

  public List<Integer> allocate(Collection<Integer> free, int size) {
    var order = new ArrayList<>(free);
    Collections.shuffle(order, random);
    if (size == 1) {
      return List.of(order.get(0));
    }
    List<Integer> best = null;
    for (List<Integer> group : bestSplit(order, size)) {
      best = best == null || points(group) > points(best) ? group : best;
    }
    // The kubelet tops up a short answer.
    return Stream.concat(best.stream(), order.stream()).distinct().limit(size).toList();
  }

  private List<List<Integer>> bestSplit(List<Integer> gpus, int size) {
    if (gpus.size() <= size) {
      return List.of(gpus);
    }
    List<List<Integer>> best = null;
    for (int picks = 1; picks < 1 << gpus.size(); picks += 2) {
      int count = Integer.bitCount(picks);
      if (count != size && count != gpus.size() % size) {
        continue;
      }
      List<Integer> group = new ArrayList<>();
      List<Integer> rest = new ArrayList<>();
      for (int at = 0; at < gpus.size(); at++) {
        ((picks >> at & 1) == 1 ? group : rest).add(gpus.get(at));
      }
      List<List<Integer>> split = new ArrayList<>(List.of(group));
      split.addAll(bestSplit(rest, size));
      best = best == null || total(split) > total(best) ? split : best;
    }
    return best;
  }

  private int total(List<List<Integer>> split) {
    return split.stream().mapToInt(this::points).sum();
  }

  private int points(List<Integer> group) {
    int points = 0;
    for (int a : group) {
      for (int b : group) {
        points += a < b ? points(a, b) : 0;
      }
    }
    return points;
  }

  private int points(int a, int b) {
    Link link = board.link(a, b);
    if (!link.isNvLink()) {
      return PCIE.get(link.toString());
    }
    int hidden = !board.numa(a).equals(board.numa(b)) ? 10 : a / 2 == b / 2 ? 50 : 30;
    return 100 * link.nvLinks() + hidden;
  }
}
