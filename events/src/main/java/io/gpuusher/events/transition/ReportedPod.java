package io.gpuusher.events.transition;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.events.outbox.WatchedKind;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the events have reported of a pod so far. Its JSON is stored in the outbox, where {@code
 * binding} has the name {@code seat}, which must stay.
 *
 * @param bound the resource version at which the pod was first seen with a node
 * @param reasons the fingerprint of the last reasons for which it was unschedulable; 0 for none
 * @param binding the placement, or null until the pod is placed
 * @param released whether its last event has been recorded. For a pod without a binding, that was
 *     {@code pod.cancelled}
 */
record ReportedPod(
    PodIdentity identity,
    long bound,
    long reasons,
    @Nullable PodBinding binding,
    boolean allocated,
    boolean released,
    boolean failed)
    implements ReportedState {

  static long hash(String uid, boolean placed, boolean released) {
    return ReportedState.hash(uid + (released ? " released" : placed ? " placed" : " waiting"));
  }

  /**
   * Returns the version by which the pod was bound: the remembered one, or {@code position} if it
   * is seen bound for the first time.
   */
  static long boundBy(@Nullable ReportedPod known, long position) {
    return known == null || known.binding == null ? position : known.bound;
  }

  ReportedPod waitingFor(long newReasons) {
    return new ReportedPod(identity, bound, newReasons, binding, allocated, released, failed);
  }

  ReportedPod withIdentity(PodIdentity current) {
    return new ReportedPod(current, bound, reasons, binding, allocated, released, failed);
  }

  ReportedPod placedOn(PodBinding taken, long position) {
    return new ReportedPod(identity, position, 0, taken, false, false, false);
  }

  /**
   * Returns the state of a pod whose claims turn out to hold other GPUs than were known at its
   * placement.
   */
  ReportedPod holding(Map<String, Long> resources, PodBinding corrected) {
    return new ReportedPod(
        identity.withResources(resources), bound, reasons, corrected, allocated, released, failed);
  }

  /**
   * Returns whether the pod still exists but has had {@code pod.cancelled}, because its claim got
   * no GPU.
   */
  boolean isCancelled() {
    return released && binding == null;
  }

  ReportedPod withDevices() {
    return new ReportedPod(identity, bound, reasons, binding, true, released, failed);
  }

  ReportedPod withFailure() {
    return new ReportedPod(identity, bound, reasons, binding, allocated, released, true);
  }

  ReportedPod closed() {
    return new ReportedPod(identity, bound, reasons, binding, allocated, true, failed);
  }

  /** Returns the data that all events of the pod have in common. */
  ObjectNode eventData() {
    ObjectNode data = identity.toJson();
    return binding == null
        ? data.put("sharing", PodBinding.sharingOf(GpuFacts.UNKNOWN, identity.resource()))
        : data.setAll(binding.toJson());
  }

  @Override
  public WatchedKind kind() {
    return WatchedKind.PODS;
  }

  @Override
  public long hash() {
    return isCancelled() ? 0 : hash(identity.uid(), binding != null, released);
  }

  @Override
  public ObjectNode toJson() {
    ObjectNode json = identity.toJson().put("bound", bound).put("reasons", reasons);
    if (binding != null) {
      json.set("seat", binding.toJson());
    }
    if (failed) {
      json.put("failed", true);
    }
    return json.put("allocated", allocated).put("released", released);
  }

  static ReportedPod fromJson(JsonNode json) {
    return new ReportedPod(
        PodIdentity.fromJson(json),
        json.required("bound").longValue(),
        json.required("reasons").longValue(),
        json.has("seat") ? PodBinding.fromJson(json.required("seat")) : null,
        json.required("allocated").booleanValue(),
        json.required("released").booleanValue(),
        json.has("failed"));
  }
}
