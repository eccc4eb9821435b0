package io.gpuusher.e2e.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.OrphanedClaim;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.scheduling.Candidates;
import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Nomination;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.DraJson.Gpu;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.insight.simulate.Policy;
import io.gpuusher.insight.simulate.Scenario;
import io.gpuusher.insight.simulate.Trace;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** Verdicts for pods with claims, and on nodes with ResourceSlices. */
class ClaimsTest {
  private final DraFleet world =
      new DraFleet().node("mixed", Gpu.T4, Gpu.A100).node(NodeJson.a100("plugin", 2));

  private static PodJson bf16(String name) {
    return PodJson.of(name, 0).needs("features", "bf16");
  }

  @Test
  void aGeneratedClaimIsJudgedByTheBestGpuAndAnyOtherByTheWorst() {
    world.claim("plain", "").servingTheResource();

    assertThat(world.objections(bf16("p").claimFrom("one"), "mixed")).isEmpty();
    assertThat(world.objections(bf16("p").claimFrom("two"), "mixed")).isEqualTo("NotEnoughGpus");
    assertThat(world.verdict(bf16("p").claim("plain"), "mixed").decisive())
        .singleElement()
        .matches(it -> it.fix().contains("selector"));
    assertThat(world.verdict(bf16("p").limit(GpuResources.WHOLE, 1), "mixed").decisive())
        .singleElement()
        .matches(it -> it.fix().contains("takes any GPU"));
    assertThat(world.objections(PodJson.of("p", 2), "mixed")).isEmpty();
  }

  @Test
  void aNodeServesOnlyTheWayOfAskingThatItHas() {
    assertThat(world.objections(PodJson.of("p", 0).claimFrom("one"), "plugin"))
        .isEqualTo("GpuResourceMissing");
    assertThat(world.objections(PodJson.of("p", 1), "mixed")).isEqualTo("GpuResourceMissing");
  }

  @Test
  void aPodWaitsWhileTheOnlyGpuThatSuitsItIsHeld() {
    world
        .claim("held", "mixed", "gpu-1")
        .pod(PodJson.of("holder", 0).claim("held").spec("nodeName: mixed"));

    assertThat(world.objections(bf16("p").claimFrom("one"), "mixed")).isEqualTo("GpusInUse");
    assertThat(world.objections(PodJson.of("p", 0).claimFrom("one"), "mixed")).isEmpty();
  }

  @Test
  void podsThatShareAClaimHoldItsGpuOnceAndAreJudgedByIt() {
    world.node("other", Gpu.A100, Gpu.A100).claim("team", "mixed", "gpu-1");
    Stream.of("a", "b", "c")
        .forEach(name -> world.pod(bf16(name).claim("team").spec("nodeName: mixed")));

    NodeState state = world.fleet().node("mixed").orElseThrow();
    assertThat(new GpuCounter(world.fleet(), List.of()).count(state))
        .isEqualTo(new GpuCounts(1, 1, 0, 0));
    assertThat(world.objections(bf16("d").claim("team"), "mixed")).isEmpty();
    assertThat(world.objections(bf16("d").claim("team"), "other")).isEqualTo("NodeNameMismatch");
    assertThat(world.claim("old", "mixed", "gpu-0").objections(bf16("d").claim("old"), "mixed"))
        .isEqualTo("ComputeCapabilityTooLow");
  }

  @Test
  void aClaimThatNoPodUsesHoldsItsGpuUntilItGoes() {
    Supplier<NodeState> node = () -> world.fleet().node("mixed").orElseThrow();
    world.claim("left", "mixed", "gpu-1");

    assertThat(node.get().orphans()).extracting(OrphanedClaim::key).containsExactly("default/left");
    assertThat(new GpuCounter(world.fleet(), List.of()).count(node.get()))
        .isEqualTo(new GpuCounts(1, 1, 0, 0));
    assertThat(world.objections(bf16("p").claimFrom("one"), "mixed")).isEqualTo("GpusInUse");
    assertThat(world.objections(bf16("p").claim("left"), "mixed")).isEmpty();

    PodJson user = PodJson.of("user", 0).claim("left");
    world.pod(user);
    assertThat(node.get().orphans()).as("while the pod is being bound").isEmpty();
    world.pod(user.spec("nodeName: mixed"));
    assertThat(node.get().free().totalGpus()).isEqualTo(1);
    user.json().putObject("status").put("phase", "Succeeded");
    world.pod(user);
    assertThat(node.get().orphans()).hasSize(1);

    world.withoutClaim("left");
    assertThat(node.get()).isEqualTo(NodeState.empty(node.get().node()));
  }

  @Test
  void aPodBecomesAGpuPodWhenItsTemplateComesAndKeepsItsDevicesWhenItsClaimGoes() {
    world.pod(PodJson.of("early", 0).claimFrom("late"));
    assertThat(world.fleet().pod("early")).isEmpty();
    assertThat(world.template("late", DraJson.request(GpuResources.DRIVER, 2)).fleet().waiting())
        .singleElement()
        .matches(it -> it.pod().demand().total() == 2);

    world
        .claim("own", "mixed", "gpu-1")
        .pod(PodJson.of("done", 0).claim("own").spec("nodeName: mixed"))
        .claim("own", "")
        .withoutClaim("own");
    assertThat(world.fleet().pod("done").orElseThrow().pod().demand().claimed().devices())
        .containsExactly("gpu-1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      exactly: {deviceClassName: compute-domain-default-channel.nvidia.com}                          | 0
      exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All, adminAccess: true}             | 0
      exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}                                | 1
      firstAvailable: [{deviceClassName: gpu.nvidia.com, count: 3}, {deviceClassName: mig.nvidia.com, count: 2}] | 2
      """)
  void onlyGpusThatAreHeldCount(String request, long gpus) {
    world.template("t", "{name: gpu, %s}".formatted(request));

    assertThat(world.track(PodJson.of("p", 0).claimFrom("t")).pod().demand().total())
        .isEqualTo(gpus);
  }

  @Test
  void containersThatShareAClaimEachHaveItsGpusAndThePodHasThemOnce() {
    PodJson pod = PodJson.of("p", 0).claimFrom("two");
    pod.json()
        .withArray("/spec/containers")
        .add(Api.yaml("{name: twin, resources: {claims: [{name: gpu}]}}"))
        .add(Api.yaml("name: proxy"));

    PodSpec spec = world.track(pod).pod().spec();
    assertThat(spec.containers()).extracting(Container::gpuCount).containsExactly(2L, 2L, 0L);
    assertThat(spec.demand().asWritten()).isEqualTo(Map.of(GpuResources.DRIVER, 2L));
  }

  @Test
  void aPoolIsItsSlicesOfTheNewestGenerationLessTheTaintedDevices() {
    ObjectNode first = DraJson.slice("mixed", List.of(Gpu.H100, Gpu.H100));
    first.withObject("/spec/pool").put("generation", 2);
    ObjectNode second = first.deepCopy();
    second
        .withObject("/spec/devices/0")
        .put("name", "gpu-2")
        .set("taints", Api.yaml("t: [{key: gpu.nvidia.com/xid, effect: NoSchedule}]").get("t"));
    second
        .withObject("/spec/devices/1")
        .put("name", "gpu-3")
        .set("taints", Api.yaml("t: [{key: gpu.nvidia.com/unmonitored, effect: None}]").get("t"));

    NodeState state =
        world.slice("first", first).slice("second", second).fleet().node("mixed").orElseThrow();
    assertThat(state.node().facts().model()).isEqualTo(Gpu.H100.product());
    assertThat(new GpuCounter(world.fleet(), List.of()).count(state))
        .isEqualTo(new GpuCounts(0, 3, 0, 1));
    assertThat(
            world
                .slice("first", null)
                .slice("second", null)
                .slice("mixed", null)
                .fleet()
                .gpuNodes())
        .extracting(NodeState::name)
        .containsExactly("plugin");
  }

  @Test
  void aMigDeviceHasItsOwnMemoryAndClass() {
    ObjectNode slice = DraJson.slice("mixed", List.of(Gpu.T4, Gpu.A100));
    slice.withObject("/spec/devices/1/attributes/profile").put("string", "1g.10gb");
    slice.withObject("/spec/devices/1/capacity/memory").put("value", "9728Mi");
    world.slice("mixed", slice).template("mig", DraJson.request(GpuResources.MIG_CLASS, 1));

    assertThat(world.verdict(bf16("p").claimFrom("mig"), "mixed")).isEqualTo(Verdict.FITS);
    assertThat(world.objections(bf16("p").claimFrom("one"), "mixed"))
        .isEqualTo("ComputeCapabilityTooLow");
    assertThat(
            world.objections(
                PodJson.of("p", 0).needs("min-gpu-memory", "12G").claimFrom("mig"), "mixed"))
        .isEqualTo("GpuMemoryTooSmall");
  }

  @Test
  void aFailureIsBlamedOnTheGpuThatThePodHad() {
    world.claim("own", "mixed", "gpu-0");
    Pod pod = world.track(PodJson.of("p", 0).claim("own").spec("nodeName: mixed")).pod();
    Failure failure =
        Failure.beforeStart(
            "main",
            Failure.Origin.CONTAINER,
            Symptom.in(
                    "RuntimeError: CUDA error: no kernel image is available for execution on the device")
                .orElseThrow());

    assertThat(
            AttributedFailure.of(pod, failure, world.fleet(), Instant.EPOCH)
                .orElseThrow()
                .lesson()
                .place()
                .model())
        .isEqualTo("Tesla-T4");
  }

  @Test
  void aPodWaitsForDevicesThatAnotherSchedulerIsChoosingAmong() {
    TrackedPod ours =
        world.track(PodJson.of("ours", 0).claimFrom("one").spec("schedulerName: usher"));
    Supplier<Optional<FilterResult>> answer =
        () ->
            new Placement(PlacementSettings.DEFAULT, InstantSource.fixed(Instant.EPOCH))
                .filterOrWait(
                    ours, Candidates.named(world.fleet(), List.of("mixed")), Duration.ZERO);

    assertThat(answer.get().map(FilterResult::passedCount)).contains(1);
    world.pod(PodJson.of("theirs", 0).claimFrom("one"));
    assertThat(answer.get()).isEmpty();
  }

  @Test
  void aPodIsNominatedOnlyANodeThatServesItsWayOfAsking() {
    world.node("large", Gpu.H100, Gpu.H100, Gpu.H100, Gpu.H100).slice("mixed", null);
    Stream.of("a", "b", "c", "d").forEach(name -> world.pod(PodJson.of(name, 0).claimFrom("one")));
    var placement =
        new Placement(
            new PlacementSettings(0, false, List.of(), 0), InstantSource.fixed(Instant.EPOCH));
    Fleet fleet = world.fleet();
    TrackedPod first = fleet.pod("a").orElseThrow();
    placement.filter(first, Candidates.named(fleet, List.of("large")));

    assertThat(placement.nominateAfter(first.pod(), fleet))
        .extracting(Nomination::node)
        .containsExactly("large", "large");
  }

  @Test
  void aReplayPlacesClaimsOnlyWhereThereAreSlices() {
    Trace trace =
        Trace.of(
            world
                .claim("own", "mixed", "gpu-1")
                .pod(PodJson.of("p", 0).claim("own").spec("nodeName: mixed"))
                .fleet());

    assertThat(trace.gpus()).isEqualTo(4);
    assertThat(Scenario.FILL.run(trace, Policy.USHER, 1).allocated()).isEqualTo(0.5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "priority: 0 | ours",
        "schedulingGroup: {podGroupName: g} | ''",
        "workloadRef: {name: w, podGroup: g} | ''"
      })
  void noMemberOfAPodGroupIsRouted(String field, String scheduler) {
    var settings =
        new AdmissionSettings(
            "", List.of(), Routing.to("ours"), true, false, AdmissionSettings.DEFAULT.affinity());
    Decision decision =
        new Admission(settings, NeedsResolver.DEFAULT, Catalogue.BUILT_IN)
            .decide(world.read(PodJson.of("p", 1).spec(field)), world.fleet());

    assertThat(((Decision.Admitted) decision).mutation().scheduling().schedulerName())
        .isEqualTo(scheduler);
  }
}
