package io.gpuusher.events;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PodEventsTest extends InWorld {
  private static final String BOARD =
      "\tGPU0\tGPU1\tGPU2\nGPU0\tX\tNV4\tSYS\nGPU1\tNV4\tX\tSYS\nGPU2\tSYS\tSYS\tX\n";

  static Device device(int index, String pod, String uid) {
    return new Device(index, "GPU-" + index, pod, uid, true, false, "", null, StatedFacts.NONE);
  }

  @Test
  void aPlacementIsBilledFromItsBindingToItsEnd() {
    String uid =
        world.create(
            Fixtures.pod("web-5d4f-x")
                .namespace("lab")
                .gpus(2)
                .owner("ReplicaSet", "web-5d4f")
                .label("pod-template-hash", "5d4f")
                .label("team", "vision"));
    world.run(7);
    world.bind(uid, "a100");
    world.run(1);
    world.removeNode("a100");
    world.pass(Duration.ofSeconds(99));
    world.finish(uid, "Failed");
    world.run(50);
    world.delete(uid);
    world.run(1);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(topic.data(EventType.POD_PLACED).get(0).get("waitedSeconds").asInt()).isEqualTo(7);
    assertThat(topic.records.get(topic.records.size() - 1))
        .isEqualTo(
            JsonTrees.parse(
                """
                {"specversion": "1.0", "id": "uid-web-5d4f-x:io.gpuusher.pod.released.v1",
                 "source": "/clusters/test", "type": "io.gpuusher.pod.released.v1",
                 "subject": "lab/web-5d4f-x", "time": "2026-03-01T12:01:49Z",
                 "datacontenttype": "application/json",
                 "data": {"pod": {"namespace": "lab", "name": "web-5d4f-x", "uid": "uid-web-5d4f-x"},
                   "gpus": 2, "resource": "nvidia.com/gpu", "resources": {"nvidia.com/gpu": 2},
                   "owner": {"kind": "ReplicaSet", "name": "web-5d4f", "uid": "uid-web-5d4f"},
                   "workload": {"kind": "Deployment", "name": "web"}, "labels": {"team": "vision"},
                   "sharing": "none", "node": "a100", "model": "NVIDIA-A100-SXM4-80GB",
                   "driver": "550.54.15", "placedAt": "2026-03-01T12:00:09Z",
                   "releasedAt": "2026-03-01T12:01:49Z", "gpuSeconds": 200, "outcome": "failed",
                   "estimated": false, "reconstructed": false}}"""));
  }

  @Test
  void aPodThatWasNeverBoundIsCancelled() {
    String uid = world.create("job");
    world.delete(uid);
    world.run(1);

    assertThat(topic.podEvents(uid)).containsExactly("observed", "cancelled");
  }

  @ParameterizedTest
  @CsvSource({
    "nvidia.com/gpu,,none",
    "nvidia.com/gpu,time-slicing,time-slicing",
    "nvidia.com/gpu,mps,mps",
    "nvidia.com/gpu.shared,,time-slicing",
    "nvidia.com/mig-1g.10gb,,mig"
  })
  void aSliceIsNotToldAsACard(String resource, String strategy, String sharing) {
    var node = Fixtures.node("n").a100().gpus(resource, 4);
    if (strategy != null) {
      node.label("nvidia.com/gpu.sharing-strategy", strategy).label("nvidia.com/gpu.replicas", "4");
    }
    world.put(node.build());
    world.create(Fixtures.pod("job").gpus(resource, 1).on("n"));
    world.run(1);

    JsonNode placed = topic.data(EventType.POD_PLACED).get(0);
    assertThat(List.of(placed.get("resource").asString(), placed.get("sharing").asString()))
        .containsExactly(resource, sharing);
  }

  @Test
  void aWaitIsToldAgainOnlyWhenTheSetOfReasonsChanges() {
    String uid = world.create(Fixtures.pod("job").needs("features", "fp8"));
    world.refuse(uid, "0/1 nodes");
    world.run(1);
    world.put(Fixtures.node("a100-b").a100().build());
    world.refuse(uid, "0/2 nodes");
    world.run(1);
    world.put(Fixtures.node("h100").h100().build());
    world.refuse(uid, "0/3 nodes");
    world.run(1);

    assertThat(topic.data(EventType.POD_UNSCHEDULABLE).stream().map(PodEventsTest::reasons))
        .containsExactly(
            "ComputeCapabilityTooLow 1", "ComputeCapabilityTooLow 2, SchedulerWaits 1");
    assertThat(topic.repeats()).isZero();
  }

  @Test
  void aPodThatLacksItsVolumeIsNotSaidToLackRoom() {
    String missing = "0/1 nodes are available: persistentvolumeclaim \"data\" not found.";
    world.removeNode("a100");
    world.put(Fixtures.node("full").a100().build());
    world.create(Fixtures.pod("holder").on("full"));
    String uid = world.create("db");
    world.refuse(uid, missing);
    world.run(1);
    world.refuse(uid, "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.");
    world.run(1);

    List<JsonNode> waits = topic.data(EventType.POD_UNSCHEDULABLE);
    assertThat(waits).map(PodEventsTest::reasons).containsExactly("SchedulerWaits 1", "NoRoom 1");
    assertThat(waits.get(0).at("/reasons/0/message").asString()).endsWith(missing);
  }

  @Test
  void aWaitForLinksOrForANodeSaysSo() {
    world.removeNode("a100");
    world.refuse(world.create("no-node"), "no nodes");
    world.run(1);
    world.put(
        Fixtures.node("sockets")
            .t4()
            .gpus(2)
            .topology("\tGPU0\tGPU1\nGPU0\tX\tSYS\nGPU1\tSYS\tX\n")
            .build());
    world.refuse(world.create(Fixtures.pod("pair").gpus(2).needs("interconnect", "nvlink")), "0/1");
    world.run(1);

    assertThat(topic.data(EventType.POD_UNSCHEDULABLE).stream().map(PodEventsTest::reasons))
        .containsExactly("NoNode 0", "InterconnectTooWeak 1");
  }

  @Test
  void devicesAreToldOnceTheReportHasThemAllWithTheirTrueLink() {
    var node = Fixtures.node("n").a100().gpus(3).topology(BOARD);
    world.put(node.build());
    String uid = world.create(Fixtures.pod("job").gpus(2).on("n"));
    world.put(
        node.devices(device(0, "default/job", ""), device(1, "", ""), device(2, "", "")).build());
    world.run(1);
    assertThat(topic.podEvents(uid)).containsExactly("observed", "placed");

    node.devices(device(0, "default/job", ""), device(1, "", ""), device(2, "default/job", ""));
    world.put(node.build());
    world.put(node.build());
    world.run(1);

    assertThat(topic.data(EventType.POD_PLACED).get(0).get("expectedLink").asString())
        .isEqualTo("NV4");
    JsonNode allocated = topic.data(EventType.POD_ALLOCATED).get(0);
    assertThat(allocated.get("devices").findValuesAsString("uuid"))
        .containsExactly("GPU-0", "GPU-2");
    assertThat(allocated.get("weakestLink").asString()).isEqualTo("SYS");
    assertThat(topic.repeats()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"uid-job,3", "uid-earlier,2", "'',2"})
  void aReportOlderThanTheBindingCountsOnlyWithThePodsUid(String reportedUid, int events) {
    world.put(Fixtures.node("n").a100().devices(device(0, "default/job", reportedUid)).build());
    String uid = world.create(Fixtures.pod("job").on("n"));
    world.run(1);

    assertThat(topic.podEvents(uid)).hasSize(events);
  }

  @Test
  void aNodeIsToldOfWhenItComesGoesOrChangesDriverOrHealth() {
    var node = Fixtures.node("n").t4();
    var broken =
        new Device(0, "GPU-0", "", "", false, true, "fell off the bus", null, StatedFacts.NONE);
    world.put(node.build());
    world.put(node.label("unrelated", "x").build());
    world.put(node.driver("570.86.15").build());
    world.put(node.devices(broken).build());
    world.put(node.devices(device(0, "", "")).build());
    world.removeNode("n");
    world.run(1);

    assertThat(topic.data(EventType.NODE_CHANGED).stream().skip(1))
        .map(
            data ->
                "%s %s %s"
                    .formatted(
                        data.get("change").asString(),
                        data.at("/after/driver").asString("-"),
                        data.at("/after/health").asString("-")))
        .containsExactly(
            "added 550.54.15 unknown",
            "updated 570.86.15 unknown",
            "updated 570.86.15 unhealthy",
            "updated 570.86.15 healthy",
            "removed - -");
  }

  private static String reasons(JsonNode data) {
    return data.get("reasons")
        .valueStream()
        .map(reason -> reason.get("code").asString() + " " + reason.get("nodes"))
        .collect(joining(", "));
  }
}
