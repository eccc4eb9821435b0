package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.core.scheduling.Scheduling.board;
import static io.gpuusher.core.scheduling.Scheduling.held;
import static io.gpuusher.core.scheduling.Scheduling.linkedPair;
import static io.gpuusher.core.scheduling.Scheduling.running;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FilterTest {
  private final Scheduling mixed =
      new Scheduling(node("a100").a100(), node("bare"), node("t4").t4());

  @Test
  void appliesTheRules() {
    assertThat(mixed.filter(pod("p").needs("features", "bf16")))
        .isEqualTo(
            Map.of("a100", "passes", "bare", "FactUnknown", "t4", "ComputeCapabilityTooLow"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"warn", "audit"})
  void refusesNothingUnlessEnforced(String mode) {
    assertThat(mixed.filter(linkedPair("p").needs("features", "bf16").needs("mode", mode)))
        .isEqualTo(Map.of("a100", "passes", "bare", "passes", "t4", "passes"));
  }

  @Test
  void knowsNothingOfANodeThatTheWatchHasNotShown() {
    Candidates stranger = Candidates.named(mixed.fleet.snapshot(), List.of("new"));

    assertThat(mixed.placement.filter(pod("p").tracked(), stranger).passes(0)).isTrue();
    assertThat(
            mixed
                .placement
                .filter(pod("q").needs("features", "bf16").tracked(), stranger)
                .passes(0))
        .isFalse();
    assertThat(mixed.placement.filter(pod("r").image("a.test/b:cu124").tracked(), stranger))
        .as("an inferred need waits for the watch")
        .matches(FilterResult::hasReservation);
  }

  static Stream<Arguments> nodes() {
    String weak = "InterconnectTooWeak";
    return Stream.of(
        argumentSet("a pair is free", pairs().devices(held("x", "y", "", "")), "passes"),
        argumentSet("halves are free", pairs().devices(held("x", "", "", "y")), weak),
        argumentSet("a holder is gone", pairs().devices(held("x", "y", "gone", "")), "passes"),
        argumentSet("a holder is not listed", pairs().devices(held("x", "", "", "")), weak),
        argumentSet("no agent", pairs(), weak),
        argumentSet("an NVSwitch", board("n", Topology.nvSwitch(4, 18)), "passes"),
        argumentSet("no NVLink", board("n", Boards.pcie(4)), weak),
        argumentSet("no topology", node("n").gpus(4), "FactUnknown"),
        argumentSet("a bad topology", node("n").gpus(4).topology("GPU0 GPU1"), "FactUnknown"),
        argumentSet(
            "GKE picks at random",
            board("n", Boards.pairs(8)).label("cloud.google.com/gke-accelerator", "nvidia-l4"),
            weak));
  }

  @ParameterizedTest
  @MethodSource("nodes")
  void promisesAPairBesideTwoHolders(NodeBuilder node, String answer) {
    var stage = new Scheduling(node).put(running(pod("x"), "n"), running(pod("y"), "n"));

    assertThat(stage.filter(linkedPair("p"))).isEqualTo(Map.of("n", answer));
  }

  @Test
  void oneGpuNeedsNoLink() {
    assertThat(new Scheduling(node("n")).filter(linkedPair("p").gpus(1)))
        .containsEntry("n", "passes");
  }

  @Test
  void migSlicesAreNeverLinked() {
    String slice = "nvidia.com/mig-1g.10gb";
    var stage = new Scheduling(board("n", Topology.nvSwitch(8, 18)).gpus(slice, 7));

    assertThat(stage.filter(linkedPair("p").gpus(slice, 2)))
        .containsEntry("n", "InterconnectTooWeak");
  }

  @Test
  void aShortlistPassesTheBestUnlessThePodHasPreferences() {
    var stage =
        new Scheduling(
            new PlacementSettings(2, false, List.of(), 0),
            node("a").gpus(8),
            node("b").gpus(1),
            node("c").gpus(3));

    assertThat(stage.filter(pod("p"))).containsOnlyKeys("b", "c");
    assertThat(stage.filter(pod("q").constraints(Scheduling.PREFERRING))).hasSize(3);
  }

  private static NodeBuilder pairs() {
    return board("n", Boards.pairs(4));
  }
}
