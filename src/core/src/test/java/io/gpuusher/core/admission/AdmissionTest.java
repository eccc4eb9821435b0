package io.gpuusher.core.admission;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.model.Models;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class AdmissionTest {
  private static final ClusterFacts CLASS =
      ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia"));
  private static final Fleet FLEET =
      Fixtures.fleet(
          CLASS,
          List.of(node("t4").t4().label("pool", "old").build(), node("a100").a100().build()));
  private static final AdmissionSettings ROUTING =
      new AdmissionSettings(
          "nvidia", AdmissionSettings.DEFAULT.tolerations(), Routing.to("usher"), true, false);

  private static Decision decide(
      AdmissionSettings settings, Mode mode, PodBuilder pod, Fleet fleet) {
    return new Admission(
            settings,
            new NeedsResolver(
                mode, CudaCompatibility.STRICT, List.of(), ImageConfigs.NONE, Models.NONE),
            Catalogue.BUILT_IN)
        .decide(pod.build(), fleet);
  }

  private static Decision.Admitted admit(PodBuilder pod, Fleet fleet) {
    return (Decision.Admitted) decide(ROUTING, Mode.ENFORCE, pod, fleet);
  }

  private static NodeConstraints selecting(String key, String value) {
    return new NodeConstraints(Map.of(key, value), List.of(), List.of(), false, false);
  }

  @Test
  void leavesOtherPodsAlone() {
    assertThat(
            Stream.of(
                pod("p").gpus(0).needs("features", "nonsense"),
                pod("p").annotation(Pod.MIRROR_ANNOTATION, "x")))
        .allSatisfy(
            pod ->
                assertThat(decide(ROUTING, Mode.ENFORCE, pod, FLEET))
                    .isEqualTo(new Decision.Untouched()));
  }

  @Test
  void givesTheClassOnlyWhereItCanWork() {
    Node without = node("a").handlers("runc").build();

    assertThat(admit(pod("p"), FLEET).mutation().runtime().runtimeClass()).isEqualTo("nvidia");
    assertThat(
            admit(pod("p"), Fixtures.fleet(CLASS, List.of())).mutation().runtime().runtimeClass())
        .isEqualTo("nvidia");
    assertThat(
            admit(pod("p"), Fixtures.fleet(CLASS, List.of(without, node("b").build())))
                .mutation()
                .runtime()
                .runtimeClass())
        .isEqualTo("nvidia");
    assertThat(
            admit(pod("p"), Fixtures.fleet(CLASS, List.of(without)))
                .mutation()
                .runtime()
                .runtimeClass())
        .isEmpty();
    assertThat(admit(pod("p"), Fixtures.fleet(List.of())).mutation().runtime().runtimeClass())
        .isEmpty();
    assertThat(admit(pod("p").runtimeClass("kata"), FLEET).mutation().runtime().runtimeClass())
        .isEmpty();
    assertThat(
            ((Decision.Admitted)
                    decide(
                        new AdmissionSettings("", List.of(), Routing.to(""), true, false),
                        Mode.ENFORCE,
                        pod("p"),
                        FLEET))
                .mutation()
                .runtime()
                .runtimeClass())
        .isEmpty();
  }

  @Test
  void givesTheClassWhoseTolerationsOpenItsNodes() {
    var tolerant =
        new RuntimeClass("nvidia", Map.of(), List.of(new Toleration("pool", true, "", "", null)));
    List<Node> nodes =
        List.of(
            node("a").handlers("runc").build(),
            node("b").taint("pool", "gpu", "NoSchedule").build());
    Fleet fleet = Fixtures.fleet(ClusterFacts.NONE.withRuntimeClass("nvidia", tolerant), nodes);

    assertThat(admit(pod("p"), fleet).mutation().runtime().runtimeClass()).isEqualTo("nvidia");
    assertThat(admit(pod("p"), Fixtures.fleet(CLASS, nodes)).mutation().runtime().runtimeClass())
        .isEmpty();
  }

  @Test
  void confinesContainersOnlyUnderAClassThatItAdded() {
    PodBuilder pod =
        pod("p")
            .container(
                new Container(
                    "log", Container.Kind.SIDECAR, 0, "i", Map.of(), Map.of(), Launch.NONE, true))
            .container(
                new Container(
                    "hidden",
                    Container.Kind.SIDECAR,
                    1,
                    "i",
                    Map.of(),
                    Map.of(),
                    Launch.NONE,
                    false))
            .container(
                new Container(
                    "all",
                    Container.Kind.SIDECAR,
                    2,
                    "i",
                    Map.of(Fixtures.GPU, 1L),
                    Map.of(),
                    Launch.NONE,
                    true));
    var showing = new AdmissionSettings("nvidia", List.of(), Routing.to(""), false, false);

    assertThat(admit(pod, FLEET).mutation().runtime().confined())
        .extracting(Container::name)
        .containsExactly("log", "all");
    assertThat(
            ((Decision.Admitted) decide(showing, Mode.ENFORCE, pod, FLEET))
                .mutation()
                .runtime()
                .confined())
        .extracting(Container::name)
        .containsExactly("all");
    assertThat(admit(pod.runtimeClass("nvidia"), FLEET).mutation().runtime().confined()).isEmpty();
    assertThat(
            admit(pod.label(Mutation.CLASS_ADDED_LABEL, "added"), FLEET)
                .mutation()
                .runtime()
                .confined())
        .hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "ENFORCE,audit,AUDIT,'',0",
    "ENFORCE,' Warn',WARN,usher,0",
    "ENFORCE,audti,WARN,usher,1",
    "ENFORCE,'',WARN,usher,1",
    "AUDIT,enfroce,AUDIT,'',1",
    "WARN,enforce,ENFORCE,usher,0"
  })
  void followsTheNamespacesLabel(
      Mode cluster, String label, Mode mode, String scheduler, int warnings) {
    Fleet fleet =
        Fixtures.fleet(
            CLASS.withNamespace("default", Map.of(Mode.KEY, label)), List.of(node("a").build()));

    var admitted = (Decision.Admitted) decide(ROUTING, cluster, pod("p"), fleet);

    assertThat(admitted.mutation().needs().mode()).isEqualTo(mode);
    assertThat(admitted.mutation().scheduling().schedulerName()).isEqualTo(scheduler);
    assertThat(admitted.warnings()).hasSize(warnings).allMatch(it -> it.contains("did you mean"));
  }

  @Test
  void routesAPodWithClaimsOnlyToASchedulerThatAllocatesThem() {
    var allocating =
        new AdmissionSettings(
            "", List.of(), new Routing("usher", true, List.of("usher")), true, false);

    assertThat(admit(pod("p").withClaims(), FLEET).mutation().scheduling().schedulerName())
        .isEmpty();
    assertThat(
            ((Decision.Admitted) decide(allocating, Mode.ENFORCE, pod("p").withClaims(), FLEET))
                .mutation()
                .scheduling()
                .schedulerName())
        .isEqualTo("usher");
  }

  @ParameterizedTest
  @CsvSource({
    "'',true,'',0",
    "nvidia.com/gpu,true,'',1",
    "nvidia.com/gpu,true,NoSchedule,1",
    "nvidia.com/gpu,false,NoSchedule,5",
    "nvidia.com/gpu,true,NoExecute,6",
    "sku,true,'',5"
  })
  void addsATolerationUnlessOneCoversIt(String key, boolean anyValue, String effect, int added) {
    NodeConstraints own =
        NodeConstraints.NONE.with(
            List.of(),
            List.of(new Toleration(key, anyValue, anyValue ? "" : "present", effect, null)));

    assertThat(
            admit(pod("p").gpus("nvidia.com/mig-1g.5gb", 1).constraints(own), FLEET)
                .mutation()
                .scheduling()
                .tolerations())
        .hasSize(added);
  }

  @Test
  void routesOnlyFromTheDefaultSchedulerToALiveOne() {
    assertThat(admit(pod("p"), FLEET).mutation().scheduling().schedulerName()).isEqualTo("usher");
    assertThat(
            admit(pod("p").needs("mode", "audit"), FLEET).mutation().scheduling().schedulerName())
        .isEqualTo("usher");
    assertThat(admit(pod("p").scheduler("volcano"), FLEET).mutation().scheduling().schedulerName())
        .isEmpty();
    assertThat(
            admit(pod("p").scheduler("gke.io/optimize-utilization-scheduler"), FLEET)
                .mutation()
                .scheduling()
                .schedulerName())
        .isEqualTo("usher");
    assertThat(admit(pod("p").on("t4"), FLEET).mutation().scheduling().schedulerName()).isEmpty();
    assertThat(
            admit(
                    pod("p"),
                    Fixtures.fleet(ClusterFacts.NONE.withLeases(false, Set.of()), List.of()))
                .mutation()
                .scheduling()
                .schedulerName())
        .isEmpty();
    assertThat(
            ((Decision.Admitted) decide(ROUTING, Mode.AUDIT, pod("p"), FLEET))
                .mutation()
                .scheduling()
                .schedulerName())
        .isEmpty();
  }

  @Test
  void aPodTiedToItsNodeGetsAWarningInPlaceOfAffinity() {
    SelectorTerm named =
        new SelectorTerm(List.of(), List.of(new Requirement("metadata.name", "In", List.of("t4"))));
    PodBuilder daemon =
        pod("p")
            .owner("DaemonSet", "d")
            .constraints(NodeConstraints.NONE.with(List.of(named), List.of()));

    assertThat(
            Stream.of(daemon, pod("p").on("t4"))
                .map(pod -> admit(pod.needs("features", "bf16"), FLEET)))
        .allSatisfy(
            admitted -> {
              assertThat(admitted.mutation().scheduling().affinity().required().isEmpty()).isTrue();
              assertThat(admitted.typedWarnings())
                  .singleElement()
                  .asString()
                  .contains("tied to a node that does not fit", "compute capability 7.5");
            });
    assertThat(admit(pod("p").on("a100").needs("features", "bf16"), FLEET).warnings()).isEmpty();
  }

  static Stream<Arguments> warnings() {
    return Stream.of(
        argumentSet(
            "too new a feature",
            pod("p").needs("features", "fp8"),
            "no node fits today: the pod needs compute capability 8.9 for fp8"),
        argumentSet(
            "too many GPUs",
            pod("p").gpus(8),
            "no node fits today: the pod needs 8 nvidia.com/gpu; 2 nodes have less than that allocatable"),
        argumentSet(
            "an unfit pool",
            pod("p").needs("features", "bf16").constraints(selecting("pool", "old")),
            "contradicts its needs"),
        argumentSet(
            "an unfit model that is not there",
            pod("p")
                .needs("features", "bf16")
                .constraints(selecting("cloud.google.com/gke-accelerator", "nvidia-tesla-t4")),
            "contradicts its needs"),
        argumentSet(
            "binary units",
            pod("p").needs("min-gpu-memory", "80Gi"),
            "81559 MiB of one H100; write 80G"),
        argumentSet(
            "mode warn",
            pod("p").needs("features", "bf16").needs("mode", "warn"),
            "where enforce would not"),
        argumentSet(
            "a typo in mode warn",
            pod("p").needs("features", "bf61").needs("mode", "warn"),
            "did you mean bf16?"));
  }

  @ParameterizedTest
  @MethodSource("warnings")
  void warnsAndNeverDenies(PodBuilder pod, String warning) {
    assertThat(admit(pod, FLEET).typedWarnings())
        .map(Warning::text)
        .isNotEmpty()
        .allSatisfy(text -> assertThat(text).contains(warning));
  }

  @Test
  void deniesWithEveryMistake() {
    assertThat(
            ((Decision.Denied)
                    decide(
                        ROUTING,
                        Mode.ENFORCE,
                        pod("p").needs("min-cuda", "new").needs("features", "bf61"),
                        FLEET))
                .errors())
        .extracting(error -> error.substring(0, error.indexOf(':')))
        .containsExactly("gpu-usher.io/features", "gpu-usher.io/min-cuda");
  }
}
