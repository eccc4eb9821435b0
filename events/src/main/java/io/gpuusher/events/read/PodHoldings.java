package io.gpuusher.events.read;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Reads from a pod event's data which GPUs the pod held, and which of them it may have shared. */
final class PodHoldings {
  /** A bound on the devices of one claim, above Kubernetes' own limit, against damaged events. */
  private static final int MOST_DEVICES = 128;

  /**
   * Identical GPUs that one pod held.
   *
   * @param units their number, which is below one for a share of a device
   * @param sharedAs a name that is equal for all pods that split the device's cost, or empty if the
   *     GPUs are the pod's own
   */
  record Holding(GpuKind kind, double units, String sharedAs) {}

  private final String source;
  private final JsonNode pod;
  private final List<Holding> holdings = new ArrayList<>();
  private final Map<String, Integer> devicesOfClaim = new HashMap<>();

  private PodHoldings(String source, JsonNode pod) {
    this.source = source;
    this.pod = pod;
  }

  /**
   * Returns the holdings in a pod event's data.
   *
   * @throws IllegalArgumentException if the data has no resources
   */
  static List<Holding> of(String source, JsonNode pod) {
    var reader = new PodHoldings(source, pod);
    pod.path("resources")
        .forEachEntry((resource, units) -> reader.add(resource, units.longValue()));
    if (reader.holdings.isEmpty()) {
      throw new IllegalArgumentException("a GPU pod has no resources");
    }
    return reader.holdings;
  }

  private void add(String resource, long units) {
    GpuKind kind = GpuKind.of(pod, resource);
    long own = units;
    // The claimed devices belong to the device class, whose name has no slash. If the pod has only
    // an extended resource, they come from the claim that the scheduler created for it.
    if (!resource.contains("/") || pod.path("resources").size() == 1) {
      pod.path("claimedDevices")
          .valueStream()
          .limit(Math.max(0, units))
          .forEach(device -> addDevice(device, resource));
      pod.path("unseenClaims").forEach(claim -> addUnseen(claim, kind));
      own -= devicesOfClaim.values().stream().mapToInt(Integer::intValue).sum();
    }
    if (own > 0) {
      holdings.add(new Holding(kind, own, ""));
    }
  }

  private void addDevice(JsonNode device, String resource) {
    GpuKind kind = GpuKind.ofDevice(device, resource);
    String ofClaim = nextDeviceOf(device);
    double share = device.path("share").asDouble(1);
    if (share > 0) {
      holdings.add(new Holding(kind, Math.min(1, share), isStandalone(device) ? ofClaim : ""));
    } else {
      // The driver lets any number of claims use this device, so all their pods split its cost.
      String name = pod.path("node").asString("") + " " + device.path("name").asString("");
      holdings.add(new Holding(kind, 1, source + " " + name));
    }
  }

  private void addUnseen(JsonNode claim, GpuKind kind) {
    long gpus = isStandalone(claim) ? Math.min(claim.path("gpus").asLong(0), MOST_DEVICES) : 0;
    for (int i = 0; i < gpus; i++) {
      holdings.add(new Holding(kind, 1, nextDeviceOf(claim)));
    }
  }

  /**
   * Names a device by its claim and its position in that claim. Unlike the device's real name, this
   * is also known for a pod that ran unwatched. It is unique because a claim has one allocation at
   * a time, and keeps its name while any pod uses it.
   */
  private String nextDeviceOf(JsonNode entry) {
    String claim = entry.path("claim").asString(entry.path("claimUid").asString(""));
    int position = devicesOfClaim.merge(claim, 1, Integer::sum);
    return source + " " + pod.at("/pod/namespace").asString("") + "/" + claim + "/" + position;
  }

  private static boolean isStandalone(JsonNode entry) {
    return entry.path("standalone").asBoolean(false);
  }
}
