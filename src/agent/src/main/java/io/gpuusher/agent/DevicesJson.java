package io.gpuusher.agent;

import io.gpuusher.cluster.decode.UseJson;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes and reads the Node annotation {@code gpu-usher.io/devices}. The same state always gives
 * the same text, so {@link Reporter} can compare strings to avoid needless writes.
 */
final class DevicesJson {
  private DevicesJson() {}

  static ArrayNode write(
      Hardware hardware,
      Set<AssignedDevice> assignedDevices,
      Map<String, String> uidByPod,
      Map<String, UseReport> useByCard) {
    ArrayNode devices = Json.array();
    for (Gpu gpu : hardware.gpus()) {
      ObjectNode device = devices.addObject().put("index", gpu.index()).put("uuid", gpu.uuid());
      holder(gpu, hardware.details(), assignedDevices)
          .ifPresent(pod -> putKnown(device.put("pod", pod), "podUid", uidByPod.get(pod)));
      putKnown(device.put("healthy", gpu.healthy()), "problem", gpu.problem());
      if (gpu.lost()) {
        device.put("lost", true);
      }
      putFacts(device, gpu.facts());
      putKnown(device, "cuda", hardware.details().cuda());
      putKnown(device, "bootId", hardware.bootId());
      UseJson.write(useByCard.getOrDefault(gpu.uuid(), UseReport.NONE), device);
    }
    return devices;
  }

  /**
   * Returns the pod that holds a GPU. Of the pods that share a GPU through MIG or time slicing, it
   * returns the first by name. DRA's holders are left out, since the service knows them from their
   * claims.
   *
   * <p>An unhealthy shared GPU is reported without a holder. The kubelet can still give it to more
   * pods, so the service must count it as free and unhealthy, which keeps new pods off the node.
   */
  private static Optional<String> holder(
      Gpu gpu, GpuDetails details, Set<AssignedDevice> assignedDevices) {
    return assignedDevices.stream()
        .filter(assigned -> !gpu.uuid().isEmpty() && !assigned.claimed())
        .filter(assigned -> details.cardOf(assigned.deviceId()).equals(gpu.uuid()))
        .filter(assigned -> gpu.healthy() || assigned.isWholeCard())
        .map(AssignedDevice::pod)
        .min(Comparator.naturalOrder());
  }

  private static void putFacts(ObjectNode device, Gpu.Facts facts) {
    putKnown(device, "model", facts.model());
    putKnown(device, "computeCapability", facts.capability());
    if (facts.memoryMiB() > 0) {
      device.put("memoryMiB", facts.memoryMiB());
    }
    if (facts.persistenceMode() != null) {
      device.put("persistenceMode", facts.persistenceMode());
    }
    putKnown(device, "driver", facts.driver());
  }

  private static void putKnown(ObjectNode device, String key, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      device.put(key, value);
    }
  }

  /**
   * Reads the GPUs that an earlier agent reported. Returns none if the annotation is malformed or
   * dates from before a reboot. An entry without a boot ID is kept, since it may be current.
   */
  static List<Gpu> read(String annotation, String bootId) {
    try {
      return Json.read(annotation).items().stream()
          .filter(device -> List.of("", bootId).contains(device.get("bootId").text()))
          .map(DevicesJson::gpu)
          .toList();
    } catch (BadInput e) {
      return List.of();
    }
  }

  /**
   * Reads the use that an earlier agent reported, by the UUID of each card. Unlike a fault, it
   * outlasts a reboot, since the pods come back on the same GPUs.
   */
  static Map<String, UseTracker.Inherited> readUse(String annotation) {
    Map<String, UseTracker.Inherited> byCard = new HashMap<>();
    try {
      for (Field device : Json.read(annotation).items()) {
        UseReport report = UseJson.read(device);
        String claimedBy = report.claimedBy();
        // The value of claimedBy is a UID or, if it has a slash, a pod's name.
        Holder holder =
            claimedBy.isEmpty()
                ? new Holder(device.get("pod").text(), device.get("podUid").text(), false)
                : new Holder(claimedBy, claimedBy.contains("/") ? "" : claimedBy, true);
        byCard.put(device.get("uuid").text(), new UseTracker.Inherited(holder, report));
      }
      return byCard;
    } catch (BadInput e) {
      return Map.of();
    }
  }

  private static Gpu gpu(Field device) {
    Field persistence = device.get("persistenceMode");
    var facts =
        new Gpu.Facts(
            device.get("model").text(),
            device.get("computeCapability").text(),
            device.get("memoryMiB").integer(0),
            device.get("driver").text(),
            persistence.isPresent() ? persistence.bool(false) : null);
    return new Gpu(
        (int) device.get("index").integer(0),
        device.get("uuid").text(),
        facts,
        device.get("problem").text(),
        device.get("lost").bool(false));
  }
}
