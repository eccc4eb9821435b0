package io.gpuusher.core.gpu.cuda;

/** One compiled form of a kernel: a cubin, or PTX that the driver compiles when it loads it. */
record KernelImage(Capability target, Scope scope, boolean ptx) {
  /**
   * Which GPUs beyond its target can run the code. The suffix {@code f} limits it to the target's
   * family, and {@code a} to the target itself.
   */
  enum Scope {
    PLAIN,
    FAMILY,
    EXACT
  }

  boolean runsOn(Capability gpu) {
    if (scope == Scope.EXACT) {
      return gpu.equals(target);
    }
    boolean crossesMajors = ptx && scope == Scope.PLAIN;
    return gpu.atLeast(target) && (crossesMajors || gpu.major() == target.major());
  }
}
