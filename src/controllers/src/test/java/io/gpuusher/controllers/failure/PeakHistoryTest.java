package io.gpuusher.controllers.failure;

import static io.gpuusher.controllers.failure.PodYaml.pod;
import static io.gpuusher.core.Fixtures.node;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.history.History;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests when a measured peak lowers the GPU memory that history asks for, and when it must not. */
class PeakHistoryTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final Instant HOUR_AGO = NOW.minusSeconds(3600);
  private static final Duration MONTH = Duration.ofDays(30);
  private static final String WHOLE_CARD = "81920Mi";
  private static final CardUse SMALL = typical(8192);

  private final FleetBuilder builder = new FleetBuilder(Catalogue.BUILT_IN);
  private Instant now = NOW;

  private static CardUse typical(long peakMiB) {
    return new CardUse(peakMiB, false, false, null, null, 0);
  }

  private static PodYaml web(String name) {
    return pod(name).ofDeployment("web", "abc");
  }

  private void report(String node, String holder, UseReport use) {
    builder.putNode(node(node).a100().devices(device(holder, use)).build());
  }

  private static Device device(String holder, UseReport use) {
    return new Device(
            0,
            "GPU-0",
            holder.isEmpty() ? "" : "team/" + holder,
            "",
            true,
            false,
            "",
            null,
            StatedFacts.NONE)
        .withUse(use);
  }

  private void run(PodYaml yaml, String node, CardUse use) {
    Pod pod = put(yaml.on(node));
    report(node, pod.name(), new UseReport(use, "", "", 0));
  }

  private Pod put(PodYaml yaml) {
    Pod pod = yaml.read();
    builder.putPod(new TrackedPod(pod, Needs.NONE, true));
    return pod;
  }

  private History history() {
    now = now.plusSeconds(1);
    builder.reviewHistory(now, MONTH);
    return builder.history();
  }

  private static String askedBy(History history, PodYaml successor) {
    Pod pod = successor.read();
    return NeedsResolver.DEFAULT.resolve(pod, null, history.of(pod)).needs().all().stream()
        .filter(need -> need.source().kind() == Source.Kind.HISTORY)
        .map(Need::value)
        .collect(joining());
  }

  private String asked() {
    return askedBy(history(), web("next"));
  }

  static Stream<Arguments> evidence() {
    String same = "example.test/app:1";
    return Stream.of(
        argumentSet("a typical peak, with its margin", same, SMALL, "11Gi"),
        argumentSet(
            "a provisional peak", same, new CardUse(8192, true, false, null, null, 0), WHOLE_CARD),
        argumentSet(
            "a missed start", same, new CardUse(8192, false, true, null, null, 0), WHOLE_CARD),
        argumentSet(
            "a pod that was only seen idle",
            same,
            new CardUse(8192, false, false, HOUR_AGO, null, 0),
            WHOLE_CARD),
        argumentSet("no memory in use", same, typical(0), WHOLE_CARD),
        argumentSet("the share that JAX takes", same, typical(61_440), WHOLE_CARD),
        argumentSet("vLLM with a small share", "vllm/vllm-openai:v0.8.5", SMALL, WHOLE_CARD),
        argumentSet("SGLang", "lmsysorg/sglang:v0.4.6", SMALL, WHOLE_CARD),
        argumentSet("TensorFlow", "tensorflow/tensorflow:2.16.1-gpu", SMALL, WHOLE_CARD),
        argumentSet("JAX", "nvcr.io/nvidia/jax:25.01-py3", SMALL, WHOLE_CARD));
  }

  @ParameterizedTest
  @MethodSource("evidence")
  void onlyGoodEvidenceLowersTheSize(String image, CardUse use, String asked) {
    run(web("p").image(image).readySince(HOUR_AGO), "a", use);

    assertThat(askedBy(history(), web("next").image(image))).isEqualTo(asked);
  }

  @Test
  void aPeakThatArrivesLaterCountsAndOutlivesItsPodAndTheReplica() {
    run(web("p").readySince(HOUR_AGO), "a", new CardUse(512, true, false, null, null, 0));
    History stored = History.NONE.updatedBy(history(), MONTH, now);
    assertThat(askedBy(stored, web("next"))).isEqualTo(WHOLE_CARD);

    report("a", "p", new UseReport(SMALL, "", "", 0));
    stored = stored.updatedBy(history(), MONTH, now);
    builder.removePod("uid-p");
    report("a", "", UseReport.NONE);

    assertThat(asked()).isEqualTo("11Gi");
    assertThat(askedBy(stored, web("next"))).isEqualTo("11Gi");
  }

  @Test
  void aNewRevisionDoesNotInheritThePeak() {
    run(web("p").readySince(HOUR_AGO), "a", SMALL);

    assertThat(
            askedBy(
                history(), pod("next").ofDeployment("web", "def").container("args: [--batch=512]")))
        .isEqualTo(WHOLE_CARD);
  }

  @Test
  void theBusiestReplicaDecidesHoweverBrieflyItWasMeasured() {
    run(web("p").readySince(HOUR_AGO), "a", SMALL);
    assertThat(asked()).isEqualTo("11Gi");

    run(web("q").readySince(NOW), "b", new CardUse(30_720, true, true, null, null, 0));
    assertThat(asked()).isEqualTo("39Gi");
  }

  @Test
  void aPeakInTheLastMinutesCountsAlthoughThePodIsDeletedFirst() {
    run(web("p").readySince(HOUR_AGO), "a", SMALL);
    history();
    builder.removePod("uid-p");
    assertThat(asked()).isEqualTo("11Gi");

    report("a", "", new UseReport(null, "", "uid-p", 30_720));
    assertThat(asked()).isEqualTo("39Gi");
  }

  @Test
  void oneFailureOnASmallerGpuEndsTheBenefitForGood() {
    run(web("p").readySince(HOUR_AGO), "a", SMALL);
    History stored = History.NONE.updatedBy(history(), MONTH, now);

    builder.putNode(node("t4").t4().build());
    put(web("q").on("t4").crashed(now, ""));
    assertThat(asked()).isEqualTo(WHOLE_CARD);

    builder.removePod("uid-q");
    history();
    builder.restoreHistory(stored);
    assertThat(asked()).as("beside an older copy from the store").isEqualTo(WHOLE_CARD);
    assertThat(askedBy(stored.updatedBy(history(), MONTH, now), web("next"))).isEqualTo(WHOLE_CARD);
  }

  @ParameterizedTest
  @CsvSource({
    "8192, 8192, 11Gi, false",
    "8192, 14848, 20Gi, true",
    "30720, 8192, 39Gi, true",
    "71680, 8192, 76185Mi, true"
  })
  void aServerThatStaysReadyLeavesTheSmallerGpuOnceAPeakOutgrowsIt(
      long onLargeMiB, long onSmallMiB, String asked, boolean doubted) {
    run(web("p").readySince(HOUR_AGO), "a", SMALL);
    assertThat(asked()).isEqualTo("11Gi");

    put(web("q").on("t4").readySince(HOUR_AGO));
    Node small =
        node("t4").t4().devices(device("q", new UseReport(typical(onSmallMiB), "", "", 0))).build();
    builder.putNode(small);
    report("a", "p", new UseReport(typical(onLargeMiB), "", "", 0));

    assertThat(asked()).isEqualTo(asked);
    assertThat(effectsOn(small)).isEqualTo(doubted ? List.of(Effect.MEDIUM_DOUBT) : List.of());
    assertThat(effectsOn(node("h100").h100().build())).isEmpty();
  }

  @Test
  void aPeakRaisesNothingForAWorkloadThatOnlyRanOnOneSize() {
    run(web("p").readySince(HOUR_AGO), "a", typical(79_872));

    assertThat(asked()).isEqualTo(WHOLE_CARD);
  }

  private List<Effect> effectsOn(Node node) {
    Pod next = web("next").read();
    Needs needs = NeedsResolver.DEFAULT.resolve(next, null, history().of(next)).needs();
    return new NodeFilter()
        .checkFacts(new PodRequirements(needs, next.demand(), ""), node.facts()).reasons().stream()
            .map(Reason::effect)
            .toList();
  }

  @Test
  void theLoweredSizeOnlyDoubtsAndOnlyTheGpusBelowIt() {
    run(web("p").readySince(HOUR_AGO), "a", typical(12_288));

    assertThat(effectsOn(node("t4").t4().build())).containsExactly(Effect.MEDIUM_DOUBT);
    assertThat(effectsOn(node("l4").product("NVIDIA-L4").driver("550.54.15").build())).isEmpty();
  }
}
