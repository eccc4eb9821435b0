package io.gpuusher.events.transition;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.events.outbox.WatchedKind;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What has been reported of a pod.
 *
 * @param bound the version at which it was first seen with a node
 * @param reasons a hash of the last reasons reported for its waiting; 0 for none
 * @param binding null until it is placed
 * @param released its last event is out. Without a binding, that was {@code pod.cancelled}.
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

  /** For a pod that is seen at the given version, and may never have been seen bound. */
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

  /** For a pod whose claims turn out to hold other GPUs than was known at its placement. */
  ReportedPod holding(Map<String, Long> resources, PodBinding corrected) {
    return new ReportedPod(
        identity.withResources(resources), bound, reasons, corrected, allocated, released, failed);
  }

  /** The pod still exists, but was given no GPU and has had its last event. */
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

  /** What every event of the pod says. */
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
