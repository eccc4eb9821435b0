package io.gpuusher.e2e.placement;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Starts every bound pod of the cluster at once, and ends those that are being deleted. */
final class StandInKubelet implements AutoCloseable {
  private final Api api;
  private final CompletableFuture<Void> loop;
  private volatile boolean startsPods = true;
  private volatile boolean closed;

  StandInKubelet(Api api) {
    this.api = api;
    this.loop = CompletableFuture.runAsync(this::run, task -> new Thread(task, "kubelet").start());
  }

  /** While this is false, new pods stay bound and unready, as they do while a model loads. */
  void startsPods(boolean value) {
    startsPods = value;
  }

  private void run() {
    while (!closed) {
      api.list("/api/v1/pods?fieldSelector=spec.nodeName%21%3D").forEach(this::step);
      LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
    }
  }

  private void step(JsonNode pod) {
    String path = Api.pods(pod.at("/metadata/namespace").asString()) + "/" + Pods.name(pod);
    if (pod.path("metadata").has("deletionTimestamp")) {
      ObjectNode options = Json.object().put("gracePeriodSeconds", 0);
      options.putObject("preconditions").set("uid", pod.at("/metadata/uid"));
      api.send("DELETE", path, options);
    } else if (startsPods && !pod.at("/status/phase").asString().equals("Running")) {
      api.send(
          "PATCH",
          path + "/status",
          Api.yaml("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
    }
  }

  @Override
  public void close() {
    closed = true;
    loop.join();
  }
}
