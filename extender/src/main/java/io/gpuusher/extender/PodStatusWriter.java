package io.gpuusher.extender;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Nomination;

/**
 * Writes to waiting pods, which is the extender's only way to influence the scheduler between
 * calls. The methods run on the event loop and must not block.
 */
public interface PodStatusWriter {
  /** Makes the scheduler try a waiting pod again. */
  void requestRetry(Pod pod);

  void nominate(Nomination nomination);
}
