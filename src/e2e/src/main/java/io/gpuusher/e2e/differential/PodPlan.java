package io.gpuusher.e2e.differential;

/** One pod of a workload, and what happens to it. Times are from the start of the run. */
public final class PodPlan {
  /** Who places the pod. */
  enum Role {
    /** The pod is on its node before the run starts. */
    RUNNING,
    /** The scheduler under test places the pod. Only these pods are judged. */
    GPU,
    /** The stock scheduler places the pod, on both sides. */
    CPU,
    /** The pod names a scheduler that never binds it, as Volcano does with a job over its quota. */
    STUCK
  }

  /** The pod's persistent volume. */
  public enum Volume {
    NONE,
    /** Only the pod's node can mount it. */
    LOCAL,
    /** The claim does not exist. */
    MISSING,
    /** The pod is tied to its node, where it waits for provisioning until the claim is deleted. */
    FAILING
  }

  /** The pod's scheduling constraint, in addition to its resources and its volume. */
  public enum Constraint {
    NONE,
    HOST_PORT,
    ANTI_AFFINITY,
    SPREAD,
    /** The pod's anti-affinity keeps pods without a constraint off its node. */
    REPELLING,
    /** The pod has a required node affinity for its planned node. */
    NODE_AFFINITY,
    /** The pod has a preferred node affinity for its planned node. */
    PREFERENCE,
    /** The pod prefers a node without other pods of this kind. */
    PREFERRED_ANTI_AFFINITY,
    /** The pod has a {@code ScheduleAnyway} spread constraint. */
    SOFT_SPREAD;

    /** Whether two pods with these constraints may be kept from sharing a node. */
    boolean excludes(Constraint other) {
      return switch (this) {
        case HOST_PORT, ANTI_AFFINITY, SPREAD -> other == this;
        case REPELLING -> other == NONE;
        case NONE -> other == REPELLING;
        case NODE_AFFINITY, PREFERENCE, PREFERRED_ANTI_AFFINITY, SOFT_SPREAD -> false;
      };
    }
  }

  final Role role;
  final int gpus;
  final int cpuMilli;
  long createdMillis;
  String node = "";
  boolean urgent;
  boolean mayPreempt = true;
  Volume volume = Volume.NONE;
  Constraint constraint = Constraint.NONE;
  boolean linked;
  boolean annotatedLater;

  /** How long after its creation its scheduling gate is removed; 0 for a pod without one. */
  long gatedMillis;

  /** How long a linked pod takes to start, or a failing volume to fail. */
  long pendingMillis;

  private PodPlan(Role role, int gpus, int cpuMilli) {
    this.role = role;
    this.gpus = gpus;
    this.cpuMilli = cpuMilli;
  }

  public static PodPlan running(String node, int gpus) {
    return new PodPlan(Role.RUNNING, gpus, 1000).node(node);
  }

  public static PodPlan gpu(int gpus, int cores) {
    return new PodPlan(Role.GPU, gpus, 1000 * cores);
  }

  public static PodPlan cpu(int cpuMilli) {
    return new PodPlan(Role.CPU, 0, cpuMilli);
  }

  public static PodPlan stuck(int gpus) {
    return new PodPlan(Role.STUCK, gpus, 1000);
  }

  public PodPlan at(long millis) {
    createdMillis = millis;
    return this;
  }

  /** Sets the node to which the pod's volume or affinity refers. */
  public PodPlan node(String name) {
    node = name;
    return this;
  }

  /** Gives the pod a priority above that of the running pods. */
  public PodPlan urgent() {
    urgent = true;
    return this;
  }

  public PodPlan neverPreempts() {
    mayPreempt = false;
    return this;
  }

  public PodPlan volume(Volume kind) {
    volume = kind;
    return this;
  }

  public PodPlan constraint(Constraint kind) {
    constraint = kind;
    return this;
  }

  /**
   * Makes the pod require NVLink between its GPUs, and stay pending for {@code millis} after it is
   * bound.
   */
  public PodPlan linked(long millis) {
    linked = true;
    pendingMillis = millis;
    return this;
  }

  /**
   * Has a controller annotate the pod after the next pods have been created. The pod keeps its
   * place in the scheduler's queue, although its resource version is then the newest.
   */
  public PodPlan annotatedLater() {
    annotatedLater = true;
    return this;
  }

  public PodPlan gated(long millis) {
    gatedMillis = millis;
    return this;
  }

  boolean isTiedToNode() {
    return role == Role.RUNNING
        || volume == Volume.LOCAL
        || volume == Volume.FAILING
        || constraint == Constraint.NODE_AFFINITY;
  }
}
