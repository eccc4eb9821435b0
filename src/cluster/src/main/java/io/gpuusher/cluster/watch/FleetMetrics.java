package io.gpuusher.cluster.watch;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Toleration;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;

/** Registers the Prometheus gauges that are computed from the current snapshot at each scrape. */
public final class FleetMetrics {
  private FleetMetrics() {}

  /**
   * Registers the gauges, and returns a task that the caller must run before each scrape to refresh
   * the series by model and by namespace. {@code tolerations} are those that admission gives to GPU
   * pods.
   */
  public static Runnable register(
      ClusterWatch watch, List<Toleration> tolerations, MeterRegistry meters) {
    Gauge.builder("usher.watch.connected", () -> watch.isConnected() ? 1 : 0)
        .description("Whether the watches of all required kinds are known to be current")
        .register(meters);
    watch
        .informers()
        .forEach(
            informer ->
                Gauge.builder("usher.watch.failing", () -> informer.isCurrent() ? 0 : 1)
                    .description("Whether the watch of one kind is failing or has fallen behind")
                    .tag("resource", informer.name())
                    .register(meters));
    Gauge.builder(
            "usher.scheduler.alive",
            () ->
                watch.current().filter(fleet -> fleet.cluster().schedulerAlive()).isPresent()
                    ? 1
                    : 0)
        .description("Whether the Lease named by schedulerLease is fresh; 1 when none is named")
        .register(meters);
    Gauge.builder(
            "usher.agents.dead",
            () -> watch.current().map(fleet -> fleet.deadAgents().count()).orElse(0L))
        .description("Nodes whose agent's Lease has expired")
        .register(meters);
    BiConsumer<String, ToLongFunction<Fleet>> nodes =
        gauges("usher.nodes", "Nodes, by what their GPUs are good for", watch, meters);
    nodes.accept("no_gpu", fleet -> fleet.nodes().size() - fleet.gpuNodes().count());
    for (String state : List.of("ready", "unknown", "unhealthy", "upgrading", "not_ready")) {
      nodes.accept(
          state,
          fleet -> fleet.gpuNodes().filter(node -> stateOf(node.node()).equals(state)).count());
    }
    BiConsumer<String, ToLongFunction<Fleet>> gpus =
        gauges("usher.gpus", "Units of GPU resources", watch, meters);
    gpus.accept("free", fleet -> new GpuCounter(fleet, tolerations).total().free());
    gpus.accept("held", fleet -> new GpuCounter(fleet, tolerations).total().held());
    gpus.accept("stranded", fleet -> new GpuCounter(fleet, tolerations).total().stranded());
    gpus.accept("unhealthy", fleet -> new GpuCounter(fleet, tolerations).total().unhealthy());
    BiConsumer<String, ToLongFunction<Fleet>> pods =
        gauges("usher.pods", "GPU pods that have not finished", watch, meters);
    pods.accept("waiting", fleet -> fleet.waiting().size());
    pods.accept(
        "placed", fleet -> fleet.nodes().stream().mapToLong(node -> node.pods().size()).sum());
    Gauge.builder(
            "usher.pods.unmutated",
            () ->
                watch.current().stream()
                    .flatMap(fleet -> fleet.pods().stream())
                    .filter(
                        pod ->
                            !pod.mutated()
                                && !pod.pod().isMirror()
                                && !pod.pod().status().finished())
                    .count())
        .description("GPU pods that slipped past the webhook and have not finished")
        .register(meters);
    Gauge.builder("usher.pods.unfit", () -> watch.current().map(FleetMetrics::unfit).orElse(0L))
        .description("Waiting GPU pods that no node would take even if it were empty")
        .register(meters);
    Gauge.builder(
            "usher.nodes.upgrade.failed",
            () ->
                watch.current().stream()
                    .flatMap(Fleet::gpuNodes)
                    .filter(it -> it.node().facts().upgradeFailed())
                    .count())
        .description("Nodes whose driver upgrade has failed")
        .register(meters);
    var breakdown = new GpuBreakdown(tolerations, meters);
    return () ->
        watch
            .current()
            .ifPresent(
                fleet -> {
                  breakdown.update(fleet);
                  breakdown.updateIdle(fleet, Instant.now());
                });
  }

  private static long unfit(Fleet fleet) {
    var filter = new NodeFilter();
    Map<Object, Boolean> alike = new HashMap<>();
    return fleet.waiting().stream()
        .filter(
            tracked ->
                alike.computeIfAbsent(
                    tracked.equivalenceKey(fleet.cluster()),
                    first -> Replicas.noNodeFits(tracked, fleet, filter)))
        .count();
  }

  private static String stateOf(Node node) {
    return switch (Availability.of(node)) {
      case NOT_READY -> "not_ready";
      case UNHEALTHY -> "unhealthy";
      case UPGRADE_FAILED, UPGRADING -> "upgrading";
      case CLOSED, CORDONED, TAINTED, OPEN ->
          node.facts().capabilities().isEmpty() || node.facts().driver() == null
              ? "unknown"
              : "ready";
    };
  }

  private static BiConsumer<String, ToLongFunction<Fleet>> gauges(
      String name, String description, FleetView view, MeterRegistry meters) {
    return (state, count) ->
        Gauge.builder(name, () -> view.current().map(count::applyAsLong).orElse(0L))
            .description(description)
            .tag("state", state)
            .register(meters);
  }
}
