package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.node.UseReport;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GpuBreakdownTest {
  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();

  /**
   * This is a field because a local variable could be garbage collected before the gauges are read.
   */
  private final GpuBreakdown breakdown = new GpuBreakdown(List.of(), meters);

  @Test
  void idleGpusAreCountedByReasonAndByNamespace() {
    Instant now = Instant.parse("2030-01-01T00:00:00Z");
    var use = new CardUse(512, true, false, now.minusSeconds(7200), now, 0);
    Device card =
        new Device(0, "GPU-0", "lab/p", "", true, false, "", null, StatedFacts.NONE)
            .withUse(new UseReport(use, "", "", 0));
    Fleet fleet =
        Fixtures.fleet(
            List.of(Fixtures.node("n").t4().gpus(1).devices(card).build()),
            Fixtures.pod("p").namespace("lab").on("n").tracked());

    breakdown.updateIdle(fleet, now);
    // The registry holds the values weakly, so the breakdown must keep them through a garbage
    // collection.
    System.gc();

    assertThat(meters.find("usher.gpus.idle").gauges())
        .map(it -> it.getId().getTag("reason") + " " + it.value())
        .containsExactlyInAnyOrder("no_work 1.0", "crashing 0.0", "no_pod 0.0");
    assertThat(meters.get("usher.namespace.gpus.idle").tag("pod_namespace", "lab").gauge().value())
        .isEqualTo(1);
  }

  @Test
  void theSmallestNamespacesShareASeriesAndAnEmptyOneHasNone() {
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
