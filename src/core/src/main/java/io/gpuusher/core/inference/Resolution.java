package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Container;
import java.util.List;
import java.util.Map;

/**
 * The result of resolving a pod's needs, with everything that went wrong on the way.
 *
 * @param errors the annotations that could not be parsed
 * @param warnings messages for the pod's author, such as about inferred values that were skipped
 * @param notes what could not be found out, and why
 * @param driverCapabilities the {@code NVIDIA_DRIVER_CAPABILITIES} to set on each container that
 *     encodes video
 * @param unknownMemory the notes that say why a model cannot be sized
 */
public record Resolution(
    Needs needs,
    List<String> errors,
    List<String> warnings,
    List<String> notes,
    Map<Container, String> driverCapabilities,
    List<String> unknownMemory) {}
