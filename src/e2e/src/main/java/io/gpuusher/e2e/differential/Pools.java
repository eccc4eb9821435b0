package io.gpuusher.e2e.differential;

import io.gpuusher.e2e.differential.PodPlan.Constraint;
import io.gpuusher.e2e.differential.PodPlan.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Generates pools. The same seed always gives the same pool. */
public final class Pools {
  private static final int WORKLOAD_MILLIS = 3_000;
  private static final int BURST_PODS = 60;

  private final SplittableRandom random;

  /**
   * Draws which waves prefer to spread, so that this choice changes nothing else in a seed's pool.
   */
  private final SplittableRandom spreading;

  private final List<Pool.Node> nodes = new ArrayList<>();
  private final List<PodPlan> pods = new ArrayList<>();

  private Pools(long seed) {
    random = new SplittableRandom(seed);
    spreading = new SplittableRandom(seed).split();
  }

  /** Nodes of which many are nearly full, some waves of GPU pods, and other schedulers' pods. */
  public static Pool mixed(long seed) {
    var pools = new Pools(seed);
    pools.addNodes();
    for (int waves = pools.oneOf(1, 2, 3); waves > 0; waves--) {
      pools.addWave();
    }
    pools.addNeighbours();
    return new Pool("seed" + seed, pools.nodes, pools.pods);
  }

  /** A burst of GPU pods that all have room, beside a stream of CPU pods on the same nodes. */
  public static Pool burst(long seed) {
    var pools = new Pools(seed);
    for (int count = pools.oneOf(10, 20, 30); count > 0; count--) {
      pools.nodes.add(new Pool.Node("n" + count, 8, 96, false, false));
    }
    int cores = pools.oneOf(1, 4, 8);
    for (int count = 0; count < BURST_PODS; count++) {
      pools.pods.add(PodPlan.gpu(1, cores).at(1_200));
    }
    pools.addStream(pools.oneOf(4, 10, 15), pools.oneOf(100, 1_000, 4_000));
    return new Pool("burst" + seed, pools.nodes, pools.pods);
  }

  private void addNodes() {
    double tainted = oneOf(0.0, 0.0, 0.5, 1.0);
    boolean pairs = chance(0.3);
    for (int count = random.nextInt(2, 7); count > 0; count--) {
      var node = new Pool.Node("n" + count, oneOf(4, 4, 8), oneOf(32, 64), chance(tainted), pairs);
      nodes.add(node);
      int free = oneOf(0, 1, 2, node.gpus(), node.gpus());
      if (free < node.gpus()) {
        pods.add(
            PodPlan.running(node.name(), node.gpus() - free)
                .constraint(chance(0.15) ? Constraint.REPELLING : Constraint.NONE));
      }
    }
  }

  /**
   * Adds a wave of similar pods, like those of one workload. Some waves have no required
   * constraints, volumes or priority, since Usher nominates nodes only for a run of such pods.
   */
  private void addWave() {
    long start = random.nextInt(WORKLOAD_MILLIS);
    boolean plain = chance(0.35);
    long pause = plain ? 0 : oneOf(0, 0, 200);
    int gpus = plain ? 1 : oneOf(1, 1, 2, 4);
    int cores = oneOf(1, 4, 12);
    boolean urgent = !plain && chance(0.5);
    boolean mayPreempt = plain || chance(0.7);
    Volume volume = !plain && chance(0.3) ? Volume.LOCAL : Volume.NONE;
    Constraint constraint = plain ? spreadOrNone() : anyConstraint();
    double missing = oneOf(0.0, 0.0, 0.0, 0.3);
    double gated = oneOf(0.0, 0.0, 0.0, 0.5);
    if (nodes.get(0).pairs() && chance(0.7)) {
      addLinkedPod(start);
    }
    for (int count = random.nextInt(2, plain ? 12 : 8); count > 0; count--) {
      PodPlan pod =
          PodPlan.gpu(gpus, cores)
              .at(start)
              .node(anyNode())
              .volume(chance(missing) ? Volume.MISSING : volume)
              .constraint(constraint)
              .gated(chance(gated) ? random.nextInt(100, 1_500) : 0);
      pod.urgent = urgent;
      pod.mayPreempt = mayPreempt;
      pod.annotatedLater = chance(0.1);
      pods.add(pod);
      start += pause;
    }
  }

  private Constraint spreadOrNone() {
    return switch (spreading.nextInt(4)) {
      case 0 -> Constraint.PREFERRED_ANTI_AFFINITY;
      case 1 -> Constraint.SOFT_SPREAD;
      default -> Constraint.NONE;
    };
  }

  private Constraint anyConstraint() {
    return chance(0.4)
        ? Constraint.NONE
        : oneOf(
            Constraint.NONE,
            Constraint.HOST_PORT,
            Constraint.ANTI_AFFINITY,
            Constraint.SPREAD,
            Constraint.REPELLING,
            Constraint.NODE_AFFINITY,
            Constraint.PREFERENCE);
  }

  /**
   * Adds a pod that requires NVLink. It keeps its node reserved while it waits for its volume, and
   * until it has started.
   */
  private void addLinkedPod(long start) {
    pods.add(
        PodPlan.gpu(2, 1)
            .at(start)
            .node(anyNode())
            .linked(chance(0.05) ? 35_000 : random.nextInt(200, 3_000))
            .volume(oneOf(Volume.NONE, Volume.NONE, Volume.FAILING)));
  }

  private void addNeighbours() {
    if (chance(0.6)) {
      addStream(oneOf(1, 2, 4), oneOf(100, 1_000, 4_000));
    }
    for (int count = oneOf(0, 0, 1, 2); count > 0; count--) {
      pods.add(PodPlan.stuck(oneOf(1, 4, 8)).at(oneOf(0, random.nextInt(WORKLOAD_MILLIS))));
    }
    for (int count = oneOf(0, 0, 0, 6); count > 0; count--) {
      pods.add(PodPlan.cpu(16_000).volume(Volume.MISSING));
    }
  }

  private void addStream(int perSecond, int cpuMilli) {
    for (int millis = 0; millis < WORKLOAD_MILLIS; millis += 1_000 / perSecond) {
      pods.add(PodPlan.cpu(cpuMilli).at(millis));
    }
  }

  private String anyNode() {
    return nodes.get(random.nextInt(nodes.size())).name();
  }

  private boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
