package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.packing.EligiblePodClasses;
import io.gpuusher.core.scheduling.packing.FreeCapacity;
import io.gpuusher.core.scheduling.packing.Packing;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One node as the extender sees it: the node's state in the snapshot, plus the pods in flight to
 * it. The instance is mutable, and lasts as long as the node does.
 */
public final class NodeInfo {
  /**
   * The longest that a bound pod keeps its node reserved. A kubelet that has not admitted the pod
   * by then is not about to.
   */
  private static final Duration ADMISSION_LIMIT = Duration.ofMinutes(2);

  private static final FreeGpus NO_GPUS = new FreeGpus(0, 0);

  NodeState state;
  private @Nullable Occupancy occupancy;
  List<Domain> domains = List.of();
  private EligiblePodClasses eligibleClasses = EligiblePodClasses.UNKNOWN;

  /** The node's class. Every change resets it to null, and it is computed again on demand. */
  private @Nullable NodeClass nodeClass;

  /** The total requests of the {@link #expectedPods}. */
  Resources expected = Resources.NONE;

  /** The pods in flight that will probably be bound to this node. */
  final List<Pod> expectedPods = new ArrayList<>(0);

  /**
   * The GPUs of all pods in flight for which this node passed filter. They are counted only on
   * nodes with uneven links.
   */
  int assumedGpus;

  /** The number of pods in flight that have reserved this node for a promise. */
  int promises;

  /** The memory that the expected pods will take on the node's shared cards. */
  long expectedSharedMiB;

  /**
   * A moment at which the node gained room. Other schedulers then retry their unschedulable pods on
   * it.
   */
  private record Opening(long millis, Resources freeBefore) {}

  private List<Opening> openings = List.of();
  private final String name;
  private long reservedUntilMillis;
  private boolean unevenLinks;

  NodeInfo(NodeState state) {
    this.state = state;
    this.name = state.name();
  }

  public NodeState state() {
    return state;
  }

  /** Returns which GPUs are taken, or null if the topology is unknown. */
  public @Nullable Occupancy occupancy() {
    return occupancy;
  }

  public List<Domain> domains() {
    return domains;
  }

  /** Returns the free resources, less the requests of the expected pods. */
  public Resources expectedFree() {
    return state.free().minus(expected);
  }

  public long expectedSharedMiB() {
    return expectedSharedMiB;
  }

  public int assumedGpus() {
    return assumedGpus;
  }

  public String name() {
    return name;
  }

  /**
   * Returns whether some pair of the node's GPUs is not on NVLink, so that a promise can depend on
   * which GPUs other pods take.
   */
  public boolean hasUnevenLinks() {
    return unevenLinks;
  }

  public boolean isReserved(long nowMillis) {
    return promises > 0 || nowMillis < reservedUntilMillis;
  }

  /**
   * Records that the node has gained room.
   *
   * @param freeBefore what was free until now; nothing for a node that is new or that now suits
   *     other pods
   */
  void open(Resources freeBefore, long now) {
    openings = Stream.concat(recentOpenings(now), Stream.of(new Opening(now, freeBefore))).toList();
  }

  /** Returns whether a pod with this request did not fit here until a moment ago. */
  boolean hasJustOpenedFor(Resources request, long now) {
    return !openings.isEmpty()
        && recentOpenings(now).anyMatch(it -> !it.freeBefore().holds(request));
  }

  private Stream<Opening> recentOpenings(long now) {
    return openings.stream().filter(it -> now < it.millis() + OtherSchedulers.REACTION_MILLIS);
  }

  /** Returns the node's class, and adds it to {@code classes} if no other node is in it yet. */
  NodeClass classAmong(Map<NodeClass.Key, NodeClass> classes, Packing packing) {
    if (nodeClass == null) {
      eligibleClasses = packing.eligibleClassesOf(state.node(), eligibleClasses);
      nodeClass = classes.computeIfAbsent(classKey(), NodeClass::new);
    }
    return nodeClass;
  }

  void forgetClass() {
    nodeClass = null;
  }

  private NodeClass.Key classKey() {
    Node node = state.node();
    var capacity =
        new FreeCapacity(
            expectedFree(),
            eligibleClasses.bits(),
            occupancy == null ? null : occupancy.links(),
            occupancy == null ? NO_GPUS : occupancy.likelyFree(state, expectedPods));
    return new NodeClass.Key(
        node.facts(),
        occupancy,
        capacity,
        node.taints().stream().filter(taint -> !taint.repels()).toList());
  }

  void expect(Resources total) {
    expected = total;
    nodeClass = null;
  }

  @SuppressWarnings("ReferenceEquality") // An unchanged node is the same instance.
  void update(NodeState next, @Nullable Occupancy nextOccupancy) {
    if (state.node() != next.node()) {
      eligibleClasses = EligiblePodClasses.UNKNOWN;
    }
    state = next;
    occupancy = nextOccupancy;
    unevenLinks = occupancy != null && !occupancy.alwaysMeets(Interconnect.NVLINK);
    nodeClass = null;
    reservedUntilMillis = 0;
    for (TrackedPod tracked : next.pods()) {
      Instant bound = boundAt(tracked.pod().status());
      if (bound != null && awaitsPromisedGpus(tracked)) {
        reservedUntilMillis =
            Math.max(reservedUntilMillis, bound.plus(ADMISSION_LIMIT).toEpochMilli());
      }
    }
  }

  private boolean awaitsPromisedGpus(TrackedPod tracked) {
    Interconnect promise = PodInfo.promiseOf(tracked);
    if (promise == null
        || !tracked.needs().enforced()
        || occupancy == null
        || occupancy.alwaysMeets(promise)) {
      return false;
    }
    return state.node().devices().isEmpty()
        ? !Occupancy.hasStarted(tracked.pod())
        : Occupancy.devicesOf(tracked.pod(), state.node()) == 0;
  }

  private static @Nullable Instant boundAt(PodStatus status) {
    PodStatus.Scheduled scheduled = status.scheduled();
    return scheduled != null && scheduled.since() != null ? scheduled.since() : status.created();
  }
}
