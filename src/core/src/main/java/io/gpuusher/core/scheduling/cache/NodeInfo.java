package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.packing.EligiblePodClasses;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One node as placement sees it: what the watch says, and what is on its way there. */
public final class NodeInfo {
  /** A kubelet that has not taken a pod on by then is not about to. */
  private static final Duration ADMISSION_LIMIT = Duration.ofMinutes(2);

  NodeState state;
  @Nullable Occupancy occupancy;
  List<Domain> domains = List.of();
  EligiblePodClasses users = EligiblePodClasses.UNKNOWN;

  /** Null after a change, until somebody asks. */
  @Nullable NodeClass nodeClass;

  /** The requests of the unbound pods that we expect here. */
  Resources expected = Resources.NONE;

  /** Those pods. */
  final List<Pod> expectedPods = new ArrayList<>(0);

  /** The GPUs of all unbound pods that filter let come here. */
  int assumedGpus;

  /** How many unbound pods were promised links here. */
  int promises;

  /** What the expected pods will take of its shared cards. */
  long expectedSharedMiB;

  /** A change after which other schedulers try their parked pods on this node again. */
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

  /** Null where the topology is unknown. */
  public @Nullable Occupancy occupancy() {
    return occupancy;
  }

  public List<Domain> domains() {
    return domains;
  }

  /** What is free, less what the pods that we expect here will take. */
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

  /** Whether it can matter to a promise which GPUs other pods take here. */
  public boolean hasUnevenLinks() {
    return unevenLinks;
  }

  public boolean isReserved(long nowMillis) {
    return promises > 0 || nowMillis < reservedUntilMillis;
  }

  /**
   * Notes that the node has gained room.
   *
   * @param freeBefore none for a node that is new or that now suits other pods
   */
  void open(Resources freeBefore, long now) {
    openings = Stream.concat(recentOpenings(now), Stream.of(new Opening(now, freeBefore))).toList();
  }

  /** Whether a pod with this request did not fit here until a moment ago. */
  boolean hasJustOpenedFor(Resources request, long now) {
    return !openings.isEmpty()
        && recentOpenings(now).anyMatch(it -> !it.freeBefore().holds(request));
  }

  private Stream<Opening> recentOpenings(long now) {
    return openings.stream().filter(it -> now < it.millis() + OtherSchedulers.REACTION_MILLIS);
  }

  public void expect(Resources total) {
    expected = total;
    nodeClass = null;
  }

  public void update(NodeState next, @Nullable Occupancy nextOccupancy) {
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
