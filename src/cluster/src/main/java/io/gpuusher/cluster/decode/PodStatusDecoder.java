package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a pod's status for {@link PodDecoder}: its phase, its scheduling condition, and the times
 * from which its GPU usage is billed.
 */
final class PodStatusDecoder {
  private static final Fields STATE =
      Fields.of("running", "waiting")
          .and("terminated", Fields.of("startedAt", "finishedAt", "exitCode", "reason", "message"));
  private static final Fields CONTAINER =
      Fields.of("name", "ready", "restartCount", "imageID", "allocatedResources")
          .and("resources", Fields.of("requests"))
          .and("state", STATE)
          .and("lastState", STATE);
  static final Fields FIELDS =
      Fields.of(
              "phase",
              "nominatedNodeName",
              "startTime",
              "reason",
              "message",
              "resourceClaimStatuses",
              "extendedResourceClaimStatus")
          .and("conditions", Fields.of("type", "status", "reason", "message", "lastTransitionTime"))
          .and("containerStatuses", CONTAINER)
          .and("initContainerStatuses", CONTAINER);

  private static final int MAX_MESSAGE = 2048;

  /**
   * The reasons of the DisruptionTarget condition that are written together with the phase Failed.
   */
  private static final Set<String> FAILS_THE_POD =
      Set.of("DeletionByPodGC", "TerminationByKubelet");

  private PodStatusDecoder() {}

  static PodStatus decode(Field metadata, Field status, PodSpec spec) {
    String phase =
        status.get("phase").isPresent()
            ? SharedValues.of(status.get("phase").text())
            : PodStatus.NEW.phase();
    Instant deadline = metadata.get("deletionTimestamp").instant();
    long grace = Math.min(metadata.get("deletionGracePeriodSeconds").integer(0), Integer.MAX_VALUE);
    boolean finished = phase.equals("Succeeded") || phase.equals("Failed");
    Instant ended = finished ? ended(status, deadline != null) : null;
    return new PodStatus(
        phase,
        status.get("nominatedNodeName").text(),
        scheduled(status),
        metadata.get("creationTimestamp").instant(),
        status.get("startTime").instant(),
        ended,
        deadline == null ? null : deadline.minusSeconds(Math.max(0, grace)),
        deadline,
        finished && ended == null ? lastWriteTime(metadata) : null,
        GpuContainersDecoder.decode(status, spec));
  }

  private static PodStatus.@Nullable Scheduled scheduled(Field status) {
    for (Field condition : status.get("conditions").items()) {
      if (condition.get("type").text().equals("PodScheduled")) {
        return new PodStatus.Scheduled(
            condition.get("status").text().equals("True"),
            SharedValues.of(condition.get("reason").text()),
            SharedValues.of(Text.plain(condition.get("message").text(), MAX_MESSAGE)),
            condition.get("lastTransitionTime").instant());
      }
    }
    return null;
  }

  /**
   * Returns when a finished pod stopped, or null if its status does not show that. For example, the
   * containers of a pod on a lost node still appear to run, and a container that the kubelet could
   * not find during an eviction has no finish time.
   */
  private static @Nullable Instant ended(Field status, boolean deleting) {
    List<Field> inits = status.get("initContainerStatuses").map(each -> each.get("state"));
    List<Field> apps = status.get("containerStatuses").map(each -> each.get("state"));
    List<Field> all = Stream.concat(inits.stream(), apps.stream()).toList();
    boolean appsRan = !apps.isEmpty() && apps.stream().allMatch(state -> finishOf(state) != null);
    boolean initFailed =
        inits.stream().anyMatch(state -> state.get("terminated").get("exitCode").integer(0) != 0);
    List<Field> disruptions =
        status.get("conditions").items().stream()
            .filter(condition -> condition.get("type").text().equals("DisruptionTarget"))
            .toList();
    if ((appsRan || initFailed) && all.stream().noneMatch(PodStatusDecoder::lacksFinish)) {
      // A container that was waiting for its restart has kept the GPUs until the pod was disrupted.
      return latest(
          Stream.concat(
              all.stream().flatMap(state -> Stream.ofNullable(finishOf(state))),
              timesOf(disruptions.stream())));
    }
    // A pod that was being deleted may have had the condition since the deletion began. The
    // condition keeps that earlier time, so it does not say when the pod stopped.
    return deleting
        ? null
        : latest(
            timesOf(
                disruptions.stream()
                    .filter(condition -> FAILS_THE_POD.contains(condition.get("reason").text()))));
  }

  private static @Nullable Instant lastWriteTime(Field metadata) {
    return latest(
        metadata.get("managedFields").items().stream()
            .flatMap(entry -> Stream.ofNullable(entry.get("time").instant())));
  }

  private static Stream<Instant> timesOf(Stream<Field> conditions) {
    return conditions.flatMap(
        condition -> Stream.ofNullable(condition.get("lastTransitionTime").instant()));
  }

  private static @Nullable Instant latest(Stream<Instant> times) {
    return times.max(Comparator.naturalOrder()).orElse(null);
  }

  private static boolean lacksFinish(Field state) {
    return state.get("running").isPresent()
        || (state.get("terminated").isPresent() && finishOf(state) == null);
  }

  /**
   * Returns when a container finished, or null. A runtime that does not know the time reports the
   * epoch.
   */
  private static @Nullable Instant finishOf(Field state) {
    Instant time = state.get("terminated").get("finishedAt").instant();
    return time != null && time.isAfter(Instant.EPOCH) ? time : null;
  }
}
