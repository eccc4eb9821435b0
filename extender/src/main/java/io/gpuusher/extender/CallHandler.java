package io.gpuusher.extender;

import io.gpuusher.cluster.decode.PodTracker;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.scheduling.score.Ranking;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Passes decoded calls to {@link Placement}, and sends its answers. A pod without GPUs passes every
 * node. This class runs only on the extender's single event loop.
 */
final class CallHandler {
  private final Placement placement;
  private final PodTracker tracker;
  private final PodStatusWriter statuses;
  private final ExtenderMetrics metrics;

  CallHandler(
      Placement placement, PodTracker tracker, PodStatusWriter statuses, ExtenderMetrics metrics) {
    this.placement = placement;
    this.tracker = tracker;
    this.statuses = statuses;
    this.metrics = metrics;
  }

  /**
   * Sends the reply, unless placement wants to wait.
   *
   * @param waited how long ago the call arrived
   * @return false if nothing was sent, and the caller must try again in a moment
   */
  boolean answer(Verb verb, Call call, Fleet fleet, Duration waited, HttpServerResponse response) {
    Pod resolved = fleet.cluster().claims().resolve(call.pod());
    TrackedPod pod = resolved.isGpuPod() ? tracker.track(resolved, fleet.cluster()) : null;
    switch (verb) {
      case FILTER -> {
        Optional<FilterResult> filtered = filter(pod, call.requireNodes(), fleet, waited);
        filtered.ifPresent(it -> new FilterReply(call.requireNodes(), it).send(response));
        return filtered.isPresent();
      }
      case PRIORITIZE -> response.end(prioritize(pod, call.requireNodes(), fleet));
      case PREEMPT -> response.end(preempt(pod, call.requireVictims(), fleet));
    }
    return true;
  }

  void nominateAfter(Call call, Fleet fleet) {
    placement.nominateAfter(call.pod(), fleet).forEach(statuses::nominate);
  }

  void catchUp(Fleet fleet) {
    placement.withdrawals(fleet).forEach(statuses::nominate);
    placement.catchUp(fleet).forEach(statuses::requestRetry);
    metrics.inFlight(placement.podsInFlight());
  }

  private Optional<FilterResult> filter(
      @Nullable TrackedPod pod, OfferedNodes offer, Fleet fleet, Duration waited) {
    if (pod == null) {
      return Optional.of(FilterResult.passingAll(offer.size()));
    }
    Optional<FilterResult> filtered = placement.filterOrWait(pod, offer.candidates(fleet), waited);
    if (filtered.isPresent()) {
      metrics.filtered(filtered.get(), offer.size());
      PlacementLog.filtered(pod.pod(), offer, filtered.get());
    }
    return filtered;
  }

  private Buffer prioritize(@Nullable TrackedPod pod, OfferedNodes offer, Fleet fleet) {
    if (pod == null) {
      return Replies.scores(offer, null);
    }
    Ranking ranking = placement.prioritize(pod, offer.candidates(fleet)).orElse(null);
    PlacementLog.ranked(pod.pod(), offer, ranking);
    return Replies.scores(offer, ranking);
  }

  private Buffer preempt(@Nullable TrackedPod pod, Map<String, Call.Victims> victims, Fleet fleet) {
    Map<String, List<String>> proposed = new LinkedHashMap<>();
    victims.forEach((node, entry) -> proposed.put(node, entry.uids()));
    if (pod == null) {
      return Replies.victims(proposed, victims);
    }
    Map<String, List<String>> accepted = placement.preempt(fleet, pod, proposed);
    PlacementLog.reviewedEvictions(pod.pod(), proposed.size(), accepted.size());
    return Replies.victims(accepted, victims);
  }
}
