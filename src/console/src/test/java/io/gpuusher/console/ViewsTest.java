package io.gpuusher.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.manifest.SavedCluster;
import java.io.BufferedReader;
import java.io.StringReader;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/**
 * Tests that the views tell the truth about clusters that are given as {@code kubectl} prints them.
 */
class ViewsTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final String GPU =
      "containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]";
  private static final String T4 =
      "{kind: Node, metadata: {name: n, labels: {nvidia.com/gpu.product: Tesla-T4}}, status: {allocatable: {cpu: 8, memory: 8Gi, nvidia.com/gpu: 2}}}";

  /** A node that offers a small and a large card through DRA. */
  private static final String MIXED =
      """
      {kind: Node, metadata: {name: n}}
      ---
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: n}
      spec:
        driver: gpu.nvidia.com
        nodeName: n
        pool: {name: n, generation: 1, resourceSliceCount: 1}
        devices:
          - {name: gpu-0, attributes: {type: {string: gpu}, productName: {string: Tesla T4}}, capacity: {memory: {value: 15Gi}}}
          - {name: gpu-1, attributes: {type: {string: gpu}, productName: {string: NVIDIA L40S}}, capacity: {memory: {value: 45Gi}}}
      ---
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: large, creationTimestamp: '2029-01-01T00:00:00Z'}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}
      status:
        allocation:
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n]}]}]}
          devices: {results: [{request: gpu, driver: gpu.nvidia.com, pool: n, device: gpu-1}]}
      """;

  private static Views views(String... objects) {
    var saved = new SavedCluster(Decoders.defaults(), "");
    saved.add(new BufferedReader(new StringReader(String.join("\n---\n", objects))));
    Fleet fleet = saved.fleet(List.of(), "", NOW);
    var admission =
        new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
    return new Views(
        new Sources(
            () -> Optional.of(fleet),
            () -> true,
            GpuResources.DEFAULT,
            new Explainer(Decoders.defaults(), admission, PlacementSettings.DEFAULT),
            (pod, view) -> CompletableFuture.completedFuture(null),
            new Doctor(NeedsResolver.DEFAULT, AdmissionSettings.DEFAULT, image -> Optional.empty()),
            List::of,
            Clock.fixed(NOW, ZoneOffset.UTC)));
  }

  private static String claiming(String name, String claim, String spec) {
    return "{kind: Pod, metadata: {name: %s}, spec: {resourceClaims: [{name: gpu, %s}], containers: [{name: main, resources: {claims: [{name: gpu}]}}], %s}}"
        .formatted(name, claim, spec);
  }

  private static String replica(String name, String schedulersMessage) {
    return """
        kind: Pod
        metadata: {name: %s, ownerReferences: [{kind: StatefulSet, name: db, uid: db}]}
        spec: {%s}
        status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: %s}]}
        """
        .formatted(name, GPU, schedulersMessage);
  }

  @Test
  void aPodWithAClaimNamesItsCardAndAMixedNodeTheMemoryOfEach() {
    Views views = views(MIXED, claiming("p", "resourceClaimName: large", "nodeName: n"));

    assertThat(views.pod("default/p").get("devices").findValuesAsString("model"))
        .containsExactly("NVIDIA L40S");
    assertThat(views.pod("default/p").at("/report/groups/0/models"))
        .hasToString("[\"NVIDIA L40S\"]");
    assertThat(views.node("n").get("memory").asString()).isEqualTo("15360 MiB, 46080 MiB");
  }

  @Test
  void aCardOfAClaimWithoutAPodIsHeldAndIdle() {
    Views views = views(MIXED);

    assertThat(views.fleet().get("gpus")).isEqualTo(FleetJson.json(new GpuCounts(1, 1, 0, 0)));
    assertThat(views.node("n").at("/devices/1/claim").asString()).isEqualTo("default/large");
    assertThat(views.capacity().at("/idle/0/reason").asString()).isEqualTo("no-pod");
  }

  @ParameterizedTest
  @CsvSource({
    "resourceClaimName: gone, ResourceClaim",
    "resourceClaimTemplateName: gone, ResourceClaimTemplate"
  })
  void aPodWhoseClaimIsMissingIsListedAsWaiting(String claim, String kind) {
    Views views = views(MIXED, claiming("p", claim, ""));
    String missing = "there is no " + kind + " \"gone\"";

    assertThat(views.fleet().get("waiting").asInt()).isEqualTo(1);
    assertThat(views.waiting().at("/groups/0/missing").asString()).endsWith(missing);
    assertThat(views.pod("default/p").at("/missing/message").asString()).endsWith(missing);
    assertThat(views.doctor().get("findings").findValuesAsString("message"))
        .anyMatch(it -> it.endsWith(missing));
  }

  @Test
  void replicasThatWaitForDifferentReasonsAreExplainedApart() {
    JsonNode groups =
        views(T4, replica("db-0", "data-db-0 is unbound"), replica("db-1", "data-db-1 is gone"))
            .waiting()
            .get("groups");

    assertThat(groups.findValuesAsString("scheduler"))
        .containsExactly("data-db-0 is unbound", "data-db-1 is gone");
  }

  @Test
  void aCrashingPodIsNotSaidToFit() {
    Views views =
        views(
            T4,
            """
        kind: Pod
        metadata: {name: p}
        spec: {nodeName: n, %s}
        status:
          containerStatuses:
            - {name: main, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}
        """
                .formatted(GPU));

    assertThat(views.pod("default/p").at("/report/summary").asString())
        .isEqualTo("crashes on its node n");
    assertThat(List.of(views.fleet(), views.node("n")))
        .allMatch(it -> it.at("/crashes/causes/0/blame").asString().equals("pod"));
    assertThat(views.doctor().get("findings").findValuesAsString("code")).contains("PodCrashing");
  }

  @Test
  void aPodThatLacksItsVolumeIsNotSaidToWaitForRoom() {
    String full =
        "{kind: Pod, metadata: {name: full}, spec: {nodeName: n, %s}}"
            .formatted(GPU.replace("gpu: 1", "gpu: 2"));

    JsonNode page =
        views(T4, full, replica("db-0", "persistentvolumeclaim data not found"))
            .pod("default/db-0");

    assertThat(page.at("/report/summary").asString()).contains("only its scheduler knows");
    assertThat(page.has("blockers")).isFalse();
  }

  @Test
  void aTaintedNodeSaysWhichTaintClosesIt() {
    JsonNode node =
        views(T4.replace("status:", "spec: {taints: [{key: repair, effect: NoSchedule}]}, status:"))
            .node("n");

    assertThat(node.get("free").asInt()).isZero();
    assertThat(node.get("problem").asString()).endsWith("repair:NoSchedule");
  }

  @Test
  void aPodWithoutGpusThatTakesRoomMakesAnAnswerStale() {
    String web =
        "{kind: Pod, metadata: {name: web}, spec: {nodeName: n, containers: [{name: c, resources: {requests: {cpu: 7}}}]}}";

    assertThat(views(T4).alive()).isEqualTo(views(T4).alive()).isNotEqualTo(views(T4, web).alive());
  }

  @Test
  void aNamespaceIsNoNodeEvenIfANodeHasItsName() {
    String namespace =
        "{kind: Namespace, metadata: {name: n, labels: {gpu-usher.io/mode: enforse}}}";

    assertThat(views(T4, namespace).doctor().get("findings"))
        .map(it -> it.get("code").asString() + " " + it.at("/subjects/0/kind").asString(""))
        .contains("ModeLabelUnreadable other", "LabelsMissing node");
  }
}
