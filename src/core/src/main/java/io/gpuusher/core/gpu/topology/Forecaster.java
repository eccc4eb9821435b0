package io.gpuusher.core.gpu.topology;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Predicts the links between the GPUs that the kubelet will allocate to a pod on one board, that
 * is, on nodes with one {@link Topology}. It caches its answers and is not thread-safe.
 *
 * <p>The search is exact for up to eight free GPUs, and for up to sixteen on a highly symmetric
 * board if only one container requests GPUs. Beyond that it assumes that any of the free GPUs may
 * be chosen, which is quick and never promises too much.
 */
public final class Forecaster {
  private static final int ALWAYS_EXACT = 8;
  private static final int EXACT_IF_REGULAR = 16;
  private static final int MOST_SETS_IF_REGULAR = 1024;

  private final Topology board;
  private final Symmetry symmetry;
  private final Kubelet kubelet;
  private final PairWeights grades;
  private final LinkedSets nvLinked;
  private final Link weakest;
  private final boolean linkAware;
  private final boolean uniform;
  private final boolean regular;
  private final boolean hasNvLink;
  private final Memo<Question, Forecast> forecasts = new Memo<>();
  private final Memo<Question, Double> linkedGpus = new Memo<>();
  private final Memo<Question, Integer> picks = new Memo<>();

  private record Question(int unclaimed, int held, List<ContainerGpuRequest> claims) {}

  /**
   * Creates a forecaster for one topology.
   *
   * @param linkAware false if GPUs are picked without regard to links, as by GKE's device plugin
   */
  public Forecaster(Topology board, boolean linkAware) {
    List<PairWeights> points = PluginPoints.of(board);
    var symmetry = new Symmetry(board, points);
    this.board = board;
    this.linkAware = linkAware;
    this.symmetry = symmetry;
    this.kubelet =
        new Kubelet(
            points.stream()
                .filter(it -> linkAware)
                .map(it -> new BestEffort(it, symmetry))
                .toList());
    this.grades = new PairWeights(board.gpus(), (a, b) -> Forecast.grade(board.link(a, b)));
    this.nvLinked = new LinkedSets(board, Interconnect.NVLINK);
    this.hasNvLink = !nvLinked.among(board.all(), 2, 1).isEmpty();
    this.weakest = board.weakestLink(board.all());
    this.uniform =
        GpuSets.extensions(0, board.all(), 2).stream().map(board::weakestLink).distinct().count()
            <= 1;
    this.regular = symmetry.leavesAtMost(MOST_SETS_IF_REGULAR, board.all());
  }

  public Topology board() {
    return board;
  }

  /** Returns the weakest link between any two GPUs of the board. */
  public Link weakest() {
    return weakest;
  }

  public boolean hasNvLink() {
    return hasNvLink;
  }

  /**
   * Predicts the links for a pod with these containers. If too few GPUs seem free, the caller's
   * view must be stale. The unknown holders then count only as far as they leave room for the pod
   * and, failing that, any of the board's GPUs may be the free ones.
   */
  public Forecast forecast(FreeGpus free, List<ContainerGpuRequest> claims) {
    int size = ContainerGpuRequest.total(claims);
    int spare = Integer.bitCount(free.unclaimed()) - size;
    if (size < 2) {
      return Forecast.certain(Link.SELF, 1);
    }
    if (uniform || spare < 0) {
      return anyOf(board.all());
    }
    var question =
        new Question(
            symmetry.representative(free.unclaimed()), Math.min(free.held(), spare), claims);
    return forecasts.get(question, () -> answer(question, spare));
  }

  /**
   * Returns the weakest link that the pod can get if other pods first take up to {@code
   * assumedGpus} more GPUs.
   */
  public Link promise(FreeGpus free, int assumedGpus, List<ContainerGpuRequest> claims) {
    Link worst = Link.SELF;
    for (int taken = 0; taken <= Math.min(assumedGpus, free.count()); taken++) {
      worst = worst.weaker(forecast(free.less(taken), claims).worst());
    }
    return worst;
  }

  /**
   * Guesses which GPUs remain free if {@code size} of those without a known holder belong to one
   * container, for which the plugin picks a well linked set. This serves ranking only, and no
   * promise may rest on it.
   */
  public FreeGpus withTogether(FreeGpus free, int size) {
    if (!linkAware
        || uniform
        || size < 2
        || size > Math.min(free.held(), Integer.bitCount(free.unclaimed()))
        || !isExact(free.unclaimed(), 1)) {
      return free;
    }
    int unclaimed = symmetry.representative(free.unclaimed());
    List<ContainerGpuRequest> claims = ContainerGpuRequest.single(size);
    int taken =
        picks.get(
            new Question(unclaimed, 0, claims),
            () -> Collections.min(kubelet.outcomes(unclaimed, claims).keySet()));
    return new FreeGpus(unclaimed & ~taken, free.held() - size);
  }

  /**
   * Returns how many of the free GPUs, on average, could go to pods of {@code size} GPUs that are
   * all on NVLink.
   */
  public double nvLinkedGpus(FreeGpus free, int size) {
    if (free.count() < size) {
      return 0;
    }
    int unclaimed = symmetry.representative(free.unclaimed());
    return linkedGpus.get(
        new Question(unclaimed, free.held(), ContainerGpuRequest.single(size)),
        () -> {
          if (free.held() == 0 || !isExact(unclaimed, 1)) {
            return (double) Math.max(0, nvLinked.dealt(unclaimed, size) - free.held() * size);
          }
          return lessOne(unclaimed).entrySet().stream()
              .mapToDouble(
                  it ->
                      it.getValue()
                          * nvLinkedGpus(new FreeGpus(it.getKey(), free.held() - 1), size))
              .sum();
        });
  }

  private Forecast answer(Question question, int spare) {
    int unclaimed = question.unclaimed();
    if (spare == 0 || !isExact(unclaimed, question.claims().size())) {
      return anyOf(unclaimed);
    }
    if (question.held() == 0) {
      return Forecast.mix(kubelet.outcomes(unclaimed, question.claims()), this::anyOf);
    }
    return Forecast.mix(
        lessOne(unclaimed),
        rest -> forecast(new FreeGpus(rest, question.held() - 1), question.claims()));
  }

  private boolean isExact(int gpus, int containers) {
    int count = Integer.bitCount(gpus);
    return count <= ALWAYS_EXACT || (regular && containers == 1 && count <= EXACT_IF_REGULAR);
  }

  /**
   * Returns the sets that may remain after an unknown holder takes one GPU, each with its
   * probability.
   */
  private Map<Integer, Double> lessOne(int gpus) {
    Map<Integer, Double> rests = new TreeMap<>();
    for (int gpu : GpuSets.members(gpus)) {
      rests.merge(
          symmetry.representative(gpus & ~(1 << gpu)), 1.0 / Integer.bitCount(gpus), Double::sum);
    }
    return rests;
  }

  /**
   * Returns the forecast for a pod that may get any of these GPUs. The weakest link limits a ring
   * all-reduce, so it makes three quarters of the quality, and the mean link the rest.
   */
  private Forecast anyOf(int gpus) {
    int count = Integer.bitCount(gpus);
    Link slowest = board.weakestLink(gpus);
    double mean = grades.sum(gpus) / Math.max(1, count * (count - 1) / 2.0);
    return Forecast.certain(
        slowest, (0.75 * Forecast.grade(slowest) + 0.25 * mean) / Forecast.BEST_GRADE);
  }
}
