package io.gpuusher.core.scheduling.packing;

import static io.gpuusher.core.Fixtures.GPU;
import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PackingTest {
  private static final Fleet NO_NODES = Fixtures.fleet(List.of());

  private final Packing packing = new Packing(new NodeFilter());

  private void learn(PodBuilder... pods) {
    packing.learn(NO_NODES, Arrays.stream(pods).map(PodBuilder::tracked));
    packing.review();
  }

  private FreeCapacity capacity(Node node) {
    return new FreeCapacity(
        node.allocatable(),
        packing.eligibleClassesOf(node, EligiblePodClasses.UNKNOWN).bits(),
        null,
        new FreeGpus(0, 0));
  }

  private static Resources oneGpu(long cpuMilli) {
    return new Resources(cpuMilli, 0, Map.of(GPU, 1L));
  }

  @Test
  void aRequestThatStrandsGpusForLackOfCpuLosesThemToo() {
    learn(pod("p").requests(8_000, 0));
    FreeCapacity tight = capacity(node("tight").gpus(3).allocatable(24_000, 1).build());
    FreeCapacity ample = capacity(node("ample").gpus(3).allocatable(64_000, 1).build());
    Prices prices = packing.price(Map.of(tight, 1, ample, 1));

    // Six slots share all of the demand: one is lost on the ample node, and three on the tight one.
    assertThat(prices.loss(ample, oneGpu(24_000))).isEqualTo(Math.round(1e12 / 6));
    assertThat(prices.loss(tight, oneGpu(24_000))).isGreaterThanOrEqualTo(Math.round(1e12 / 2));
  }

  @Test
  void aSlotIsDearerWhereFewNodesOfferIt() {
    learn(pod("any"), pod("picky").needs("features", "fp8"));
    FreeCapacity common = capacity(node("t4").t4().build());
    FreeCapacity rare = capacity(node("h100").h100().build());
    Prices prices = packing.price(Map.of(common, 9, rare, 1));

    assertThat(prices.loss(common, oneGpu(0))).isEqualTo(Math.round(1e12 * 0.05));
    assertThat(prices.loss(rare, oneGpu(0))).isEqualTo(Math.round(1e12 * 0.55));
  }

  @Test
  void theExampleOfThePackageCommentHolds() {
    learn(
        pod("a").requests(8_000, 0),
        pod("b").requests(8_000, 0),
        pod("c").requests(8_000, 0),
        pod("picky").requests(8_000, 0).needs("features", "fp8"));
    FreeCapacity t = capacity(node("t").t4().gpus(4).allocatable(32_000, 1).build());
    FreeCapacity h = capacity(node("h").h100().gpus(4).allocatable(128_000, 1).build());
    Prices prices = packing.price(Map.of(t, 1, h, 1));

    // The margin is the assumed demand for 2 and 4 GPUs, which the example leaves out.
    assertThat(prices.loss(t, oneGpu(8_000)) / 1e12).isCloseTo(0.094, within(0.002));
    assertThat(prices.loss(h, oneGpu(8_000)) / 1e12).isCloseTo(0.156, within(0.002));
    assertThat(prices.loss(t, oneGpu(32_000)) / 1e12).isCloseTo(0.375, within(0.002));
    assertThat(prices.loss(h, oneGpu(32_000)) / 1e12).isCloseTo(0.156, within(0.002));
  }

  @Test
  void podsOfManyImagesWithTheSameNeedsAreOneDemand() {
    learn(
        IntStream.range(0, 500)
            .mapToObj(at -> pod("p" + at).image("a.test/build-" + at + ":cuda12.2"))
            .toArray(PodBuilder[]::new));
    FreeCapacity board = capacity(node("h100").h100().gpus(1).build());

    assertThat(packing.price(Map.of(board, 1)).loss(board, oneGpu(0))).isEqualTo((long) 1e12);
  }

  @Test
  void remembersOnlyRecentPodsAndEachOnce() {
    Node t4 = node("t4").t4().build();
    learn(pod("picky").needs("features", "fp8"), pod("picky").needs("features", "fp8"));
    assertThat(packing.podsKnown()).isOne();
    EligiblePodClasses before = packing.eligibleClassesOf(t4, EligiblePodClasses.UNKNOWN);
    assertThat(before.bits()).isEqualTo(PodClassIndex.EVERYWHERE);

    learn(
        IntStream.range(0, Demand.WINDOW).mapToObj(at -> pod("p" + at)).toArray(PodBuilder[]::new));

    assertThat(packing.podsKnown()).isEqualTo(Demand.WINDOW);
    assertThat(packing.eligibleClassesOf(t4, before).bits())
        .isEqualTo(PodClassIndex.EVERYWHERE | 1);
  }
}
