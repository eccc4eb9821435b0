package io.gpuusher.cluster.watch;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The gauges of GPUs by model and by namespace. Users choose those names, so the number of series
 * must be bounded: all but the largest {@link #MAX_NAMES} are summed into one.
 *
 * <p>The caller must keep this object for as long as the gauges are read. Micrometer's registry
 * holds the rows of a {@link MultiGauge} weakly, and reports NaN once they have been garbage
 * collected.
 */
final class GpuBreakdown {
  static final int MAX_NAMES = 50;

  /** The name of the summed series. No namespace or label value can contain parentheses. */
  private static final String OTHER = "(other)";

  private final List<Toleration> tolerations;
  private final MultiGauge models;
  private final MultiGauge namespaces;
  private final MultiGauge idle;
  private final MultiGauge idleByNamespace;

  GpuBreakdown(List<Toleration> tolerations, MeterRegistry meters) {
    this.tolerations = tolerations;
    models =
        MultiGauge.builder("usher.model.gpus")
            .description("Units of GPU resources, by the node's model")
            .register(meters);
    namespaces =
        MultiGauge.builder("usher.namespace.gpus.held")
            .description("Units of GPU resources that a namespace's pods hold")
            .register(meters);
    idle =
        MultiGauge.builder("usher.gpus.idle")
            .description("Held units of GPU resources that are idle, by the reason")
            .register(meters);
    idleByNamespace =
        MultiGauge.builder("usher.namespace.gpus.idle")
            .description("Units of GPU resources that a namespace holds and leaves idle")
            .register(meters);
  }

  void updateIdle(Fleet fleet, Instant now) {
    Map<IdleGpus.Reason, Long> byReason = new EnumMap<>(IdleGpus.Reason.class);
    Map<String, Long> byNamespace = new HashMap<>();
    // A namespace that uses all its GPUs has a series of 0, so that its graph has no holes.
    fleet
        .gpuNodes()
        .flatMap(node -> node.pods().stream())
        .forEach(it -> byNamespace.put(it.pod().namespace(), 0L));
    for (IdleGpus gpus : IdleGpus.in(fleet, now)) {
      byReason.merge(gpus.reason(), gpus.gpus(), Long::sum);
      byNamespace.merge(gpus.namespace(), gpus.gpus(), Long::sum);
    }
    idle.register(
        Stream.of(IdleGpus.Reason.values())
            .<MultiGauge.Row<?>>map(
                reason ->
                    MultiGauge.Row.of(
                        Tags.of("reason", reason.name().toLowerCase(Locale.ROOT)),
                        byReason.getOrDefault(reason, 0L)))
            .toList(),
        true);
    idleByNamespace.register(namespaceRows(byNamespace), true);
  }

  void update(Fleet fleet) {
    var counter = new GpuCounter(fleet, tolerations);
    Map<String, GpuCounts> byModel = new HashMap<>();
    Map<String, Long> byNamespace = new HashMap<>();
    for (NodeState node : fleet.gpuNodes().toList()) {
      byModel.merge(
          Text.plain(Phrases.orUnknown(node.node().facts().model()), 80),
          counter.count(node),
          GpuCounts::plus);
      Set<String> counted = new HashSet<>();
      for (TrackedPod tracked : node.pods()) {
        GpuDemand demand = tracked.pod().demand();
        long again = demand.claimed().devices().stream().filter(it -> !counted.add(it)).count();
        byNamespace.merge(tracked.pod().namespace(), demand.total() - again, Long::sum);
      }
    }
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    largest(byModel, it -> it.free() + it.held() + it.stranded() + it.unhealthy(), GpuCounts::plus)
        .forEach(
            (model, gpus) ->
                Map.of(
                        "free",
                        gpus.free(),
                        "held",
                        gpus.held(),
                        "stranded",
                        gpus.stranded(),
                        "unhealthy",
                        gpus.unhealthy())
                    .forEach(
                        (state, count) ->
                            rows.add(
                                MultiGauge.Row.of(
                                    Tags.of("model", model, "state", state), count))));
    models.register(rows, true);
    namespaces.register(namespaceRows(byNamespace), true);
  }

  /** The tag is not {@code namespace}, which Prometheus sets to that of the scraped pod. */
  private static List<MultiGauge.Row<?>> namespaceRows(Map<String, Long> byNamespace) {
    return largest(byNamespace, it -> it, Long::sum).entrySet().stream()
        .<MultiGauge.Row<?>>map(
            it -> MultiGauge.Row.of(Tags.of("pod_namespace", it.getKey()), it.getValue()))
        .toList();
  }

  private static <T> Map<String, T> largest(
      Map<String, T> all, ToLongFunction<T> size, BinaryOperator<T> sum) {
    Map<String, T> kept = new HashMap<>();
    all.entrySet().stream()
        .sorted(
            Comparator.<Map.Entry<String, T>>comparingLong(it -> -size.applyAsLong(it.getValue()))
                .thenComparing(Map.Entry::getKey))
        .forEachOrdered(
            it -> kept.merge(kept.size() < MAX_NAMES ? it.getKey() : OTHER, it.getValue(), sum));
    return kept;
  }
}
