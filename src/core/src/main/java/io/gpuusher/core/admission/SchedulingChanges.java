package io.gpuusher.core.admission;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Toleration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The changes to where, and by which scheduler, a pod is scheduled.
 *
 * @param schedulerName the scheduler to set; if empty, the pod keeps its own
 * @param marked the container that is to ask for zero of {@link Mutation#CLAIMS_MARKER}
 */
public record SchedulingChanges(
    List<Toleration> tolerations,
    AffinityChanges affinity,
    String schedulerName,
    @Nullable Container marked) {
  SchedulingChanges with(AffinityChanges other) {
    return new SchedulingChanges(tolerations, other, schedulerName, marked);
  }
}
