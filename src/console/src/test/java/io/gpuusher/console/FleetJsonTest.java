package io.gpuusher.console;

import static io.gpuusher.core.Fixtures.fleet;
import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class FleetJsonTest {
  private static Device device(int index, String pod, boolean healthy) {
    return new Device(index, "GPU-" + index, pod, "", healthy, false, "", null, StatedFacts.NONE);
  }

  private static NodeBuilder four() {
    return node("n").t4().gpus(4);
  }

  private static TrackedPod cores(String name, long cores, String node) {
    return pod(name).requests(cores * 1000, 0).on(node).tracked();
  }

  private static JsonNode map(Fleet fleet) {
    return FleetJson.of(
        fleet, new GpuCounter(fleet, AdmissionSettings.DEFAULT.tolerations()), Instant.EPOCH);
  }

  private static TrackedPod tolerating(String key) {
    var toleration = new Toleration(key, true, "", "", null);
    return pod("t")
        .constraints(NodeConstraints.NONE.with(List.of(), List.of(toleration)))
        .tracked();
  }

  static Stream<Arguments> nodes() {
    TrackedPod light = cores("a", 1, "n");
    TrackedPod heavy = cores("a", 40, "n");
    return Stream.of(
        argumentSet("empty", four(), List.of(), new GpuCounts(0, 4, 0, 0)),
        argumentSet("one held", four(), List.of(light), new GpuCounts(1, 3, 0, 0)),
        argumentSet("out of CPU", four(), List.of(heavy), new GpuCounts(1, 0, 3, 0)),
        argumentSet(
            "CPU for two of a leaner pod",
            four(),
            List.of(heavy, cores("b", 12, "")),
            new GpuCounts(1, 2, 1, 0)),
        argumentSet(
            "upgrading",
            four().label("nvidia.com/gpu-driver-upgrade-state", "drain-required"),
            List.of(light),
            new GpuCounts(1, 0, 3, 0)),
        argumentSet(
            "a bad held GPU leaves the node open",
            four().gpus(2).devices(device(0, "default/a", false), device(1, "", true)),
            List.of(light),
            new GpuCounts(0, 1, 0, 1)),
        argumentSet(
            "a bad free GPU that the plugin withdrew",
            four().gpus(1).devices(device(0, "", false), device(1, "", true)),
            List.of(),
            new GpuCounts(0, 0, 1, 1)),
        argumentSet(
            "overfilled",
            four().gpus(1),
            List.of(light, cores("b", 1, "n")),
            new GpuCounts(2, 0, 0, 0)),
        argumentSet(
            "not ready",
            four().taint(Taint.UNREACHABLE.key(), "", "NoSchedule"),
            List.of(),
            new GpuCounts(0, 0, 4, 0)),
        argumentSet(
            "the usual GPU taint",
            four().taint(Fixtures.GPU, "present", "NoSchedule"),
            List.of(),
            new GpuCounts(0, 4, 0, 0)),
        argumentSet(
            "a taint for maintenance",
            four().taint("maintenance", "", "NoSchedule"),
            List.of(light),
            new GpuCounts(1, 0, 3, 0)),
        argumentSet(
            "a taint that only a pod that tolerates all does",
            four().taint("maintenance", "", "NoSchedule"),
            List.of(tolerating("")),
            new GpuCounts(0, 0, 4, 0)),
        argumentSet(
            "a team's taint",
            four().taint("team", "a", "NoSchedule"),
            List.of(tolerating("team")),
            new GpuCounts(0, 4, 0, 0)),
        argumentSet(
            "a withdrawn card", four().gpus(3).withdrawn(1), List.of(), new GpuCounts(0, 3, 0, 1)));
  }

  @ParameterizedTest
  @MethodSource("nodes")
  void putsEachGpuInOneState(NodeBuilder node, List<TrackedPod> pods, GpuCounts expected) {
    Fleet fleet = fleet(List.of(node.build()), pods.toArray(TrackedPod[]::new));

    assertThat(map(fleet).get("gpus")).isEqualTo(FleetJson.json(expected));
  }

  @Test
  void theLargestPodCountsWholeCardsOnOpenNodes() {
    Fleet fleet =
        fleet(
            List.of(
                node("a").t4().gpus(4).build(),
                node("b").t4().gpus(3).build(),
                node("c")
                    .t4()
                    .gpus(16)
                    .label("nvidia.com/gpu.replicas", "4")
                    .label("nvidia.com/gpu.sharing-strategy", "time-slicing")
                    .build(),
                node("d").t4().gpus(8).devices(device(0, "", false)).build()),
            cores("p", 1, "a"));

    assertThat(map(fleet).get("largest")).hasToString("{\"gpus\":3,\"nodes\":2}");
  }

  @ParameterizedTest
  @CsvSource({
    "550.54.15 550.90.07 525.60.13, - - 550",
    "550.54.15 550.54.15 570.86.15, - - 550",
    "525.60.13 550.54.15, 550 -"
  })
  void marksTheNodesOffTheirModelsUsualBranch(String drivers, String expected) {
    List<Node> nodes =
        Arrays.stream(drivers.split(" ", -1))
            .map(driver -> node(UUID.randomUUID().toString()).t4().driver(driver).build())
            .toList();
    var all = new ArrayList<>(nodes);
    all.add(node("other-model").a100().driver("525.60.13").build());
    var usual = new UsualDrivers(fleet(all));

    assertThat(
            nodes.stream()
                .map(
                    it ->
                        usual.usualBranchIfDifferent(it.facts()).map(String::valueOf).orElse("-")))
        .containsExactly(expected.split(" ", -1));
  }

  @Test
  void tellsAlikeWaitingPodsOnceAndExplainsOnlyTheFirstGroups() {
    Stream<TrackedPod> job =
        IntStream.range(0, 50).mapToObj(i -> pod("a" + i).owner("Job", "a").tracked());
    Stream<TrackedPod> singles = IntStream.range(0, 20).mapToObj(i -> pod("b" + i).tracked());
    Fleet fleet = fleet(List.of(), Stream.concat(job, singles).toArray(TrackedPod[]::new));

    JsonNode groups = WaitingJson.of(fleet, pod -> Json.object()).get("groups");

    assertThat(groups).hasSize(21);
    assertThat(groups.get(0).get("pods")).hasSize(50);
    assertThat(groups.findValues("why")).hasSize(WaitingJson.MAX_EXPLAINED);
  }
}
