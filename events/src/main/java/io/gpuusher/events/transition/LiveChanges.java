package io.gpuusher.events.transition;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.outbox.DeliveryProof;
import io.gpuusher.events.outbox.WatchMark;
import io.gpuusher.events.outbox.WatchedKind;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds to a batch the events of changes that a watch delivered, each with its {@link
 * DeliveryProof}, and advances the batch's mark. {@link MissedChanges} does the same for a list.
 */
public final class LiveChanges {
  private Instant lateSince = Instant.MIN;
  private @Nullable Instant unreportedUntil;

  public void addEvents(BatchBuilder builder, WatchChange.Current current) {
    if (unreportedUntil != null) {
      addGap(builder, unreportedUntil, builder.mark().pods());
    }
    builder.watchedUntil(current.asOf());
  }

  public void addEvents(BatchBuilder builder, WatchChange.PodSeen change, Fleet fleet) {
    String uid = change.pod().uid();
    ReportedPod known = builder.pod(uid);
    var observation = new Observation(change.seen(), change.lateSince(), false);
    Transition transition = PodEvents.seen(known, change, builder.podDetails(), fleet, observation);
    if (known == null && transition.events().isEmpty()) {
      // The pod has claims, but they are for devices other than GPUs.
      return;
    }
    builder.keep(uid, transition.reported());

    WatchMark before = builder.mark();
    long position = WatchChange.position(change.pod().pod().resourceVersion());
    boolean ordered = position > before.pods();
    addGapIfLate(builder, change, transition, ordered ? position : DeliveryProof.UNKNOWN);
    var life =
        new DeliveryProof.Life(
            ReportedPod.boundBy(known, position), ordered ? position - 1 : before.pods());
    for (Event event : transition.events()) {
      // Another replica may see the binding first and the agent's report only later. So its
      // checkpoint covers pod.allocated only once its node watch has reached this version too.
      long nodes =
          event.type() == EventType.POD_ALLOCATED && change.node() != null
              ? WatchChange.position(change.node().node().resourceVersion())
              : 0;
      builder.add(
          event,
          change.seen(),
          new DeliveryProof(
              WatchedKind.PODS,
              ordered ? position : DeliveryProof.UNKNOWN,
              nodes,
              ordered ? null : builder.digest(WatchedKind.PODS),
              event.type() == EventType.POD_RELEASED ? life : null));
    }
    builder.moveTo(
        before.at(
            WatchedKind.PODS, Math.max(position, before.pods()), builder.digest(WatchedKind.PODS)));
  }

  /**
   * Reports a gap if a lagging watch forced an estimate of a pod's end. Lag alone loses no event,
   * so it is no gap. One gap event precedes the first estimated release, and a second one covers
   * the later releases once the watch has caught up.
   */
  private void addGapIfLate(
      BatchBuilder builder, WatchChange.PodSeen change, Transition transition, long position) {
    Instant since = change.lateSince();
    if (since == null || transition.events().stream().noneMatch(LiveChanges::isEstimatedRelease)) {
      return;
    }
    if (since.equals(lateSince)) {
      unreportedUntil = change.seen();
    } else {
      lateSince = since;
      addGap(builder, change.seen(), position);
    }
  }

  private void addGap(BatchBuilder builder, Instant until, long position) {
    unreportedUntil = null;
    builder.add(
        GapEvents.event(GapCause.WATCH_LATE, lateSince, until),
        until,
        new DeliveryProof(WatchedKind.PODS, position, 0, null, null));
  }

  private static boolean isEstimatedRelease(Event event) {
    return event.type() == EventType.POD_RELEASED
        && event.isEstimated()
        && !event.data().has("endKnown");
  }

  public static void addEvents(BatchBuilder builder, WatchChange.NodeSeen change) {
    var observation = Observation.live(change.seen());
    Transition transition =
        NodeEvents.seen(builder.node(change.name()), change.node(), observation);
    builder.keep(ReportedNode.key(change.name()), transition.reported());

    WatchMark before = builder.mark();
    boolean ordered = change.position() > before.nodes();
    long position = ordered ? change.position() : DeliveryProof.UNKNOWN;
    Long digest = ordered ? null : builder.digest(WatchedKind.NODES);
    for (Event event : transition.events()) {
      builder.add(
          event, change.seen(), new DeliveryProof(WatchedKind.NODES, 0, position, digest, null));
    }
    Node node = change.node();
    if (node != null) {
      allocations(builder, node, change.pods(), observation, position, digest);
    }
    long reached = Math.max(change.position(), before.nodes());
    builder.moveTo(before.at(WatchedKind.NODES, reached, builder.digest(WatchedKind.NODES)));
  }

  /**
   * Adds {@code pod.allocated} for each of the node's pods whose devices the node now shows for the
   * first time, and remembers the use that the node reports for each.
   */
  static void allocations(
      BatchBuilder builder,
      Node node,
      List<TrackedPod> pods,
      Observation observation,
      long position,
      @Nullable Long digest) {
    for (TrackedPod tracked : pods) {
      ReportedPod known = builder.pod(tracked.uid());
      if (known != null) {
        Transition transition = PodEvents.reported(known, tracked.pod(), node, observation);
        builder.keep(tracked.uid(), transition.reported());
        long bound = WatchChange.position(tracked.pod().resourceVersion());
        var proof = new DeliveryProof(WatchedKind.NODES, bound, position, digest, null);
        transition.events().forEach(event -> builder.add(event, observation.seen(), proof));
      }
    }
  }
}
