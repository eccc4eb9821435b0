package io.gpuusher.agent;

/**
 * A device that the kubelet has allocated to a pod.
 *
 * @param pod the pod's {@code namespace/name}
 * @param deviceId the ID under which the device plugin advertises the device
 */
record AssignedDevice(String pod, String deviceId) {}
