package io.gpuusher.e2e.bench;

import io.gpuusher.sandbox.ChildProcess;
import java.time.Duration;
import javax.net.SocketFactory;

/** A running server whose CPU time is measured. Both ports are 0 for Kubernetes' own components. */
record Server(ChildProcess process, int extenderPort, int webhookPort) {
  private static final Duration SAMPLE = Duration.ofMillis(250);
  private static final Duration IDLE = Duration.ofMillis(40);
  private static final Duration PATIENCE = Duration.ofSeconds(6);

  Wire extender() {
    return new Wire(SocketFactory.getDefault(), extenderPort);
  }

  Duration cpu() {
    return ProcessHandle.of(process.pid())
        .flatMap(handle -> handle.info().totalCpuDuration())
        .orElseThrow(() -> new IllegalStateException("a server has died:\n" + process.log()));
  }

  /**
   * Waits until the server is idle, so that its remaining work does not slow the next contender's
   * turn.
   */
  void settle() {
    settle(PATIENCE);
  }

  void settle(Duration patience) {
    for (int sample = 0; sample < patience.dividedBy(SAMPLE); sample++) {
      Duration before = cpu();
      Rounds.pause(SAMPLE);
      if (cpu().minus(before).compareTo(IDLE) <= 0) {
        return;
      }
    }
    Rounds.progress("a server is still busy between turns, which may skew the next one");
  }

  /**
   * Suspends the process, so that it uses no CPU on its watches during another contender's turn.
   */
  void freeze() {
    process.signal("STOP");
  }

  void thaw() {
    process.signal("CONT");
  }
}
