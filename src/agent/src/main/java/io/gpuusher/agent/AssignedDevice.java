package io.gpuusher.agent;

import java.util.regex.Pattern;

/**
 * A device that the kubelet has allocated to a pod.
 *
 * @param pod the pod's {@code namespace/name}
 * @param deviceId the ID under which the device plugin advertises the device, or the name that
 *     NVIDIA's DRA driver gives it
 * @param claimed whether the pod has the device through a DRA claim
 */
record AssignedDevice(String pod, String deviceId, boolean claimed) {
  private static final Pattern WHOLE_CARD = Pattern.compile("GPU-[\\w-]+|nvidia\\d+|gpu-\\d+");

  /** Creates a device of a device plugin. */
  AssignedDevice(String pod, String deviceId) {
    this(pod, deviceId, false);
  }

  /** Returns whether the device is a physical GPU, and not a MIG device or a replica of one. */
  boolean isWholeCard() {
    return WHOLE_CARD.matcher(deviceId).matches();
  }
}
