package io.gpuusher.insight;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.admission.affinity.AffinityCase;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Notice;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.doctor.Finding;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.explain.Explanation;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.simulate.Comparison;
import io.gpuusher.insight.simulate.Policy;
import io.gpuusher.insight.simulate.Scenario;
import io.gpuusher.insight.simulate.Trace;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/**
 * Checks that the outputs which need no server agree on each verdict, over many more cases than the
 * end-to-end test can run.
 */
class OneVerdictTest {
  private static final Instant NOW = Instant.EPOCH;
  private static final PodStatus UNSCHEDULABLE =
      new PodStatus(
          "Pending",
          "",
          new PodStatus.Scheduled(false, "Unschedulable", "a volume is not bound", NOW),
          NOW,
          null,
          null,
          null,
          null);
  private static final Admission ADMISSION =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
  private static final Explainer EXPLAINER =
      new Explainer(Decoders.defaults(), ADMISSION, PlacementSettings.DEFAULT);
  private static final Doctor DOCTOR =
      new Doctor(NeedsResolver.DEFAULT, AdmissionSettings.DEFAULT, image -> Optional.empty());

  private static TrackedPod waiting(Pod given, Mutation mutation) {
    Pod pod = mutation.applyTo(given, ClusterFacts.NONE);
    return new TrackedPod(
        pod.withResourceVersion("1").withOwner(null).withStatus(UNSCHEDULABLE),
        mutation.needs(),
        true);
  }

  private static List<Finding> stuck(Fleet fleet) {
    return DOCTOR.examine(fleet, NOW).findings().stream()
        .filter(it -> it.code() == Finding.Code.POD_FITS_NOWHERE)
        .toList();
  }

  @Property(seed = "13", tries = 500)
  void theFacesAgree(@ForAll long seed) {
    AffinityCase random = AffinityCase.of(seed);
    List<Node> nodes = List.of(random.nodes().get(0));
    var admitted = (Decision.Admitted) ADMISSION.decide(random.pod(), Fixtures.fleet(nodes));
    TrackedPod pod = waiting(random.pod(), admitted.mutation());
    Fleet fleet = Fixtures.fleet(nodes, pod);

    Explanation explanation = EXPLAINER.explain(pod, null, false, fleet, NOW);
    Verdict verdict = explanation.workloads().get(0).nodes().get(0).verdict();

    boolean fits = verdict.fitsWhenEmpty();
    List<String> codes =
        fits ? List.of() : verdict.decisive().stream().map(it -> it.code().name()).toList();
    assertThat(admitted.warnings().stream().allMatch(it -> it.startsWith("min-gpu-memory")))
        .as("the webhook: %s", admitted.warnings())
        .isEqualTo(fits && !verdict.hasHighDoubt());
    assertThat(admitted.warnings()).allMatch(it -> (Warning.PREFIX + it).length() <= 256);
    assertThat(admitted.warnings().stream().anyMatch(it -> it.contains("Fix: ")))
        .as("a fix: %s", admitted.warnings())
        .isEqualTo(!fits || verdict.hasHighDoubt());
    assertThat(explanation.text(Detail.BRIEF).lines())
        .hasSizeLessThan(23)
        .allMatch(it -> it.length() <= 100);
    assertThat(admitted.warnings().stream().anyMatch(it -> it.contains("is likely to fail")))
        .as("the webhook's doubt")
        .isEqualTo(fits && verdict.hasHighDoubt());
    assertThat(
            stuck(fleet).stream()
                .flatMap(it -> it.details().stream())
                .map(it -> it.split(":", 2)[0]))
        .as("doctor")
        .containsExactlyInAnyOrderElementsOf(codes);
    assertThat(
            Notice.about(
                    pod,
                    fleet,
                    () -> Diagnosis.of(pod, fleet, new NodeFilter()),
                    () -> Blockers.of(pod, fleet, new NodeFilter()))
                .isEmpty())
        .as("the Event")
        .isEqualTo(fits);
    Trace trace = Trace.of(fleet);
    assertThat(
            Comparison.run(trace, Set.of(Scenario.FILL), Set.of(Policy.USHER), 1, (done, all) -> {})
                    .results()
                    .get(0)
                    .outcome()
                    .allocated()
                > 0)
        .as("the simulator")
        .isEqualTo(fits);
  }

  @Test
  void whereWeKnowNoReasonTheSchedulersIsGiven() {
    Pod given = Fixtures.pod("p").build();
    List<Node> nodes = List.of(Fixtures.node("n").build());
    TrackedPod pod =
        waiting(
            given, ((Decision.Admitted) ADMISSION.decide(given, Fixtures.fleet(nodes))).mutation());

    Explanation explanation = EXPLAINER.explain(pod, null, false, Fixtures.fleet(nodes, pod), NOW);

    assertThat(explanation.fits()).isFalse();
    assertThat(explanation.text(Detail.BRIEF))
        .contains("why: the scheduler says: a volume is not bound", "[SchedulerWaits]");
  }

  @Test
  void aNewDriverIsNoFixForACardThatIsTooSmall() {
    Fleet fleet =
        Fixtures.fleet(
            List.of(Fixtures.node("a").t4().build(), Fixtures.node("b").a100().build()),
            Fixtures.pod("p").needs("min-gpu-memory", "200G").needs("min-cuda", "13.0").tracked());

    assertThat(stuck(fleet))
        .singleElement()
        .extracting(Finding::fix)
        .asString()
        .startsWith("use a larger GPU");
  }

  @Test
  void ourAffinityOnAnOperatorsLabelIsNotBlamedOnThePod() {
    Catalogue own =
        Catalogue.BUILT_IN.extend(
            List.of(new GpuModel("X100", "", new Capability(7, 5), 16384, false, 0, false)),
            List.of(new Catalogue.ModelLabel("example.com/card", "x100", "X100")));
    var builder = new FleetBuilder(own);
    builder.putNode(
        new NodeReader(own, List.of())
            .read(Fixtures.node("x").label("example.com/card", "x100").object()));
    Pod given = Fixtures.pod("p").needs("features", "bf16").build();
    builder.putPod(
        waiting(
            given,
            ((Decision.Admitted)
                    new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, own)
                        .decide(given, builder.snapshot()))
                .mutation()));

    assertThat(stuck(builder.snapshot()))
        .flatExtracting(Finding::details)
        .singleElement()
        .asString()
        .startsWith("ComputeCapabilityTooLow");
  }
}
