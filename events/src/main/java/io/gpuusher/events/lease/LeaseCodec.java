package io.gpuusher.events.lease;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.UnwatchedSpan;
import io.gpuusher.events.outbox.WatchMark;
import io.gpuusher.format.json.Json;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts between a {@link LeaseState} and the Lease object, whose annotation holds the
 * checkpoint. Replicas of different releases read each other's annotation during an upgrade, so its
 * names must stay as they are. In particular, {@code blind} is the list of {@link UnwatchedSpan}s.
 */
final class LeaseCodec {
  static final String ANNOTATION = "gpu-usher.io/checkpoint";
  private static final int FORMAT = 1;

  private LeaseCodec() {}

  static LeaseState decode(Lease lease) {
    LeaseSpec spec = requireNonNullElse(lease.getSpec(), new LeaseSpec());
    String version = lease.getMetadata().getResourceVersion();
    String holder = requireNonNullElse(spec.getHolderIdentity(), "");
    Duration duration = Duration.ofSeconds(requireNonNullElse(spec.getLeaseDurationSeconds(), 0));
    String text = lease.getMetadata().getAnnotations().get(ANNOTATION);
    if (text == null) {
      return new LeaseState(version, holder, duration, null, null, "");
    }
    try {
      JsonNode json = JsonTrees.parse(text);
      // A Lease that was restored from a backup has a new UID. The versions in its checkpoint
      // belong to another cluster's history, and are ignored.
      if (json.path("format").asInt(0) == FORMAT
          && json.path("lease").asString("").equals(lease.getMetadata().getUid())) {
        Instant offer = JsonTrees.instantOrNull(json.path("offer"));
        String wantedBy = json.path("wantedBy").asString("");
        return new LeaseState(version, holder, duration, checkpoint(json), offer, wantedBy);
      }
    } catch (JacksonException | IllegalArgumentException | DateTimeException e) {
      return provingNothing(version, holder, duration);
    }
    return provingNothing(version, holder, duration);
  }

  /**
   * Returns the Lease that was read, with the state written into it and its other fields unchanged.
   */
  static Lease encode(LeaseState state, Lease read, Instant now) {
    Lease lease = new LeaseBuilder(read).editOrNewSpec().endSpec().build();
    LeaseSpec spec = lease.getSpec();
    ZonedDateTime time = now.atZone(ZoneOffset.UTC);
    String holder = state.holder();
    if (!holder.isEmpty() && !holder.equals(spec.getHolderIdentity())) {
      spec.setAcquireTime(time);
      spec.setLeaseTransitions(requireNonNullElse(spec.getLeaseTransitions(), -1) + 1);
    }
    spec.setHolderIdentity(holder);
    spec.setLeaseDurationSeconds((int) state.duration().toSeconds());
    spec.setRenewTime(time);
    Checkpoint checkpoint = state.checkpoint();
    if (checkpoint != null) {
      ObjectNode json =
          Json.object().put("format", FORMAT).put("lease", read.getMetadata().getUid());
      json.set("mark", checkpoint.mark().toJson());
      ArrayNode spans = json.putArray("blind");
      checkpoint
          .unwatched()
          .forEach(
              span ->
                  spans.addArray().add(span.known()).add(span.acknowledged()).add(span.resumed()));
      if (!checkpoint.topicId().isEmpty()) {
        json.put("topicId", checkpoint.topicId());
      }
      json.put("offer", JsonTrees.text(state.offer())).put("wantedBy", state.wantedBy());
      lease.getMetadata().getAnnotations().put(ANNOTATION, JsonTrees.write(json));
    }
    return lease;
  }

  private static LeaseState provingNothing(String version, String holder, Duration duration) {
    return new LeaseState(version, holder, duration, Checkpoint.NONE, null, "");
  }

  private static Checkpoint checkpoint(JsonNode json) {
    List<UnwatchedSpan> spans = new ArrayList<>();
    for (JsonNode span : json.path("blind")) {
      spans.add(
          new UnwatchedSpan(
              span.required(0).longValue(),
              span.required(1).longValue(),
              span.required(2).longValue()));
    }
    return new Checkpoint(
        WatchMark.fromJson(json.required("mark")),
        List.copyOf(spans),
        json.path("topicId").asString(""));
  }
}
