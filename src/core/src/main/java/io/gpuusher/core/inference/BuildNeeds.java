package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.workload.image.KernelLabel;

/** What the catalogue of builds says. */
final class BuildNeeds {
  private BuildNeeds() {}

  /** A build's kernels say more than a variable that tells a compiler what to build next. */
  static void beforeVariables(ContainerInfo container, Evidence evidence) {
    FoundBuild found = container.build();
    if (found != null && found.build().kernels() != null && container.inspected() == null) {
      evidence.add(found.need(new Kernels(found.build().kernels(), true)));
    }
    if (found != null && found.installed()) {
      afterVariables(container, evidence);
    }
  }

  static void afterVariables(ContainerInfo container, Evidence evidence) {
    FoundBuild found = container.build();
    KernelLabel inspected = container.inspected();
    if (found != null
        && found.build().cuda() != null
        && (inspected == null || inspected.cudaMajor() == null)) {
      evidence.add(found.need(MinCuda.of(found.build().cuda())));
    }
  }
}
