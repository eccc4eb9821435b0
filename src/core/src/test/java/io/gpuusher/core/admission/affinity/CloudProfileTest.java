package io.gpuusher.core.admission.affinity;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CloudProfileTest {
  private static final String GKE = "cloud.google.com/gke-accelerator";
  private static final String TYPE = "node.kubernetes.io/instance-type";

  private final AffinityPlanner planner = planner(AffinityMode.AUTO);

  private static AffinityPlanner planner(AffinityMode mode) {
    return new AffinityPlanner(Catalogue.BUILT_IN, mode, false);
  }

  private static PodBuilder demanding() {
    return pod("p")
        .needs("features", "fp8")
        .needs("min-cuda", "12.4")
        .needs("min-gpu-memory", "40G");
  }

  private static Fleet fleet(NodeBuilder... nodes) {
    return Fixtures.fleet(Stream.of(nodes).map(NodeBuilder::build).toList());
  }

  private AffinityPlan plan(PodBuilder pod, Fleet fleet, boolean hasExtender) {
    return planner.plan(pod.tracked().needs(), pod.build(), fleet, hasExtender);
  }

  private static Stream<String> keys(AffinityPlan plan) {
    return plan.requirements().map(Requirement::key).distinct();
  }

  @Property(seed = "2026", tries = 200)
  void excludesTheSameNodesAsTheFullAffinity(
      @ForAll long seed, @ForAll boolean bareMetal, @ForAll boolean hasExtender) {
    AffinityCase random = AffinityCase.of(seed);
    Fleet fleet =
        Fixtures.fleet(
            random.nodes().stream()
                .filter(node -> !bareMetal || !node.labels().containsKey(GKE))
                .toList());
    Pod pod = random.pod();
    Needs needs = NeedsResolver.DEFAULT.resolve(pod, null).needs();

    AffinityPlan small = planner.plan(needs, pod, fleet, hasExtender);
    AffinityPlan full = planner.demands(needs, pod.demand(), fleet);

    fleet.nodes().stream()
        .map(state -> state.node().labels())
        .forEach(labels -> assertThat(small.allows(labels)).isEqualTo(full.allows(labels)));
    assertThat(random.nodes())
        .as("a node that joins later is not excluded wrongly")
        .map(Node::labels)
        .allMatch(labels -> small.allows(labels) || !full.allows(labels));
  }

  @Test
  void namesOnBareMetalOnlyWhatExcludesANode() {
    NodeBuilder fit = node("fit").h100().driver("570.1").label(TYPE, "k3s");

    assertThat(plan(demanding(), fleet(fit), true).demandsNothing()).isTrue();
    assertThat(plan(demanding(), fleet(fit, node("t4").t4().driver("570.1")), true).alternatives())
        .containsExactly(
            List.of(
                Requirement.notIn(DiscoveryLabels.CAPABILITY_MAJOR, List.of("7")),
                Requirement.notIn("nvidia.com/gpu.memory", List.of("15360"))));
  }

  @Test
  void withoutAnExtenderItAlsoExcludesNodesThatJoinLater() {
    AffinityPlan plan = plan(demanding(), fleet(node("fit").h100().driver("570.1")), false);

    assertThat(plan.allows(node("t4").t4().build().labels())).isFalse();
    assertThat(keys(plan)).allMatch(key -> key.startsWith("nvidia.com/"));
  }

  @ParameterizedTest
  @CsvSource({
    "cloud.google.com/gke-nodepool,cpu," + GKE + ",nvidia-tesla-t4,",
    TYPE + ",m5.large," + TYPE + ",g4dn.xlarge,",
    TYPE + ",Standard_D2s_v3," + TYPE + ",Standard_NC6s_v3,",
    "karpenter.k8s.aws/instance-family,m5,karpenter.k8s.aws/instance-gpu-name,t4," + TYPE,
    "eks.amazonaws.com/compute-type,auto,eks.amazonaws.com/instance-gpu-name,t4," + TYPE
  })
  void aCloudWithoutGpuNodesNamesItsOwnLabelsOnly(
      String sign, String value, String key, String unfit, String also) {
    AffinityPlan plan = plan(demanding(), fleet(node("cpu").gpus(0).label(sign, value)), true);

    assertThat(plan.allows(Map.of(key, unfit))).isFalse();
    assertThat(plan.allows(Map.of(DiscoveryLabels.DRIVER_BRANCH, "535"))).isFalse();
    assertThat(plan.allows(Map.of())).isTrue();
    assertThat(keys(plan)).isSubsetOf(key, also, DiscoveryLabels.DRIVER_BRANCH, AgentLabels.DRIVER);
    assertThat(plan.allows(Map.of(TYPE, "Standard_NC6s_v3")))
        .isEqualTo(!value.startsWith("Standard_"));
  }

  @Test
  void addsNothingOnAutopilotBesideAComputeClassOrWhenToldNever() {
    NodeBuilder standard = node("gke-a").label(GKE, "nvidia-tesla-t4");
    NodeBuilder autopilot = node("gk3-a").label(GKE, "nvidia-tesla-t4");
    PodBuilder classed =
        demanding()
            .constraints(
                new NodeConstraints(
                    Map.of("cloud.google.com/compute-class", "gpus"),
                    List.of(),
                    List.of(),
                    false,
                    false));

    assertThat(plan(demanding(), fleet(standard, autopilot), false).demandsNothing()).isFalse();
    assertThat(plan(demanding(), fleet(autopilot), false).demandsNothing()).isTrue();
    assertThat(plan(classed, fleet(standard), false).demandsNothing()).isTrue();
    assertThat(planner(AffinityMode.NEVER).mayAddTo(demanding().build(), fleet(standard)))
        .isFalse();
  }
}
