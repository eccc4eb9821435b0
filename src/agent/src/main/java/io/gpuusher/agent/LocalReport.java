package io.gpuusher.agent;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One reading of this machine's GPUs, which the agent's command prints for a person. It needs no
 * cluster.
 */
public record LocalReport(String json, boolean healthy, String kubeletFailure) {
  /** Polls nvidia-smi and the kubelet once. Throws {@link BadInput} if nvidia-smi lists no GPU. */
  public static LocalReport take(Vertx vertx, AgentSettings settings) throws InterruptedException {
    var poller = new GpuPoller(settings, "[]");
    Hardware hardware = poller.poll();
    if (hardware.gpus().isEmpty()) {
      throw new BadInput(poller.failure() + " (--nvidia-smi is " + settings.nvidiaSmi() + ")");
    }
    Set<AssignedDevice> assignedDevices = Set.of();
    String kubeletFailure = "";
    try {
      assignedDevices = new KubeletClient(vertx, settings.podResources()).assignedDevices();
    } catch (IOException e) {
      kubeletFailure = String.valueOf(e.getMessage());
    }
    ObjectNode report = Json.object();
    report.set("devices", DevicesJson.write(hardware, assignedDevices, Map.of(), Map.of()));
    ArrayNode readings = report.putArray("use");
    for (Gpu gpu : hardware.gpus()) {
      UseReading reading = hardware.readings().get(gpu.uuid());
      if (reading != null) {
        readings
            .addObject()
            .put("index", gpu.index())
            .put("usedMemoryMiB", reading.usedMiB())
            .put("working", reading.working());
      }
    }
    report.put("topology", hardware.details().topology());
    return new LocalReport(
        report.toPrettyString(), hardware.gpus().stream().allMatch(Gpu::healthy), kubeletFailure);
  }
}
