package io.gpuusher.app.serve;

import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.core.fleet.FleetView;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Schedules the made-up pods of a {@link WarmUpCluster} in the background after the service has
 * become ready.
 *
 * <p>The JVM compiles a method fully only after thousands of calls, and much of the service runs
 * once for each pod. A replica that sees a burst only now and then would therefore meet every burst
 * with slow code, and with a compiler that competes for the cores. The warm-up costs 10 s or more
 * of CPU, so it is left out in a cluster with few GPU nodes, whose bursts are short anyway.
 */
final class WarmUp implements AutoCloseable {
  static final int LEAST_GPU_NODES = 500;

  private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
  private static final int PODS = 5_000;
  private static final int PODS_BETWEEN_PAUSES = 50;
  private static final int BURST_PODS = 5;
  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final FleetView cluster;
  private final Function<Vertx, WarmUpCluster> madeUpClusters;
  private final Thread thread = new Thread(this::run, "warm-up");
  private int waitingPods;

  WarmUp(FleetView cluster, Function<Vertx, WarmUpCluster> madeUpClusters) {
    this.cluster = cluster;
    this.madeUpClusters = madeUpClusters;
    thread.setDaemon(true);
  }

  /** Starts the warm-up, unless the debug log would then show thousands of made-up pods. */
  void start() {
    if (!LOG.isDebugEnabled()) {
      thread.start();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    Vertx vertx = Runtimes.small();
    try {
      WarmUpCluster madeUp = madeUpClusters.apply(vertx);
      for (int pod = 0; pod < PODS; pod++) {
        while (pod % PODS_BETWEEN_PAUSES == 0 && isRealBurstUnderWay()) {
          Thread.sleep(PAUSE.toMillis());
        }
        madeUp.schedule(pod);
      }
      LOG.info("warmed up");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception e) {
      LOG.warn("the warm-up failed, so the first bursts of pods will be slower", e);
    } finally {
      vertx.close();
    }
  }

  /** Returns whether the number of waiting GPU pods has changed much since the last call. */
  private boolean isRealBurstUnderWay() {
    int before = waitingPods;
    waitingPods = cluster.current().orElseThrow().waiting().size();
    return Math.abs(waitingPods - before) >= BURST_PODS;
  }
}
