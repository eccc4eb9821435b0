package io.gpuusher.agent;

import io.gpuusher.core.gpu.topology.Topology;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Facts about the node's GPUs that seldom change and are slow to query, so that {@link GpuPoller}
 * refreshes them only now and then. Unknown text values are empty.
 *
 * @param cuda the newest CUDA version that the driver supports
 * @param topology the output of {@code nvidia-smi topo -m}
 * @param cardByAlias maps each MIG device's UUID, and GKE's device ID {@code nvidia<minor>}, to the
 *     UUID of the physical GPU
 */
record GpuDetails(String cuda, String topology, Map<String, String> cardByAlias) {
  static final GpuDetails UNKNOWN = new GpuDetails("", "", Map.of());

  private static final int MAX_TOPOLOGY_CHARS = 64 << 10;
  private static final Pattern CUDA = Pattern.compile("<cuda_(?:umd_)?version>(\\d+\\.\\d+)<");
  private static final Pattern CARD_OR_MINOR =
      Pattern.compile("<uuid>(GPU-[\\w-]+)<|<minor_number>(\\d+)<");
  private static final Pattern CARD_OR_SLICE =
      Pattern.compile("UUID: (GPU-[\\w-]+)|UUID: (MIG-[\\w/-]+)");

  /**
   * Parses the outputs of {@code nvidia-smi -q -x}, {@code -L} and {@code topo -m}, any of which
   * may be empty. The topology is dropped unless it covers exactly {@code gpus} GPUs.
   */
  static GpuDetails parse(String xml, String listing, String matrix, int gpus) {
    var aliases = new HashMap<String, String>();
    collectAliases(CARD_OR_MINOR.matcher(xml), "nvidia", aliases);
    collectAliases(CARD_OR_SLICE.matcher(listing), "", aliases);
    Matcher cuda = CUDA.matcher(xml);
    return new GpuDetails(
        cuda.find() ? cuda.group(1) : "",
        isTopologyOf(matrix, gpus) ? matrix : "",
        Map.copyOf(aliases));
  }

  private static void collectAliases(Matcher found, String prefix, Map<String, String> aliases) {
    String card = "";
    while (found.find()) {
      if (found.group(1) != null) {
        card = found.group(1);
      } else {
        aliases.put(prefix + found.group(2), card);
      }
    }
  }

  private static boolean isTopologyOf(String matrix, int gpus) {
    try {
      return matrix.length() <= MAX_TOPOLOGY_CHARS && Topology.parse(matrix).gpus() == gpus;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** Keeps the earlier value of each fact that could not be read this time. */
  GpuDetails orElse(GpuDetails earlier) {
    return new GpuDetails(
        cuda.isEmpty() ? earlier.cuda : cuda,
        topology.isEmpty() ? earlier.topology : topology,
        cardByAlias.isEmpty() ? earlier.cardByAlias : cardByAlias);
  }

  /**
   * Returns the UUID of the physical GPU behind a device plugin's ID. NVIDIA's plugin appends
   * {@code ::N} to a time-sliced replica. GKE's plugin appends a slash and the MIG device or
   * replica. NVIDIA's DRA driver names a card {@code gpu-<minor>}.
   */
  String cardOf(String deviceId) {
    if (deviceId.startsWith("gpu-")) {
      return cardByAlias.getOrDefault("nvidia" + deviceId.substring("gpu-".length()), deviceId);
    }
    String id = deviceId.replaceFirst(deviceId.startsWith("nvidia") ? "/.*" : "::\\d+$", "");
    return cardByAlias.getOrDefault(id, id);
  }
}
