package io.gpuusher.events.transition;

import io.gpuusher.cluster.decode.UseJson;
import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.PodUse;
import io.gpuusher.events.outbox.WatchedKind;
import io.gpuusher.format.json.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
 * @param use the agent's last figures for each of the pod's GPUs. They are remembered because the
 *     node's report may no longer name the pod when it is released
 */
record ReportedPod(
    PodIdentity identity,
    long bound,
    long reasons,
    @Nullable PodBinding binding,
    boolean allocated,
    boolean released,
    boolean failed,
    PodUse use)
    implements ReportedState {

  /** Returns the state of a pod that has just been seen for the first time. */
  static ReportedPod observed(PodIdentity identity) {
    return new ReportedPod(identity, 0, 0, null, false, false, false, PodUse.NONE);
  }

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
    return new ReportedPod(identity, bound, newReasons, binding, allocated, released, failed, use);
  }

  ReportedPod withIdentity(PodIdentity current) {
    return new ReportedPod(current, bound, reasons, binding, allocated, released, failed, use);
  }

  ReportedPod placedOn(PodBinding taken, long position) {
    return new ReportedPod(identity, position, 0, taken, false, false, false, PodUse.NONE);
  }

  /**
   * Returns the state of a pod whose claims turn out to hold other GPUs than were known at its
   * placement.
   */
  ReportedPod holding(Map<String, Long> resources, PodBinding corrected) {
    return new ReportedPod(
        identity.withResources(resources),
        bound,
        reasons,
        corrected,
        allocated,
        released,
        failed,
        use);
  }

  /**
   * Returns whether the pod still exists but has had {@code pod.cancelled}, because its claim got
   * no GPU.
   */
  boolean isCancelled() {
    return released && binding == null;
  }

  ReportedPod withDevices() {
    return new ReportedPod(identity, bound, reasons, binding, true, released, failed, use);
  }

  /** Takes in newer figures. A GPU for which there are none keeps its last ones. */
  ReportedPod measuredAs(PodUse newer) {
    if (!newer.isMeasured() || binding == null || released) {
      return this;
    }
    Map<Integer, CardUse> cards = new HashMap<>(use.cards());
    cards.putAll(newer.cards());
    return new ReportedPod(
        identity,
        bound,
        reasons,
        binding,
        allocated,
        released,
        failed,
        new PodUse(Map.copyOf(cards)));
  }

  ReportedPod withFailure() {
    return new ReportedPod(identity, bound, reasons, binding, allocated, released, true, use);
  }

  ReportedPod closed() {
    return new ReportedPod(identity, bound, reasons, binding, allocated, true, failed, use);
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
    new TreeMap<>(use.cards())
        .forEach(
            (index, card) ->
                UseJson.writeCard(
                    card, json.withObjectProperty("use").putObject(index.toString())));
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
        json.has("failed"),
        useFromJson(Field.root(json).get("use")));
  }

  private static PodUse useFromJson(Field cards) {
    return cards.isPresent()
        ? new PodUse(
            cards.keys().stream()
                .collect(
                    Collectors.toUnmodifiableMap(
                        Integer::valueOf, index -> UseJson.readCard(cards.get(index)))))
        : PodUse.NONE;
  }
}
