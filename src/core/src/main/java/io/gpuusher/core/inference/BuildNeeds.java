package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.workload.image.KernelLabel;

/**
 * Derives needs from the framework build that a container runs, as listed in {@code builds.txt}.
 * The two methods stand at different positions in {@link NeedSource#ALL}, because some facts of a
 * build are more trustworthy than the container's variables and others are less so.
 */
final class BuildNeeds {
  private BuildNeeds() {}

  /**
   * Adds the build's kernels, which are better evidence than a variable that only tells a compiler
   * what to build next. An installed wheel brings its own CUDA libraries, so its CUDA version is
   * added now too.
   */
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
