package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Crash;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.PodUse;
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
 * Compares a pod's current state with what has been reported of it, and derives the missing events.
 * Each stage of the pod's life is reported once and in order, even if several stages passed unseen.
 */
final class PodEvents {
  private final Observation observation;
  private final List<Event> events = new ArrayList<>();
  private ReportedPod reported;
  private boolean devicesInDoubt;
  private GpuContainers containers = GpuContainers.NONE;

  private PodEvents(ReportedPod reported, Observation observation) {
    this.reported = reported;
    this.observation = observation;
  }

  /** Derives the events for the pod's current state or, if it was deleted, its last state. */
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
    // Once a pod's devices have been seen, they are final. A claim that later shows something else
    // has been emptied, or allocated for another pod.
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
      podEvents = new PodEvents(ReportedPod.observed(identity), observation);
      podEvents.observe(tracked);
    } else {
      // The labels follow the pod only until its placement, so that all its time is billed to one
      // team.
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
      if (node != null) {
        podEvents.measure(pod, node.node());
      }
      podEvents.containers = pod.status().gpuContainers();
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
   * Handles a pod whose claim accepted either a GPU or another device, and got the other. A pod
   * that is still waiting may be allocated again. A bound pod gets its last event and is
   * remembered, so that its template does not make it count as a GPU pod again once the claim is
   * gone.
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

  /** Derives {@code pod.allocated}, and remembers the pod's use, after its node has changed. */
  static Transition reported(ReportedPod known, Pod pod, Node node, Observation observation) {
    var podEvents = new PodEvents(known, observation);
    if (!known.allocated()) {
      podEvents.allocate(Allocation.of(pod, node, true));
    }
    podEvents.measure(pod, node);
    return new Transition(podEvents.reported, podEvents.events);
  }

  /** Derives the last event of a known pod that is missing from a list. */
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
    // The condition's lastTransitionTime stays that of the first refusal, so it dates only the
    // first event.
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
        // The claim's allocation arrived after pod.placed was recorded. Remember it for
        // pod.released.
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

  /**
   * Marks the devices of a finished pod as estimated, because its standalone claim may since have
   * been allocated for another pod.
   */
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

  private void measure(Pod pod, Node node) {
    reported = reported.measuredAs(PodUse.of(pod, node));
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
    addUse(data, binding.since(), end);
    emit(EventType.POD_RELEASED, end, data);
  }

  /** Adds what the agent last reported. A crash loop counts as idle even without the agent. */
  private void addUse(ObjectNode data, Instant start, Instant end) {
    PodUse use = reported.use();
    if (use.peakMemoryMiB() > 0) {
      data.put("peakMemoryMiB", use.peakMemoryMiB());
      if (!use.hasTypicalPeak(reported.identity().gpus()) || use.startMissed()) {
        data.put("peakProvisional", true);
      }
    }
    Optional<Long> crashing =
        containers
            .crashAt(end)
            .filter(Crash::wastesGpus)
            .map(
                crash ->
                    reported.identity().gpus()
                        * crash.wastedOf(Duration.between(start, end)).toSeconds());
    if (use.isMeasured() || crashing.isPresent()) {
      data.put("idleGpuSeconds", Math.max(use.idleGpuSeconds(start, end), crashing.orElse(0L)));
    }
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
