package io.gpuusher.core.admission.affinity;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AffinityTest {
  private static AffinityPlan plan(PodBuilder pod, boolean demandLabels, Node... seen) {
    return new AffinityPlanner(Catalogue.BUILT_IN, AffinityMode.ALWAYS, demandLabels)
        .plan(pod.tracked().needs(), pod.build(), Fixtures.fleet(List.of(seen)), true);
  }

  private static boolean admits(AffinityPlan plan, Node node) {
    return NodeConstraints.NONE
        .with(plan.into(List.of()).orElseThrow().applyTo(List.of()), List.of())
        .selects(node.name(), node.labels());
  }

  @Property(seed = "2026", tries = 400)
  void thePatchedPodKeepsExactlyTheNodesThatItShould(
      @ForAll long seed, @ForAll boolean fleetIsKnown) {
    AffinityCase random = AffinityCase.of(seed);
    Admission admission =
        new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
    Fleet fleet = Fixtures.fleet(fleetIsKnown ? random.nodes() : List.of());

    Pod patched =
        ((Decision.Admitted) admission.decide(random.pod(), fleet))
            .mutation()
            .applyTo(random.pod(), ClusterFacts.NONE);

    random.check(patched.spec().constraints());
    assertThat(
            ((Decision.Admitted) admission.decide(patched, fleet))
                .mutation()
                .applyTo(patched, ClusterFacts.NONE))
        .isEqualTo(patched);
  }

  @Test
  void aPodWithoutNeedsGetsNoAffinity() {
    assertThat(plan(pod("p"), true).demandsNothing()).isTrue();
  }

  @Test
  void takesTwoTermsAndLetsUnlabelledNodesPass() {
    AffinityPlan plan =
        plan(
            pod("p")
                .needs("features", "fp8")
                .needs("min-cuda", "12.4")
                .needs("min-gpu-memory", "40G"),
            false);

    assertThat(plan.alternatives()).hasSize(2);
    assertThat(admits(plan, node("n").build())).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "cloud.google.com/gke-accelerator,nvidia-tesla-a100,false",
    "cloud.google.com/gke-accelerator,nvidia-a100-80gb,true",
    "karpenter.k8s.aws/instance-gpu-name,a100,true",
    "eks.amazonaws.com/instance-gpu-name,l40s,false",
    "node.kubernetes.io/instance-type,p4d.24xlarge,false",
    "node.kubernetes.io/instance-type,Standard_NC6s_v3,false",
    "nvidia.com/gpu.memory,40960,false"
  })
  void excludesACloudModelOnlyIfEveryVariantIsUnfit(String key, String value, boolean admitted) {
    assertThat(
            admits(
                plan(pod("p").needs("min-gpu-memory", "60G"), false),
                node("n").label(key, value).build()))
        .isEqualTo(admitted);
  }

  @Test
  void learnsFromTheFleetWhatItsTablesLack() {
    Node odd = node("odd").driver("528.49").memory(12345).build();
    Node better =
        node("better")
            .driver("510.73.08")
            .label("nvidia.com/cuda.runtime-version.full", "11.7")
            .build();

    assertThat(admits(plan(pod("p").needs("min-cuda", "12.4"), false, odd), odd)).isFalse();
    assertThat(admits(plan(pod("p").needs("min-gpu-memory", "16G"), false, odd), odd)).isFalse();
    assertThat(admits(plan(pod("p").needs("min-cuda", "11.7"), false, better), better)).isTrue();
  }

  @Test
  void refuseDemandsLabelsForDeclaredNeedsOnly() {
    AffinityPlan declared = plan(pod("p").needs("min-driver", "535"), true);

    assertThat(admits(declared, node("n").build())).isFalse();
    assertThat(admits(declared, node("n").driver("550.1").build())).isTrue();
    assertThat(admits(declared, node("n").label(DiscoveryLabels.OLD_DRIVER_BRANCH, "550").build()))
        .isTrue();
    assertThat(admits(plan(pod("p").image("a.test/b:cu124"), true), node("n").build())).isTrue();
  }

  @Test
  void termsDoNotMultiplyWithoutBound() {
    AffinityPlan plan = plan(pod("p").needs("features", "fp8"), false);
    IntFunction<List<SelectorTerm>> own =
        count ->
            Collections.nCopies(
                count, new SelectorTerm(List.of(Requirement.exists("zone")), List.of()));

    assertThat(plan.into(own.apply(32)).orElseThrow().applyTo(own.apply(32))).hasSize(64);
    List<SelectorTerm> coarse = plan.into(own.apply(33)).orElseThrow().applyTo(own.apply(33));
    assertThat(coarse)
        .hasSize(33)
        .noneMatch(term -> term.matches("n", node("n").t4().label("zone", "a").build().labels()));
    assertThat(plan.into(coarse).orElseThrow().isEmpty()).isTrue();
    assertThat(plan.into(own.apply(65))).isEmpty();
  }
}
