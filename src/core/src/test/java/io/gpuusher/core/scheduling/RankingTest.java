package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.core.scheduling.Scheduling.board;
import static io.gpuusher.core.scheduling.Scheduling.held;
import static io.gpuusher.core.scheduling.Scheduling.running;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Toleration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RankingTest {
  private static NodeBuilder pair(String link) {
    return node(link).gpus(2).topology(Boards.matrix(2, (a, b) -> link));
  }

  @Test
  void ranksLinks() {
    var stage = new Scheduling(pair("SYS"), pair("NODE"), pair("PHB"), pair("PIX"), pair("NV2"));

    assertThat(stage.scores(pod("p").gpus(2)))
        .isEqualTo(Map.of("NV2", 10, "PIX", 4, "PHB", 3, "NODE", 2, "SYS", 1));
  }

  @Test
  void certaintyOutranksLinks() {
    var stage = new Scheduling(pair("SYS").t4(), pair("NV2"));

    assertThat(stage.scores(pod("p").gpus(2).image("nvidia/cuda:12.2.0-base")))
        .isEqualTo(Map.of("SYS", 10, "NV2", 4));
  }

  @Test
  void warnModeRanksUnfitNodesLastAndAuditRanksNothing() {
    var stage = new Scheduling(node("a100").a100().gpus(8), node("bare"), node("t4").t4());

    assertThat(stage.scores(pod("p").needs("features", "bf16").needs("mode", "warn")))
        .isEqualTo(Map.of("a100", 10, "bare", 4, "t4", 3));
    assertThat(stage.placement.prioritize(pod("q").needs("mode", "audit").tracked(), stage.all()))
        .isEmpty();
  }

  @Test
  void prefersTheNodeWhoseFreeGpusAreAPair() {
    var stage =
        new Scheduling(
                board("a", Boards.pairs(4)).devices(held("v", "", "", "w")),
                board("b", Boards.pairs(4)).devices(held("x", "x", "", "")))
            .put(running(pod("v"), "a"), running(pod("w"), "a"), running(pod("x").gpus(2), "b"));

    assertThat(stage.scores(pod("p").gpus(2))).containsEntry("b", 10);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void linkedPodsFillABoardBeforeTheAgentHasReportedAny(int gpus) {
    Topology links = gpus == 2 ? Boards.pairs(8) : Boards.cubeMesh();
    var stage = new Scheduling(board("a", links), board("b", links));
    List<PodBuilder> pods =
        IntStream.range(0, 8 / gpus).mapToObj(at -> pod("p" + at).gpus(gpus)).toList();

    assertThat(stage.burst(pods)).containsOnly("a");

    pods.forEach(pod -> stage.bind(pod, "a"));
    stage.fleet.removePod("uid-p0");
    assertThat(stage.scores(pod("next").gpus(gpus)))
        .as("once they are bound")
        .containsEntry("a", 10);
  }

  @Test
  void smallPodsLeaveABoardWholeEvenInABurst() {
    var stage = new Scheduling(node("board").gpus(8), node("four").gpus(4), node("two").gpus(2));

    assertThat(stage.burst(IntStream.range(0, 6).mapToObj(at -> pod("p" + at)).toList()))
        .containsExactly("two", "two", "four", "four", "four", "four");
  }

  @Test
  void theyDoSoWhateverPodsCameBefore() {
    var stage = new Scheduling(node("board").gpus(8), node("full").gpus(30), node("three").gpus(3));
    IntStream.range(0, 10).forEach(at -> stage.put(running(pod("t" + at).gpus(3), "full")));

    assertThat(stage.burst(List.of(pod("p")))).containsExactly("three");
  }

  @Test
  void whenABoardMustBeOpenedItIsTheSmallest() {
    var stage =
        new Scheduling(
            node("large").gpus(8).allocatable(128_000, 1L << 40),
            node("small").gpus(8).allocatable(96_000, 1L << 39));
    stage.put(pod("seen").requests(12_000, 0));

    assertThat(stage.burst(List.of(pod("p").requests(16_000, 0)))).containsExactly("small");
  }

  @Test
  void smallPodsLeaveNvLinkPairsAlone() {
    assertThat(new Scheduling(pair("NV2"), pair("SYS")).scores(pod("p"))).containsEntry("SYS", 10);
  }

  @Test
  void plainPodsLeaveTheGpusThatOthersNeed() {
    var stage = new Scheduling(node("h100").h100().gpus(3), node("t4").t4().gpus(4));
    stage.put(running(pod("x").needs("features", "fp8"), "h100"), running(pod("y"), "t4"));

    assertThat(stage.scores(pod("p"))).containsEntry("t4", 10);
  }

  @Test
  void aPreferNoScheduleTaintOutranksPackingUnlessTolerated() {
    NodeBuilder[] nodes = {node("big").gpus(8), node("canary").taint("c", "", "PreferNoSchedule")};
    var tolerant =
        NodeConstraints.NONE.with(List.of(), List.of(new Toleration("c", true, "", "", null)));

    assertThat(new Scheduling(nodes).scores(pod("p"))).containsEntry("big", 10);
    assertThat(new Scheduling(nodes).scores(pod("p").constraints(tolerant)))
        .containsEntry("canary", 10);
  }

  @Test
  void ofEqualNodesOneWins() {
    assertThat(new Scheduling(node("a"), node("b")).scores(pod("p")))
        .isEqualTo(Map.of("a", 10, "b", 9));
  }

  @Test
  void packingYieldsToThePodsOwnPreferences() {
    NodeBuilder[] nodes = {node("big").gpus(8), node("small")};
    var pod = pod("p").constraints(Scheduling.PREFERRING);

    assertThat(new Scheduling(nodes).scores(pod)).isEqualTo(Map.of("big", 10, "small", 10));
    assertThat(new Scheduling(new PlacementSettings(0, true, List.of(), 0), nodes).scores(pod))
        .isEqualTo(Map.of("big", 9, "small", 10));
  }

  @Test
  void theWatchCorrectsAGuess() {
    var stage = new Scheduling(node("a").gpus(4), node("b").gpus(4));
    assertThat(stage.scores(pod("p"))).containsEntry("a", 10);

    assertThat(stage.bind(pod("p"), "b").scores(pod("q"))).containsEntry("b", 10);
  }

  @Test
  void scoresForPeopleAsTheExtenderDoes() {
    var stage =
        new Scheduling(pair("NV2").a100(), pair("SYS").a100(), pair("PIX").t4(), node("one"));
    TrackedPod pod = pod("p").gpus(2).needs("features", "bf16").tracked();

    assertThat(
            new NodeScores(stage.fleet.snapshot(), PlacementSettings.DEFAULT, Scheduling.START)
                .of(pod))
        .map(it -> it.name() + " " + it.fits() + " " + it.score())
        .containsExactly("NV2 true 10", "SYS true 4", "PIX false 0", "one false 0");
  }

  @Test
  void forecastsTheLinkOfABoundPod() {
    var pod = running(pod("p").gpus(2), "n");
    NodeState state =
        new Scheduling(board("n", Boards.pairs(4))).put(pod).fleet.snapshot().nodes().get(0);

    assertThat(new LinkForecasts().expected(state, pod.build())).contains(Link.nvLink(12));
    assertThat(new LinkForecasts().expected(state, pod("one").build())).isEmpty();
  }
}
