package io.gpuusher.insight.manifest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Resources;
import java.io.BufferedReader;
import java.io.StringReader;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SavedClusterTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final String NODE =
      """
      kind: Node
      metadata:
        name: a
        labels: {nvidia.com/cuda.driver-version.full: 550.120, nvidia.com/cuda.runtime-version.full: 12.10}
        annotations: {gpu-usher.io/devices: '[{"index":0,"healthy":true}]'}
      status: {allocatable: {cpu: 8, memory: 1Gi, nvidia.com/gpu: 4}}
      """;

  private static SavedCluster saved(String... documents) {
    SavedCluster saved = new SavedCluster(Decoders.defaults(), "");
    saved.add(new BufferedReader(new StringReader(String.join("\n---\n", documents))));
    return saved;
  }

  private static Fleet fleet(String... documents) {
    SavedCluster saved = saved(documents);
    return saved.fleet(List.of("nvidia"), "ours", saved.time().orElse(NOW));
  }

  private static String lease(String namespace, String name, String renewed) {
    return """
        apiVersion: coordination.k8s.io/v1
        kind: Lease
        metadata: {namespace: %s, name: %s, labels: {gpu-usher.io/agent: "true"}}
        spec: {holderIdentity: a, leaseDurationSeconds: 40, renewTime: "2020-01-01T%s.000000Z"}
        """
        .formatted(namespace, name, renewed);
  }

  @Test
  void keepsUnquotedVersionsAsWritten() {
    GpuFacts facts = fleet(NODE).nodes().get(0).node().facts();

    assertThat(List.of(facts.driver().text(), facts.cuda().text()))
        .containsExactly("550.120", "12.10");
  }

  @Test
  void assumesTheRuntimeClassOnlyForAListOfNodes() {
    assertThat(fleet(NODE).cluster().runtimeClasses())
        .isEqualTo(Map.of("nvidia", RuntimeClass.of("nvidia")));
    assertThat(
            fleet(NODE, "{kind: RuntimeClass, metadata: {name: kata}, handler: qemu}")
                .cluster()
                .runtimeClasses())
        .isEqualTo(Map.of("kata", RuntimeClass.of("qemu")));
  }

  @Test
  void countsEveryPodAgainstItsNodeInItsNamespacesMode() {
    String pod =
        "{kind: Pod, metadata: {name: %s}, spec: {nodeName: a, containers: [{resources: {limits: {%s}}}]}, status: {phase: %s}}";
    Fleet fleet =
        fleet(
            NODE,
            pod.formatted("gpu", "nvidia.com/gpu: 1", "Running"),
            pod.formatted("done", "nvidia.com/gpu: 2", "Succeeded"),
            pod.formatted("cpu", "cpu: 3", "Running"),
            "{kind: Namespace, metadata: {name: default, labels: {gpu-usher.io/mode: Warn}}}");

    NodeState node = fleet.nodes().get(0);
    assertThat(node.free()).isEqualTo(new Resources(5000, 1 << 30, Map.of("nvidia.com/gpu", 3L)));
    assertThat(node.pods()).extracting(it -> it.needs().mode()).containsExactly(Mode.WARN);
  }

  @ParameterizedTest
  @CsvSource({"00:00:39, true", "00:00:40, false"})
  void judgesLeasesAtTheTimeOfSaving(String heartbeat, boolean alive) {
    Fleet fleet =
        fleet(
            NODE,
            lease("usher", "agent-a", "00:00:00"),
            lease("usher", "ours", "00:00:00"),
            lease("kube-node-lease", "a", heartbeat));

    assertThat(fleet.nodes().get(0).node().devices()).hasSize(alive ? 1 : 0);
    assertThat(fleet.cluster().schedulerAlive()).isEqualTo(alive);
  }

  @ParameterizedTest
  @CsvSource({"first, true", "second, false"})
  void aDeadAgentsFaultStandsUntilTheNodeReboots(String boot, boolean closed) {
    String node =
        NODE.replace("\"healthy\":true", "\"healthy\":false,\"pod\":\"a/b\",\"bootId\":\"first\"")
            .replace("status: {", "status: {nodeInfo: {bootID: " + boot + "}, ");

    Fleet fleet =
        fleet(
            node, lease("usher", "agent-a", "00:00:00"), lease("kube-node-lease", "a", "00:10:00"));

    assertThat(fleet.nodes().get(0).node().facts().unhealthy().isEmpty()).isEqualTo(!closed);
    assertThat(fleet.deadAgents()).hasSize(1);
  }

  @Test
  void believesAgentAndSchedulerWithoutAnyLease() {
    assertThat(fleet(NODE).nodes().get(0).node().devices()).hasSize(1);
    assertThat(fleet(NODE).cluster().schedulerAlive()).isTrue();
  }

  @Test
  void skipsAnotherGroupsKindOfTheSameName() {
    Fleet fleet =
        fleet(
            "apiVersion: v1\n" + NODE,
            "{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: a}}",
            "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: n}, handler: h}");

    assertThat(fleet.nodes().get(0).free().totalGpus()).isEqualTo(4);
    assertThat(fleet.cluster().runtimeClasses()).isEqualTo(Map.of("n", RuntimeClass.of("h")));
  }

  @Test
  void tellsAnEmptyClusterFromAFileOfOtherThings() {
    assertThat(saved("{kind: List, items: []}").listsNodes()).isTrue();
    assertThat(saved("{kind: Deployment}").listsNodes()).isFalse();
  }

  @Test
  void refusesOutputsThatWereAppendedWithoutASeparator() {
    String list = "items: [{kind: Node, metadata: {name: a}}]\nkind: List\n";

    assertThatThrownBy(() -> saved(list + list))
        .hasMessage(
            "line 3: \"items\" is already on line 1; put a line of --- between two outputs of kubectl");
    assertThatThrownBy(() -> saved(NODE + NODE))
        .hasMessageStartingWith("line 7: \"kind\" is already on line 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{kind: NodeList, items: [%s]}", "{items: [%s], kind: NodeList}"})
  void itemsTakeTheirKindFromTheList(String list) {
    assertThat(fleet(list.formatted("{metadata: {name: a}}, {metadata: {name: b}}")).nodes())
        .hasSize(2);
  }
}
