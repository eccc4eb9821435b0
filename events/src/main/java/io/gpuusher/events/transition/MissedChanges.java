package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.outbox.DeliveryProof;
import io.gpuusher.events.outbox.WatchMark;
import io.gpuusher.events.outbox.WatchedKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a list with the reported states, and adds a gap and the events that were missed. This
 * happens after a restart, an expired watch or an interruption of recording.
 *
 * <p>A large list is spread over several batches. The mark advances only with the last of them, so
 * an interrupted comparison claims no progress and can start again.
 */
public final class MissedChanges {
  private final WatchChange.Listed list;
  private final Observation observation;
  private final long position;
  private final long digest;
  private final Iterator<Consumer<BatchBuilder>> steps;

  public MissedChanges(ReportedStates reportedStates, WatchChange.Listed list, WatchMark mark) {
    this.list = list;
    this.observation =
        new Observation(
            list.seen(),
            Collections.max(List.of(list.unwatchedSince(), mark.watchedUntil())),
            true);
    this.position = list.position() > 0 ? list.position() : DeliveryProof.UNKNOWN;
    this.digest = digestOf(list, reportedStates);
    List<Consumer<BatchBuilder>> all = new ArrayList<>();
    all.add(this::gap);
    if (list.kind() == WatchedKind.PODS) {
      planPods(reportedStates, all);
    } else {
      planNodes(reportedStates, all);
    }
    all.add(this::finish);
    this.steps = all.iterator();
  }

  public WatchedKind kind() {
    return list.kind();
  }

  public boolean done() {
    return !steps.hasNext();
  }

  public void addEvents(BatchBuilder builder, int size) {
    while (steps.hasNext() && builder.size() < size) {
      steps.next().accept(builder);
    }
  }

  /**
   * Plans the releases of vanished pods first, so that a new pod with the same name is reported
   * after its predecessor's end.
   */
  private void planPods(ReportedStates reportedStates, List<Consumer<BatchBuilder>> all) {
    Map<String, Pod> withoutGpus = list.fleet().cluster().claims().podsWithoutGpus();
    reportedStates
        .keys(WatchedKind.PODS)
        .filter(uid -> list.fleet().pod(uid).isEmpty() && !withoutGpus.containsKey(uid))
        .sorted()
        .forEach(uid -> all.add(builder -> vanished(builder, uid)));
    podsOf(list, reportedStates)
        .sorted(Comparator.comparingLong(MissedChanges::positionOf))
        .forEach(pod -> all.add(builder -> listed(builder, pod)));
  }

  private void planNodes(ReportedStates reportedStates, List<Consumer<BatchBuilder>> all) {
    Stream.concat(
            reportedStates.keys(WatchedKind.NODES).map(ReportedNode::nameOf),
            list.fleet().gpuNodes().map(NodeState::name))
        .distinct()
        .sorted()
        .forEach(name -> all.add(builder -> node(builder, name)));
  }

  private void gap(BatchBuilder builder) {
    GapCause cause =
        wentBack(builder) && list.cause() != null ? GapCause.CLUSTER_RESTORED : list.cause();
    if (cause != null) {
      if (list.kind() == WatchedKind.PODS
          && list.unwatchedSince().isBefore(builder.mark().watchedUntil())) {
        builder.moveTo(builder.mark().until(list.unwatchedSince()));
      }
      builder.add(
          GapEvents.event(cause, list.unwatchedSince(), list.seen()),
          list.seen(),
          proof(position, null));
    }
  }

  private boolean wentBack(BatchBuilder builder) {
    return position < builder.mark().position(list.kind());
  }

  private void vanished(BatchBuilder builder, String uid) {
    ReportedPod known = requireNonNull(builder.pod(uid));
    // After a restore of etcd, our last version belongs to the lost history and says nothing about
    // when the pod ended.
    var life = new DeliveryProof.Life(known.bound(), wentBack(builder) ? 0 : builder.mark().pods());
    record(builder, uid, PodEvents.vanished(known, observation), position, life);
  }

  private void listed(BatchBuilder builder, TrackedPod tracked) {
    NodeState node = list.fleet().node(tracked.pod().spec().nodeName()).orElse(null);
    var seenPod = new WatchChange.PodSeen(tracked, false, node, list.seen(), null);
    ReportedPod known = builder.pod(tracked.uid());
    Transition transition =
        PodEvents.seen(known, seenPod, builder.podDetails(), list.fleet(), observation);
    // A publisher that has reached the pod's own version has sent these events, so that version is
    // proof enough. There are two exceptions, which need the list's version: the publisher may not
    // yet have seen the pod's claims, and a change at a version that we had already passed means
    // that etcd was restored.
    long own = positionOf(tracked);
    var life = new DeliveryProof.Life(ReportedPod.boundBy(known, own), list.position());
    boolean provenByOwnVersion =
        own > builder.mark().pods() && tracked.pod().spec().claims().isEmpty();
    record(builder, tracked.uid(), transition, provenByOwnVersion ? own : position, life);
  }

  private void node(BatchBuilder builder, String name) {
    NodeState state = list.fleet().node(name).orElse(null);
    Node node = state == null ? null : state.node();
    long own = node == null ? 0 : WatchChange.position(node.resourceVersion());
    Transition transition = NodeEvents.seen(builder.node(name), node, observation);
    record(
        builder,
        ReportedNode.key(name),
        transition,
        own > builder.mark().nodes() ? own : position,
        null);
    if (state != null) {
      LiveChanges.allocations(builder, state.node(), state.pods(), observation, position, digest);
    }
  }

  private void record(
      BatchBuilder builder,
      String key,
      Transition transition,
      long at,
      DeliveryProof.@Nullable Life life) {
    builder.keep(key, transition.reported());
    for (Event event : transition.events()) {
      // The agent's report does not change the pod's version, so pod.allocated needs the list's
      // version as its proof.
      long needed = event.type() == EventType.POD_ALLOCATED ? Math.max(at, position) : at;
      builder.add(
          event, list.seen(), proof(needed, event.type() == EventType.POD_RELEASED ? life : null));
    }
  }

  private void finish(BatchBuilder builder) {
    builder.moveTo(builder.mark().at(list.kind(), list.position(), builder.digest(list.kind())));
    if (list.kind() == WatchedKind.PODS) {
      builder.watchedUntil(list.asOf());
    }
  }

  private DeliveryProof proof(long at, DeliveryProof.@Nullable Life life) {
    return list.kind() == WatchedKind.PODS
        ? new DeliveryProof(WatchedKind.PODS, at, 0, digest, life)
        : new DeliveryProof(WatchedKind.NODES, 0, at, digest, null);
  }

  private static long positionOf(TrackedPod tracked) {
    return WatchChange.position(tracked.pod().resourceVersion());
  }

  /**
   * Returns the GPU pods of the list, including the pods that had GPUs until their claims were
   * deleted.
   */
  private static Stream<TrackedPod> podsOf(WatchChange.Listed list, ReportedStates reportedStates) {
    return Stream.concat(
        list.fleet().pods().stream(),
        list.fleet().cluster().claims().podsWithoutGpus().values().stream()
            .filter(
                pod ->
                    reportedStates.get(pod.uid()) != null
                        || !ClaimedResources.of(pod, null, Map.of()).resources().isEmpty())
            .map(WatchChange::withoutGpus));
  }

  private static long digestOf(WatchChange.Listed list, ReportedStates reportedStates) {
    if (list.kind() == WatchedKind.NODES) {
      return list.fleet().gpuNodes().mapToLong(state -> ReportedNode.of(state.node()).hash()).sum();
    }
    return podsOf(list, reportedStates)
        .map(TrackedPod::pod)
        .filter(
            pod -> !(reportedStates.get(pod.uid()) instanceof ReportedPod it && it.isCancelled()))
        .mapToLong(
            pod ->
                ReportedPod.hash(
                    pod.uid(), pod.isBound(), pod.isBound() && pod.status().finished()))
        .sum();
  }
}
