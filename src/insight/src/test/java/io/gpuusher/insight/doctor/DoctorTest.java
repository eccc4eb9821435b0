package io.gpuusher.insight.doctor;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.insight.doctor.Examining.CUDA_12_4;
import static io.gpuusher.insight.doctor.Examining.DOCTOR;
import static io.gpuusher.insight.doctor.Examining.NOW;
import static io.gpuusher.insight.doctor.Examining.fleet;
import static io.gpuusher.insight.doctor.Examining.outline;
import static io.gpuusher.insight.doctor.Examining.sound;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NodePoolDecoder;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.insight.report.Detail;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DoctorTest {
  private static final String UPGRADE = "nvidia.com/gpu-driver-upgrade-state";

  private static final PodStatus RUNNING =
      new PodStatus("Running", "", null, null, null, null, null, null);

  private static Device device(int index, String pod, boolean healthy, boolean persistent) {
    return new Device(
        index, "GPU-" + index, pod, "", healthy, false, "", persistent, StatedFacts.NONE);
  }

  private static PodStatus pending(int seconds, PodStatus.Scheduled scheduled) {
    return new PodStatus(
        "Pending", "", scheduled, NOW.minusSeconds(seconds), null, null, null, null);
  }

  private static Arguments row(String name, Fleet fleet, String... findings) {
    return argumentSet(name, fleet, List.of(findings));
  }

  private static Arguments row(String name, Fixtures.NodeBuilder node, String... findings) {
    return row(name, fleet(List.of(node, node("cpu").gpus(0))), findings);
  }

  private static Arguments row(String name, Fixtures.PodBuilder pod, String... findings) {
    return row(name, fleet(List.of(sound("a")), pod), findings);
  }

  /** Returns a fleet with one node of driver 550, in a Karpenter pool. */
  private static Fleet inPoolThatDeclares(String branch) {
    Map<String, String> labels = Map.of(DiscoveryLabels.DRIVER_BRANCH, branch);
    var pool = new NodePool("gpu", labels, labels.keySet(), true, List.of(), List.of(), "");
    return Fixtures.fleet(
        fleet(List.of()).cluster().withPool("gpu", pool),
        List.of(sound("a").label(NodePool.LABEL, "gpu").build()));
  }

  static Stream<Arguments> fleets() {
    return Stream.of(
        row(
            "a sound fleet",
            fleet(List.of(sound("a"), node("cpu").gpus(0)), pod("p").image(CUDA_12_4).on("a"))),
        row(
            "no class",
            Fixtures.fleet(List.of(sound("a").build())),
            "WARNING RuntimeClassMissing []"),
        row("no handler", sound("a").handlers("runc"), "ERROR RuntimeHandlerMissing [a]"),
        row("no taint on the only node", fleet(List.of(node("a").t4()))),
        row("no taint", node("a").t4(), "WARNING TaintMissing [a]"),
        row(
            "a passing taint",
            node("a").t4().taint("node.kubernetes.io/not-ready", "", "NoSchedule"),
            "ERROR NodeNotReady [a]",
            "WARNING TaintMissing [a]"),
        row(
            "a card that never came up",
            sound("a").gpus(3).label("node.kubernetes.io/instance-type", "g4dn.12xlarge"),
            "WARNING GpusMissing [a]"),
        row(
            "a host for virtual machines",
            node("a")
                .gpus(0)
                .label("nvidia.com/gpu.present", "true")
                .label("nvidia.com/gpu.workload.config", "vm-passthrough")),
        row(
            "running pods beside a smaller GPU",
            fleet(
                List.of(sound("small"), sound("large").h100()),
                pod("unknown").on("large").status(RUNNING),
                pod("trainer").command("torchrun", "t.py").on("large").status(RUNNING),
                pod("declared").needs("min-gpu-memory", "40G").on("large").status(RUNNING)),
            "NOTE GpuMemoryUnknown [default/trainer]",
            "NOTE MayMoveToSmallerGpu [default/unknown]"),
        row("a withdrawn card", sound("a").withdrawn(1), "WARNING GpuWithdrawn [a]"),
        row("no labels", node("a").taint("sku", "gpu", "NoSchedule"), "WARNING LabelsMissing [a]"),
        row(
            "a reserved node",
            node("a").t4().taint("nvidia.com/gpu", "research", "NoSchedule"),
            "NOTE TaintNotTolerated [a]"),
        row(
            "a mistyped mode",
            Fixtures.fleet(
                Examining.WITH_CLASS.withNamespace("ml", Map.of(Mode.KEY, "wran")), List.of()),
            "ERROR ModeLabelUnreadable [ml]"),
        row(
            "a dead agent",
            Fixtures.fleet(
                Examining.WITH_CLASS.withLeases(true, Set.of("a", "gone")),
                List.of(sound("a").build())),
            "WARNING AgentGone [a]"),
        row("no device plugin", sound("a").gpus(0), "ERROR NoAllocatableGpus [a]"),
        row(
            "an upgrade explains that",
            sound("a").gpus(0).label(UPGRADE, "drain-required"),
            "NOTE DriverUpgrading [a]"),
        row(
            "a failed upgrade",
            sound("a").label(UPGRADE, "upgrade-failed"),
            "ERROR DriverUpgrading [a]"),
        row(
            "a bad free GPU",
            sound("a").devices(device(0, "", false, true), device(1, "", true, true)),
            "ERROR GpuUnhealthy [a]"),
        row(
            "a bad held GPU",
            sound("a").devices(device(0, "x/y", false, true), device(1, "", true, true)),
            "WARNING GpuUnhealthy [a]"),
        row(
            "no persistence",
            sound("a").devices(device(0, "", true, false), device(1, "", true, true)),
            "NOTE PersistenceModeOff [a]"),
        row("a bad topology", sound("a").topology("hello"), "WARNING NodeAnnotationIgnored [a]"),
        row(
            "more GPUs than labelled",
            sound("a").label("nvidia.com/gpu.count", "1"),
            "WARNING MixedModels [a]"),
        row(
            "a consumer card",
            sound("a").product("NVIDIA-GeForce-RTX-2080-Ti"),
            "NOTE ConsumerGpu [a]"),
        row(
            "two branches",
            fleet(List.of(sound("a"), sound("b").driver("535.104.05"))),
            "WARNING DriverDrift [b]"),
        row(
            "two releases of one",
            fleet(List.of(sound("a"), sound("b").driver("550.120"))),
            "NOTE DriverDrift [a]"),
        row("a branch alone is no drift", fleet(List.of(sound("a"), sound("b").driver("550")))),
        row(
            "nor are two models",
            fleet(List.of(sound("a"), sound("b").a100().driver("535.104.05")))),
        row(
            "a pool without the driver",
            node("a")
                .label("cloud.google.com/gke-accelerator", "nvidia-l4")
                .label("cloud.google.com/gke-nodepool", "l4")
                .taint("sku", "gpu", "NoSchedule"),
            "WARNING LabelsMissing [a]",
            "WARNING PoolDriverUndeclared [a]"),
        row("a pool with the right driver", inPoolThatDeclares("550")),
        row(
            "a pool with a wrong driver",
            inPoolThatDeclares("580"),
            "WARNING PoolDriverUndeclared [a]"),
        row(
            "a devel image",
            pod("p").image("nvidia/cuda:12.4.1-devel-ubuntu22.04").on("a"),
            "NOTE DevelImage [default/p]"),
        row("no devel image", pod("p").image("app:development").on("a")),
        row(
            "a bad annotation",
            pod("p").needs("min-cuda", "new").on("a"),
            "ERROR AnnotationUnreadable [default/p]"),
        row(
            "a pod that nobody answers",
            pod("p").scheduler("x").status(pending(121, null)),
            "ERROR SchedulerGone [default/p]"),
        row("one just created", pod("p").scheduler("x").status(pending(119, null))),
        row(
            "one that was answered",
            pod("p")
                .status(pending(999, new PodStatus.Scheduled(false, "Unschedulable", "", null)))),
        row(
            "one that fits nowhere",
            pod("p").needs("features", "bf16"),
            "ERROR PodFitsNowhere [default/p]",
            "NOTE GpuDemandWaiting [default/p]"),
        row(
            "one that no node is large enough for",
            pod("p").gpus(3),
            "ERROR PodFitsNowhere [default/p]"),
        row(
            "a misplaced pod",
            pod("p").needs("features", "bf16").on("a"),
            "ERROR EnforceWouldRefuse [default/p]"),
        row("one that opts out", pod("p").needs("features", "bf16").needs("mode", "warn").on("a")),
        row(
            "one on weaker links than it asks for",
            fleet(
                List.of(
                    sound("a")
                        .topology("\tGPU0\tGPU1\nGPU0\tX\tSYS\nGPU1\tSYS\tX\n")
                        .devices(
                            device(0, "default/p", true, true),
                            device(1, "default/p", true, true))),
                pod("p").gpus(2).needs("interconnect", "numa").on("a")),
            "ERROR EnforceWouldRefuse [default/p]"));
  }

  @ParameterizedTest
  @MethodSource("fleets")
  void findsWhatIsWrong(Fleet fleet, List<String> findings) {
    assertThat(outline(DOCTOR.examine(fleet, NOW))).isEqualTo(findings);
  }

  @Test
  void reportsOurSchedulerByItsLeaseAndImagesByTheirFailure() {
    Doctor doctor =
        new Doctor(
            NeedsResolver.DEFAULT,
            new AdmissionSettings(
                "", AdmissionSettings.DEFAULT.tolerations(), Routing.to("usher"), true, false),
            image -> Optional.of("401"));
    Fleet fleet =
        Fixtures.fleet(
            ClusterFacts.NONE.withLeases(false, Set.of()),
            List.of(sound("a").build()),
            pod("p").scheduler("usher").tolerating().tracked());

    assertThat(doctor.examine(fleet, NOW).findings())
        .extracting(Finding::message)
        .containsExactly(
            "1 pod has been waiting for the scheduler usher, whose Lease has expired",
            "1 pod has the image example.test/app:1, which could not be read: 401");
  }

  @Test
  void goesByKarpentersTemplatesWhereItHasThem() {
    ClusterFacts cluster = ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia"));
    for (Field object :
        Documents.parse(
                """
                    - {metadata: {name: labelled-later}}
                    - {metadata: {name: empty}, spec: {template: {spec: {taints: [{key: nvidia.com/gpu}]}}}}
                    - {metadata: {name: cpu}, spec: {template: {spec: {requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: DoesNotExist}]}}}}
                    - {metadata: {name: declared}, spec: {template: {metadata: {labels: {nvidia.com/cuda.driver-version.major: "550"}}}}}
                    """)
            .get(0)
            .root()
            .items()) {
      NodePool pool = new NodePoolDecoder(Decoders.defaults()).decode(object);
      cluster = cluster.withPool(pool.name(), pool);
    }

    Checkup checkup =
        DOCTOR.examine(
            Fixtures.fleet(
                cluster,
                List.of(sound("a").label("karpenter.sh/nodepool", "labelled-later").build())),
            NOW);

    assertThat(checkup.findings())
        .extracting(it -> it.message().split(" ", -1)[1])
        .containsExactly("labelled-later", "empty");
    assertThat(checkup.findings().get(0).fix())
        .contains("nvidia.com/cuda.driver-version.major=550");
  }

  @Test
  void printsTheFleetTheFindingsAndTheRules() {
    Fleet fleet =
        fleet(
            List.of(sound("a"), sound("b").driver("525.60.13"), sound("c").driver("525.60.13")),
            pod("p").image(CUDA_12_4).on("b"));

    assertThat(DOCTOR.examine(fleet, NOW).text(Detail.BRIEF))
        .isEqualTo(
            """
            Fleet: 3 GPU nodes, 6 GPUs, 5 free, 1 running GPU pod
              MODEL     CAPABILITY  MEMORY     DRIVER     CUDA  NODES  GPUS  FREE
              Tesla-T4  7.5         15360 MiB  550.54.15  12.4  1      2     2
              Tesla-T4  7.5         15360 MiB  525.60.13  12.0  2      4     3

            ERROR EnforceWouldRefuse: enforce would not place 1 running pod of nvidia/cuda:12.4.1-runtime where it is
              default/p
              DriverTooOld: needs CUDA 12.4 (image nvidia/cuda:12.4.1-runtime); 1 node has driver 525, which supports 12.0 (at risk, not certain to fail)
              fix: if they work there, put the rule below first in images.rules; if not, upgrade the driver to 550 or later, or use an image or packages of CUDA 12.0 or older, or accept the risk with gpu-usher.io/cuda-compatibility: relaxed

            WARNING DriverDrift: Tesla-T4 runs 2 drivers: 550.54.15 on 1 node, 525.60.13 on 2 nodes
              b, c
              fix: bring these nodes to 550.54.15; usher doctor --what-if-driver 550.54.15 shows which pods that would affect

            # These rules keep the running pods where they are. Put them in your Helm values, before your own.
            config:
              images:
                rules:
                  - {match: "nvidia/cuda:12.4.1-runtime", needs: {cuda-compatibility: "relaxed"}}

            1 error, 1 warning.
            """);
  }

  @Test
  void theFleetTableGivesTheSmallestAndLargestMemoryOfAMixedNode() {
    Fixtures.NodeBuilder mixed =
        sound("a").devices(card(0, "Tesla T4", 15360), card(1, "NVIDIA L4", 23034));

    Checkup checkup = DOCTOR.examine(fleet(List.of(mixed)), NOW);

    assertThat(checkup.text(Detail.BRIEF)).contains("15360 to 23034 MiB");
    assertThat(checkup.json(Detail.BRIEF).at("/fleet/0/memoryMiB").asLong()).isEqualTo(15360);
  }

  private static Device card(int index, String model, long mib) {
    var facts = new StatedFacts(model, null, MemoryRange.exactly(mib), null, null);
    return new Device(index, "GPU-" + index, "", "", true, false, "", true, facts);
  }

  @Test
  void staysShortHoweverMuchIsWrong() {
    Fleet fleet =
        fleet(
            IntStream.range(0, 5000)
                .mapToObj(at -> node("n" + at).t4().devices(device(0, "", false, false)))
                .toList());

    Checkup checkup = DOCTOR.examine(fleet, NOW);

    assertThat(checkup.text(Detail.BRIEF))
        .contains("And 4990 more of GpuUnhealthy", "5000 nodes have no taint");
    assertThat(checkup.text(Detail.BRIEF).lines()).hasSizeLessThan(80);
    assertThat(checkup.json(Detail.BRIEF).get("moreFindings").asInt()).isEqualTo(4990);
    assertThat(checkup.json(Detail.ALL).get("findings")).hasSize(5002);
  }
}
