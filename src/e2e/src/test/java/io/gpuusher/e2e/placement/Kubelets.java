package io.gpuusher.e2e.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.gpu.topology.DevicePlugin;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Plays the kubelet, the device plugin and the agent of some nodes: it gives each bound pod its
 * GPUs, starts it, reports the devices, and ends pods that are being deleted.
 */
final class Kubelets implements AutoCloseable {
  /** A pod's GPUs, as they were handed out. */
  record Allocation(String pod, String node, List<Integer> gpus, Link weakest, String promise) {}

  private final Api api;
  private final Map<String, Topology> boards;
  private final Predicate<String> hasStopped;
  private final Random random = new Random(1);
  private final Map<String, Allocation> holding = new ConcurrentHashMap<>();
  private final List<Allocation> history = new CopyOnWriteArrayList<>();
  private final Map<String, String> reported = new HashMap<>();
  private final CompletableFuture<Void> loop;
  private volatile boolean closed;

  /** Creates the nodes. */
  Kubelets(Stage stage, Map<String, Topology> boards) {
    this(stage, boards, pod -> true);
  }

  /**
   * Creates the nodes. A pod that is being deleted is removed only once {@code hasStopped} accepts
   * it.
   */
  Kubelets(Stage stage, Map<String, Topology> boards, Predicate<String> hasStopped) {
    this.hasStopped = hasStopped;
    this.api = stage.api();
    this.boards = boards;
    stage.addNodes(
        boards.entrySet().stream()
            .map(
                it ->
                    NodeJson.a100(it.getKey(), it.getValue().gpus())
                        .topology(it.getValue().toString()))
            .toList());
    step();
    stage.settleNodes();
    loop = CompletableFuture.runAsync(this::run, task -> new Thread(task, "kubelets").start());
  }

  private void run() {
    while (!closed) {
      step();
      LockSupport.parkNanos(Duration.ofMillis(40).toNanos());
    }
  }

  List<Allocation> history() {
    return history;
  }

  Allocation await(String pod) {
    Wait.until(pod + " has its GPUs", () -> loop.isDone() || find(pod).isPresent());
    return find(pod).orElseThrow();
  }

  private Optional<Allocation> find(String pod) {
    return history.stream().filter(it -> it.pod().equals(pod)).findFirst();
  }

  private void step() {
    List<JsonNode> pods = new ArrayList<>(api.list(Api.PODS));
    holding.keySet().retainAll(pods.stream().map(Pods::name).toList());
    // Pods bound at about the same time reach a kubelet in any order.
    Collections.shuffle(pods, random);
    List<Allocation> admitted = new ArrayList<>();
    for (JsonNode pod : pods) {
      String name = Pods.name(pod);
      if (pod.at("/metadata").has("deletionTimestamp")) {
        if (hasStopped.test(name)) {
          api.send("DELETE", Api.PODS + "/" + name + "?gracePeriodSeconds=0", null);
        }
      } else if (boards.containsKey(Stage.nodeOf(pod)) && !holding.containsKey(name)) {
        admitted.add(admit(pod));
      }
    }
    boards.keySet().forEach(this::report);
    for (Allocation allocation : admitted) {
      api.send(
          "PATCH",
          Api.PODS + "/" + allocation.pod() + "/status",
          Api.yaml("status: {phase: Running}"));
    }
    history.addAll(admitted);
  }

  private Allocation admit(JsonNode pod) {
    String node = Stage.nodeOf(pod);
    Topology board = boards.get(node);
    List<Integer> free =
        IntStream.range(0, board.gpus())
            .filter(gpu -> holder(node, gpu).isEmpty())
            .boxed()
            .toList();
    List<Integer> gpus = new DevicePlugin(board, random).allocate(free, Pods.gpus(pod));
    assertThat(gpus).as("GPUs left on " + node).hasSize(Pods.gpus(pod));
    String promise = pod.at("/metadata/annotations/gpu-usher.io~1interconnect").asString("");
    var allocation = new Allocation(Pods.name(pod), node, gpus, board.weakestLink(gpus), promise);
    holding.put(allocation.pod(), allocation);
    return allocation;
  }

  private Optional<Allocation> holder(String node, int gpu) {
    return holding.values().stream()
        .filter(it -> it.node().equals(node) && it.gpus().contains(gpu))
        .findFirst();
  }

  private void report(String node) {
    ArrayNode devices = Json.array();
    for (int gpu = 0; gpu < boards.get(node).gpus(); gpu++) {
      ObjectNode device =
          devices.addObject().put("index", gpu).put("uuid", "GPU-" + gpu).put("healthy", true);
      holder(node, gpu).ifPresent(it -> device.put("pod", "default/" + it.pod()));
    }
    if (!devices.toString().equals(reported.put(node, devices.toString()))) {
      ObjectNode patch = Json.object();
      patch
          .withObject("/metadata/annotations")
          .put(NodeObject.DEVICES_ANNOTATION, devices.toString());
      api.send("PATCH", Api.NODES + "/" + node, patch).orThrow();
    }
  }

  /** Stops the loop, and throws any exception that occurred in it. */
  @Override
  public void close() {
    closed = true;
    loop.join();
  }
}
