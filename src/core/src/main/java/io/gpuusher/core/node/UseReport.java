package io.gpuusher.core.node;

import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link Device}'s entry in the agent's report that describes how the GPU is used.
 * {@link PodUse} attributes it to pods. A pod is identified by its UID or, where the agent may not
 * list pods, as {@code namespace/name}.
 *
 * @param current the figures of the present holder; null if the card is free or shared, or if
 *     nvidia-smi cannot measure it
 * @param claimedBy the pod for which {@code current} was measured, if it has the card through a DRA
 *     claim. The agent can only infer that from the device's name, so readers compare it with the
 *     claim's real allocation
 * @param previousHolder the pod that had the card before, if its peak rose after the last report
 *     that named it; otherwise empty
 * @param previousPeakMiB the final peak of that pod
 */
public record UseReport(
    @Nullable CardUse current, String claimedBy, String previousHolder, long previousPeakMiB) {
  public static final UseReport NONE = new UseReport(null, "", "", 0);
}
