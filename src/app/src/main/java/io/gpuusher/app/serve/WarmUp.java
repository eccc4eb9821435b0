package io.gpuusher.app.serve;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import java.time.Duration;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link Rehearsal} in the background after the service has become ready.
 *
 * <p>The JVM compiles a method fully only after thousands of calls, and much of the service runs
 * once for each pod. A replica that sees a burst only now and then would therefore meet every burst
 * with slow code, and with a compiler that competes for the cores. The warm-up costs some seconds
 * of CPU, so it is left out in a cluster with few GPU nodes, whose bursts are short anyway.
 */
final class WarmUp implements AutoCloseable {
  static final int LEAST_GPU_NODES = 500;

  private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
  private static final int PODS = 5_000;
  private static final int PODS_BETWEEN_PAUSES = 50;
  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final FleetView cluster;
  private final Function<Fleet, Rehearsal> rehearsals;
  private final Thread thread = new Thread(this::run, "warm-up");
  private int waitingPods;

  WarmUp(FleetView cluster, Function<Fleet, Rehearsal> rehearsals) {
    this.cluster = cluster;
    this.rehearsals = rehearsals;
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
    try (Rehearsal rehearsal = rehearsals.apply(cluster.current().orElseThrow())) {
      for (int pod = 0; pod < PODS; pod++) {
        while (pod % PODS_BETWEEN_PAUSES == 0 && realPodsAreMoving()) {
          Thread.sleep(PAUSE.toMillis());
        }
        rehearsal.schedule(pod);
      }
      LOG.info("warmed up");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception e) {
      LOG.warn("the warm-up failed, so the first bursts of pods will be slower", e);
    }
  }

  /** Returns whether the number of waiting GPU pods has changed since the last call. */
  private boolean realPodsAreMoving() {
    int before = waitingPods;
    waitingPods = cluster.current().orElseThrow().waiting().size();
    return waitingPods != before;
  }
}
