package io.gpuusher.core.gpu.topology;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Predicts the links of the GPUs that a pod will be handed on one kind of board. It remembers its
 * answers, and is for one thread.
 *
 * <p>The search is exact for eight free GPUs, and for sixteen on a regular board when one container
 * asks. Beyond that it assumes that any of the free GPUs may be chosen, which is quick and never
 * promises too much.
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
   * @param linkAware false for a device plugin that picks at random, as GKE's does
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

  /** The weakest link between any two GPUs of the board. */
  public Link weakest() {
    return weakest;
  }

  public boolean hasNvLink() {
    return hasNvLink;
  }

  /**
   * Where too few GPUs seem free, somebody else knows better: the unknown holders then count only
   * as far as they leave room, and failing that any GPUs may be the free ones.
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

  /** The weakest link possible when up to {@code assumedGpus} more GPUs may be taken first. */
  public Link promise(FreeGpus free, int assumedGpus, List<ContainerGpuRequest> claims) {
    Link worst = Link.SELF;
    for (int taken = 0; taken <= Math.min(assumedGpus, free.count()); taken++) {
      worst = worst.weaker(forecast(free.less(taken), claims).worst());
    }
    return worst;
  }

  /**
   * What is likely left if {@code size} of the unknown holders' GPUs are one container's, which the
   * plugin keeps together. It is a guess, so no promise may rest on it.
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

  /** How many free GPUs, on average, pods of {@code size} could get all on NVLink. */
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

  /** What may be left, and how likely, after an unknown holder takes one GPU. */
  private Map<Integer, Double> lessOne(int gpus) {
    Map<Integer, Double> rests = new TreeMap<>();
    for (int gpu : GpuSets.members(gpus)) {
      rests.merge(
          symmetry.representative(gpus & ~(1 << gpu)), 1.0 / Integer.bitCount(gpus), Double::sum);
    }
    return rests;
  }

  /** The weakest link sets the pace of a ring; the others count for a quarter. */
  private Forecast anyOf(int gpus) {
    int count = Integer.bitCount(gpus);
    Link slowest = board.weakestLink(gpus);
    double mean = grades.sum(gpus) / Math.max(1, count * (count - 1) / 2.0);
    return Forecast.certain(
        slowest, (0.75 * Forecast.grade(slowest) + 0.25 * mean) / Forecast.BEST_GRADE);
  }
}
