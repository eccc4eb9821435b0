package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Container;
import java.util.List;
import java.util.Map;

/**
 * A pod's needs, and what was wrong with their sources.
 *
 * @param errors annotations that could not be read
 * @param warnings inferred values that were skipped
 * @param notes what could not be known, and why
 * @param unknownMemory those of the notes that say why a model cannot be sized
 * @param driverCapabilities the value that a container which encodes video must get
 */
public record Resolution(
    Needs needs,
    List<String> errors,
    List<String> warnings,
    List<String> notes,
    Map<Container, String> driverCapabilities,
    List<String> unknownMemory) {}
