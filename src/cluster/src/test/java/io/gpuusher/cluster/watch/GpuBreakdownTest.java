package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GpuBreakdownTest {
  @Test
  void theSmallestNamespacesShareASeriesAndAnEmptyOneHasNone() {
    var meters = new SimpleMeterRegistry();
    var breakdown = new GpuBreakdown(List.of(), meters);
    List<Node> nodes = List.of(Fixtures.node("n").t4().gpus(200).build());
    Supplier<Map<String, Double>> held =
        () ->
            meters.find("usher.namespace.gpus.held").gauges().stream()
                .collect(Collectors.toMap(it -> it.getId().getTag("pod_namespace"), Gauge::value));

    breakdown.update(
        Fixtures.fleet(
            nodes,
            IntStream.range(0, 60)
                .mapToObj(
                    at ->
                        Fixtures.pod("p" + at)
                            .namespace("n" + at)
                            .gpus(at == 9 ? 5 : 1)
                            .on("n")
                            .tracked())
                .toArray(TrackedPod[]::new)));
    assertThat(held.get())
        .hasSize(GpuBreakdown.MAX_NAMES + 1)
        .containsEntry("n9", 5.0)
        .containsEntry("(other)", 10.0);
    assertThat(
            meters
                .get("usher.model.gpus")
                .tags("model", "Tesla-T4", "state", "held")
                .gauge()
                .value())
        .isEqualTo(64);

    breakdown.update(Fixtures.fleet(nodes));
    assertThat(held.get()).isEmpty();
  }
}
