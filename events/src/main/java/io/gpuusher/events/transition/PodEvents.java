package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Brings one pod's events up to date with its current state. Each is emitted once, and in order.
 */
final class PodEvents {
  private final Observation observation;
  private final List<Event> events = new ArrayList<>();
  private ReportedPod reported;
  private boolean devicesInDoubt;

  private PodEvents(ReportedPod reported, Observation observation) {
    this.reported = reported;
    this.observation = observation;
  }

  /** The pod as it is now, or was when it was deleted. */
  static Transition seen(
      @Nullable ReportedPod known,
      WatchChange.PodSeen seenPod,
      PodDetails podDetails,
      Fleet fleet,
      Observation observation) {
    TrackedPod tracked = seenPod.pod();
    Pod pod = tracked.pod();
    if (known != null && known.isCancelled()) {
      return new Transition(seenPod.deleted() ? null : known, List.of());
    }
    NodeState node = seenPod.node();
    var claims =
        ClaimedResources.of(
            pod,
            node == null ? null : node.node(),
            known == null ? Map.of() : known.identity().resources());
    // Once a pod's devices were seen, what its claims say later is about other pods.
    boolean settled =
        known != null && known.binding() != null && known.binding().unseen().isEmpty();
    if (claims.resources().isEmpty() && !settled) {
      return known == null
          ? new Transition(null, List.of())
          : new PodEvents(known, observation).withoutGpus(pod, seenPod.deleted());
    }
    PodEvents podEvents;
    if (known == null) {
      PodIdentity identity = podDetails.identity(pod, claims.resources(), fleet);
      podEvents =
          new PodEvents(new ReportedPod(identity, 0, 0, null, false, false, false), observation);
      podEvents.observe(tracked);
    } else {
      // Labels are those at placement from then on, so that a bill has one addressee.
      podEvents =
          new PodEvents(
              known.binding() == null
                  ? known.withIdentity(podDetails.identity(pod, claims.resources(), fleet))
                  : known,
              observation);
    }
    if (pod.isGpuPod() && pod.isWaiting() && pod.status().unschedulable() && !seenPod.deleted()) {
      podEvents.explainWait(pod, podDetails.whyWaiting(tracked, fleet, observation.seen()));
    }
    if (pod.isBound()) {
      podEvents.place(pod, claims, node, podDetails);
      podEvents.fail(pod.status().gpuContainers().recorded());
      if (pod.status().finished() || seenPod.deleted()) {
        podEvents.release(PodEnd.of(pod, observation));
      } else if (node != null) {
        podEvents.allocate(Allocation.of(pod, node.node(), observation.reconstructed()));
      }
    } else if (seenPod.deleted()) {
      // A restore of etcd can undo a binding that has been reported.
      podEvents.release(PodEnd.of(pod, observation));
      podEvents.cancel(PodEnd.of(pod, observation));
    }
    return new Transition(seenPod.deleted() ? null : podEvents.reported, podEvents.events);
  }

  /**
   * The pod asked for a GPU or another device, and its claim got the other one. A pod that still
   * waits may yet be allocated anew. A bound one has its last event, and is remembered so that its
   * template does not make it a GPU pod again once the claim is gone.
   */
  private Transition withoutGpus(Pod pod, boolean deleted) {
    PodBinding binding = reported.binding();
    if (binding != null) {
      release(new PodEnd(binding.since(), "noGpu", false));
    } else if (pod.isBound() || deleted) {
      cancel(new PodEnd(observation.seen().truncatedTo(ChronoUnit.SECONDS), "noGpu", false));
      reported = reported.closed();
    }
    return new Transition(deleted ? null : reported, events);
  }

  /** The agent's report of the pod's node has changed. */
  static Transition reported(ReportedPod known, Pod pod, Node node, Observation observation) {
    var podEvents = new PodEvents(known, observation);
    podEvents.allocate(Allocation.of(pod, node, true));
    return new Transition(podEvents.reported, podEvents.events);
  }

  /** A list lacks the pod. */
  static Transition vanished(ReportedPod known, Observation observation) {
    var podEvents = new PodEvents(known, observation);
    podEvents.release(PodEnd.unseen(observation));
    podEvents.cancel(PodEnd.unseen(observation));
    return new Transition(null, podEvents.events);
  }

  private void observe(TrackedPod tracked) {
    ObjectNode data = data().put("mutated", tracked.mutated());
    data.setAll(PodDetails.needs(tracked.needs()));
    emit(EventType.POD_OBSERVED, tracked.pod().status().created(), data);
  }

  private void explainWait(Pod pod, PodDetails.Wait wait) {
    if (reported.binding() != null || wait.fingerprint() == reported.reasons()) {
      return;
    }
    // The condition's time stays that of the first refusal.
    PodStatus.Scheduled scheduled = requireNonNull(pod.status().scheduled());
    Instant time = reported.reasons() == 0 ? scheduled.since() : null;
    ObjectNode data = data().put("schedulerMessage", Text.plain(scheduled.message(), 1024));
    data.set("reasons", wait.reasons());
    String id = Event.id(pod.uid(), EventType.POD_UNSCHEDULABLE, pod.resourceVersion());
    emit(EventType.POD_UNSCHEDULABLE, id, time, data);
    reported = reported.waitingFor(wait.fingerprint());
  }

  private void place(
      Pod pod, ClaimedResources claims, @Nullable NodeState node, PodDetails podDetails) {
    PodBinding earlier = reported.binding();
    if (earlier != null) {
      if (!earlier.unseen().isEmpty() && claims.unseen().isEmpty() && !reported.released()) {
        // The allocation has arrived after the binding, and the release will carry it.
        String resource = Collections.min(claims.resources().keySet());
        PodBinding late = PodBinding.of(pod, resource, claims, node, observation.seen());
        reported = reported.holding(claims.resources(), late.since(earlier.since()));
        doubtDevicesIfFinished(pod, claims);
      }
      return;
    }
    PodBinding binding =
        PodBinding.of(pod, reported.identity().resource(), claims, node, observation.seen());
    reported = reported.placedOn(binding, WatchChange.position(pod.resourceVersion()));
    doubtDevicesIfFinished(pod, claims);
    Instant created = requireNonNullElse(pod.status().created(), binding.since());
    ObjectNode data =
        data()
            .put("expectedLink", JsonTrees.text(podDetails.expectedLink(pod, node)))
            .put("waitedSeconds", seconds(created, binding.since()))
            .put("scheduler", pod.spec().schedulerName());
    emit(EventType.POD_PLACED, binding.since(), data);
  }

  /** Since a pod finished, its standalone claim may have been allocated again for another pod. */
  private void doubtDevicesIfFinished(Pod pod, ClaimedResources claims) {
    devicesInDoubt =
        pod.status().finished() && claims.devices().stream().anyMatch(ClaimedDevice::standalone);
  }

  private void allocate(Optional<Allocation> allocation) {
    if (allocation.isPresent()
        && reported.binding() != null
        && !reported.allocated()
        && !reported.released()) {
      reported = reported.withDevices();
      emit(EventType.POD_ALLOCATED, null, allocation.get().addTo(data()));
    }
  }

  private void fail(GpuContainers.@Nullable Recorded failure) {
    if (failure != null && !reported.failed()) {
      reported = reported.withFailure();
      Cause cause = failure.cause();
      emit(
          EventType.POD_FAILED,
          failure.time(),
          data()
              .put("container", failure.container())
              .put("cause", cause.name())
              .put("blame", Words.of(cause.blame()))
              .put("message", cause.what())
              .put("fix", cause.fix()));
    }
  }

  private void release(PodEnd podEnd) {
    PodBinding binding = reported.binding();
    if (binding == null || reported.released()) {
      return;
    }
    reported = reported.closed();
    Instant end = podEnd.time().isBefore(binding.since()) ? binding.since() : podEnd.time();
    ObjectNode data =
        data()
            .put("releasedAt", end.toString())
            .put("gpuSeconds", reported.identity().gpus() * seconds(binding.since(), end))
            .put("outcome", podEnd.outcome())
            .put("estimated", podEnd.estimated());
    if (!podEnd.estimated() && (devicesInDoubt || !binding.unseen().isEmpty())) {
      data.put("estimated", true).put("endKnown", true);
    }
    emit(EventType.POD_RELEASED, end, data);
  }

  private void cancel(PodEnd podEnd) {
    if (reported.binding() == null && !reported.isCancelled()) {
      ObjectNode data =
          data().put("cancelledAt", podEnd.time().toString()).put("estimated", podEnd.estimated());
      emit(EventType.POD_CANCELLED, podEnd.time(), data);
    }
  }

  private ObjectNode data() {
    return reported.eventData();
  }

  private void emit(EventType type, @Nullable Instant time, ObjectNode data) {
    emit(type, Event.id(reported.identity().uid(), type), time, data);
  }

  private void emit(EventType type, String id, @Nullable Instant time, ObjectNode data) {
    PodIdentity identity = reported.identity();
    String subject = identity.namespace() + "/" + identity.name();
    Instant when = requireNonNullElse(time, observation.seen());
    events.add(
        new Event(type, id, identity.uid(), subject, when, observation.reconstructed(), data));
  }

  private static long seconds(Instant from, Instant to) {
    return Math.max(0, Duration.between(from, to).toSeconds());
  }
}
