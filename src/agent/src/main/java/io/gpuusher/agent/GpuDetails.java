package io.gpuusher.agent;

import io.gpuusher.core.gpu.topology.Topology;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What takes nvidia-smi longer to tell, and seldom changes. Text that is unknown is empty.
 *
 * @param cuda the newest CUDA that the driver supports
 * @param topology the output of {@code topo -m}
 * @param cardByAlias a card's UUID by the UUID of each MIG slice, and by GKE's {@code
 *     nvidia<minor>}
 */
record GpuDetails(String cuda, String topology, Map<String, String> cardByAlias) {
  static final GpuDetails UNKNOWN = new GpuDetails("", "", Map.of());

  private static final int MAX_TOPOLOGY_CHARS = 64 << 10;
  private static final Pattern CUDA = Pattern.compile("<cuda_(?:umd_)?version>(\\d+\\.\\d+)<");
  private static final Pattern CARD_OR_MINOR =
      Pattern.compile("<uuid>(GPU-[\\w-]+)<|<minor_number>(\\d+)<");
  private static final Pattern CARD_OR_SLICE =
      Pattern.compile("UUID: (GPU-[\\w-]+)|UUID: (MIG-[\\w/-]+)");

  /** From the output of {@code -q -x}, {@code -L} and {@code topo -m}; any may be empty. */
  static GpuDetails parse(String xml, String listing, String matrix, int gpus) {
    var aliases = new HashMap<String, String>();
    underEachCard(CARD_OR_MINOR.matcher(xml), "nvidia", aliases);
    underEachCard(CARD_OR_SLICE.matcher(listing), "", aliases);
    Matcher cuda = CUDA.matcher(xml);
    return new GpuDetails(
        cuda.find() ? cuda.group(1) : "", shows(matrix, gpus) ? matrix : "", Map.copyOf(aliases));
  }

  private static void underEachCard(Matcher found, String prefix, Map<String, String> aliases) {
    String card = "";
    while (found.find()) {
      if (found.group(1) != null) {
        card = found.group(1);
      } else {
        aliases.put(prefix + found.group(2), card);
      }
    }
  }

  private static boolean shows(String matrix, int gpus) {
    try {
      return matrix.length() <= MAX_TOPOLOGY_CHARS && Topology.parse(matrix).gpus() == gpus;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** Fills what could not be read this time. */
  GpuDetails orElse(GpuDetails earlier) {
    return new GpuDetails(
        cuda.isEmpty() ? earlier.cuda : cuda,
        topology.isEmpty() ? earlier.topology : topology,
        cardByAlias.isEmpty() ? earlier.cardByAlias : cardByAlias);
  }

  /**
   * The UUID of the card behind a device plugin's ID. Replicas end in {@code ::N}; on GKE, slices
   * and replicas follow a slash.
   */
  String cardOf(String deviceId) {
    String id = deviceId.replaceFirst(deviceId.startsWith("nvidia") ? "/.*" : "::\\d+$", "");
    return cardByAlias.getOrDefault(id, id);
  }
}
