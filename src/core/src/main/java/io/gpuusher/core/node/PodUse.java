package io.gpuusher.core.node;

import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The measured use of the GPUs that one pod holds. History, the event stream, the doctor and the
 * console all read the agent's figures through this class.
 *
 * @param cards the figures of each measured GPU, by the GPU's index. It is empty without a living
 *     agent, and for a pod on shared or MIG cards
 */
public record PodUse(Map<Integer, CardUse> cards) {
  public static final PodUse NONE = new PodUse(Map.of());

  /** Returns what the report of the pod's node says about the pod. */
  public static PodUse of(Pod pod, Node node) {
    Map<Integer, CardUse> cards = new HashMap<>();
    for (Device device : node.devices()) {
      CardUse use = device.use().current();
      if (use != null && device.isHeldBy(pod) && wasMeasuredFor(pod, device)) {
        cards.put(device.index(), use);
      }
    }
    return cards.isEmpty() || sharesCards(pod, node) ? NONE : new PodUse(Map.copyOf(cards));
  }

  /**
   * Returns the highest peak that the node's report states for a pod that has given its GPUs up, or
   * 0 if it states none.
   */
  public static long finalPeakMiB(Pod pod, Node node) {
    return node.devices().stream()
        .map(Device::use)
        .filter(use -> identifies(use.previousHolder(), pod))
        .mapToLong(UseReport::previousPeakMiB)
        .max()
        .orElse(0);
  }

  private static boolean wasMeasuredFor(Pod pod, Device device) {
    String claimedBy = device.use().claimedBy();
    return claimedBy.isEmpty() || identifies(claimedBy, pod);
  }

  private static boolean identifies(String holder, Pod pod) {
    return !holder.isEmpty() && (holder.equals(pod.uid()) || holder.equals(pod.key()));
  }

  private static boolean sharesCards(Pod pod, Node node) {
    return node.facts().heldBy(pod).sharingOf(pod.demand().mainResource()) != Sharing.NONE;
  }

  public boolean isMeasured() {
    return !cards.isEmpty();
  }

  /** Returns the highest peak on any one of the pod's GPUs, or 0 if none is known. */
  public long peakMemoryMiB() {
    return cards.values().stream().mapToLong(CardUse::peakMemoryMiB).max().orElse(0);
  }

  /** Returns whether each of the pod's {@code gpus} GPUs has a peak that is not provisional. */
  public boolean hasTypicalPeak(long gpus) {
    return isMeasured()
        && cards.size() >= gpus
        && cards.values().stream().allMatch(it -> it.peakMemoryMiB() > 0 && !it.peakProvisional());
  }

  /** Returns whether the last report showed any of the pod's GPUs as idle. */
  public boolean hasIdleCard() {
    return cards.values().stream().anyMatch(it -> it.idleSince() != null);
  }

  public boolean startMissed() {
    return cards.values().stream().anyMatch(CardUse::startMissed);
  }

  /** Returns the idle time of all the pod's GPUs together, given when it held them. */
  public long idleGpuSeconds(Instant start, Instant end) {
    return cards.values().stream().mapToLong(it -> it.idleSecondsBetween(start, end)).sum();
  }
}
