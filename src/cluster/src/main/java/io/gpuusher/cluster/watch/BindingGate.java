package io.gpuusher.cluster.watch;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds a newly bound pod back until the fleet has what was written before the binding: the pod's
 * namespace and the allocation of its claims. Those come through other watches, and the pod's
 * events take their labels and devices from them.
 *
 * <p>All pods share one watch, so every wait delays every other pod. The waits therefore share one
 * budget, and a failing watch of claims costs a second in every ten however many pods are bound.
 * The gate belongs to the thread of the pod watch.
 */
final class BindingGate {
  private static final Duration BUDGET = Duration.ofSeconds(1);
  private static final Duration BUDGET_PERIOD = Duration.ofSeconds(10);
  private static final Duration POLL = Duration.ofMillis(2);

  private final FleetView view;
  private long periodEnds = System.nanoTime();
  private long budgetNanos;

  BindingGate(FleetView view) {
    this.view = view;
  }

  void await(Pod pod) {
    if (!pod.holdsResources() || !pod.mayBeGpuPod() || !isAheadOfFleet(pod)) {
      return;
    }
    long began = System.nanoTime();
    if (began - periodEnds >= 0) {
      periodEnds = began + BUDGET_PERIOD.toNanos();
      budgetNanos = BUDGET.toNanos();
    }
    while (System.nanoTime() - began < budgetNanos && isAheadOfFleet(pod)) {
      LockSupport.parkNanos(POLL.toNanos());
    }
    budgetNanos -= System.nanoTime() - began;
  }

  private boolean isAheadOfFleet(Pod pod) {
    Fleet fleet = view.current().orElse(null);
    if (fleet == null || fleet.pod(pod.uid()).filter(it -> it.pod().isBound()).isPresent()) {
      return false;
    }
    // A pod that was created with a nodeName bypassed the scheduler, so no allocation of its claims
    // will come.
    return !fleet.cluster().namespaceLabels().containsKey(pod.namespace())
        || (pod.status().scheduled() != null && fleet.cluster().claims().awaitsAllocationOf(pod));
  }
}
