package io.gpuusher.extender;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Nomination;

/** How the extender reaches the scheduler between its calls. Neither method may block. */
public interface PodStatusWriter {
  /** Makes the scheduler try a waiting pod again. */
  void requestRetry(Pod pod);

  void nominate(Nomination nomination);
}
