package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.scheduling.Candidates;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The policy of fragmentation gradient descent, {@link Policy#FGD}. A node's fragmentation is its
 * free GPUs times the share of recent pods that would not fit on it. The policy picks the node
 * whose fragmentation rises least, and breaks ties by the fewest free GPUs.
 */
final class Fragmentation implements Chooser {
  private static final int RECENT_PODS = 2_000;
  private static final int MOST_PODS_BETWEEN_REVIEWS = 200;

  private record Shape(String resource, long gpus, long cpu, long memory, BitSet nodes) {}

  /**
   * Everything that a node's fragmentation depends on. Nodes that allow the same pod shapes have
   * the same {@code nodeClass}.
   */
  private record State(int nodeClass, Resources free) {}

  private final Eligibility eligibility;
  private final Deque<Shape> recent = new ArrayDeque<>();
  private final Map<State, Double> known = new HashMap<>();
  private List<Map.Entry<Shape, Long>> shapes = List.of();
  private int[] nodeClasses = {};
  private int untilReview;

  Fragmentation(Eligibility eligibility) {
    this.eligibility = eligibility;
  }

  @Override
  public int choose(TrackedPod pod, Candidates candidates) {
    List<NodeState> nodes = candidates.fleet().nodes();
    learn(pod, nodes.size());
    Resources request = Resources.of(pod.pod().spec());
    Set<State> tried = new HashSet<>();
    int best = -1;
    double leastRise = Double.POSITIVE_INFINITY;
    long fewestGpus = 0;
    for (int position = 0; position < candidates.size(); position++) {
      int index = candidates.index(position);
      Resources free = nodes.get(index).free();
      if (tried.add(new State(nodeClasses[index], free))) {
        double rise = fragmentation(index, free.minus(request)) - fragmentation(index, free);
        if (rise < leastRise || (rise == leastRise && free.totalGpus() < fewestGpus)) {
          best = position;
          leastRise = rise;
          fewestGpus = free.totalGpus();
        }
      }
    }
    return best;
  }

  /**
   * Returns a node's fragmentation. It is weighted by a count of pods and not by a share, so that
   * rounding cannot make equal rises differ.
   */
  private double fragmentation(int index, Resources free) {
    return known.computeIfAbsent(
        new State(nodeClasses[index], free),
        state -> {
          long misfits = 0;
          for (Map.Entry<Shape, Long> entry : shapes) {
            Shape it = entry.getKey();
            boolean fits =
                it.nodes().get(index)
                    && free.copies(it.resource(), it.gpus(), it.cpu(), it.memory()) > 0;
            misfits += fits ? 0 : entry.getValue();
          }
          return (double) misfits * (double) free.totalGpus();
        });
  }

  private void learn(TrackedPod pod, int nodes) {
    PodSpec spec = pod.pod().spec();
    String resource = spec.demand().mainResource();
    recent.add(
        new Shape(
            resource,
            spec.demand().of(resource),
            spec.cpuMilli(),
            spec.memoryBytes(),
            eligibility.of(pod)));
    if (recent.size() > RECENT_PODS) {
      recent.remove();
    }
    if (untilReview-- <= 0) {
      untilReview = Math.min(MOST_PODS_BETWEEN_REVIEWS, recent.size() / 10);
      review(nodes);
    }
  }

  private void review(int nodes) {
    shapes =
        List.copyOf(
            recent.stream()
                .collect(Collectors.groupingBy(Function.identity(), Collectors.counting()))
                .entrySet());
    List<BitSet> kinds = shapes.stream().map(it -> it.getKey().nodes()).distinct().toList();
    Map<List<Boolean>, Integer> numbers = new HashMap<>();
    nodeClasses =
        IntStream.range(0, nodes)
            .mapToObj(index -> kinds.stream().map(kind -> kind.get(index)).toList())
            .mapToInt(allowed -> numbers.computeIfAbsent(allowed, it -> numbers.size()))
            .toArray();
    known.clear();
  }
}
