package io.gpuusher.agent;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A pod that has a whole GPU to itself, so that everything measured on that GPU is the pod's doing.
 *
 * @param pod the pod's {@code namespace/name}
 * @param uid empty while the agent does not know it
 * @param claimed whether the pod has the GPU through a DRA claim, and not from a device plugin
 */
record Holder(String pod, String uid, boolean claimed) {
  /**
   * Returns the holder of each GPU by its UUID. A card that is cut into MIG devices or time-sliced
   * replicas, or whose claim several pods share, is left out: nvidia-smi has one figure for all its
   * users.
   */
  static Map<String, Holder> byCard(
      Hardware hardware, Set<AssignedDevice> assignedDevices, Map<String, String> uidByPod) {
    Map<String, List<AssignedDevice>> assignments =
        assignedDevices.stream()
            .collect(Collectors.groupingBy(it -> hardware.details().cardOf(it.deviceId())));
    Map<String, Holder> holders = new HashMap<>();
    for (Gpu gpu : hardware.gpus()) {
      List<AssignedDevice> users = assignments.getOrDefault(gpu.uuid(), List.of());
      if (users.size() == 1 && users.get(0).isWholeCard()) {
        String pod = users.get(0).pod();
        holders.put(
            gpu.uuid(), new Holder(pod, uidByPod.getOrDefault(pod, ""), users.get(0).claimed()));
      }
    }
    return holders;
  }

  /** Returns how the report identifies the pod: by its UID if that is known. */
  String id() {
    return uid.isEmpty() ? pod : uid;
  }

  /** Compares by UID where both are known, since a StatefulSet reuses the names of its pods. */
  boolean isSamePodAs(Holder other) {
    return (uid.isEmpty() || other.uid.isEmpty()) ? pod.equals(other.pod) : uid.equals(other.uid);
  }
}
