package io.gpuusher.app.reschedule;

import io.gpuusher.app.reschedule.Step.Action;
import io.gpuusher.cluster.client.ApiClient;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Plans for Kueue's Jobs and StatefulSets, into whose templates the webhook writes affinity. */
final class QueuedJobs {
  private static final String JOBS = "/apis/batch/v1/jobs";
  private static final String STATEFUL_SETS = "/apis/apps/v1/statefulsets";
  private static final String OF_KUEUE = "labelSelector=kueue.x-k8s.io%2Fqueue-name";

  private QueuedJobs() {}

  static List<Step> plan(ApiClient api, List<WaitingPod> waiting) {
    Set<String> withWaitingPods =
        waiting.stream()
            .flatMap(pod -> pod.controller().stream())
            .map(WaitingPod.Controller::uid)
            .collect(Collectors.toSet());
    return Stream.concat(
            ApiObjects.list(api, JOBS, OF_KUEUE).stream()
                .map(job -> step("Job", job, withWaitingPods)),
            ApiObjects.list(api, STATEFUL_SETS, OF_KUEUE).stream()
                .map(set -> step("StatefulSet", set, withWaitingPods)))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<Step> step(String kind, JsonNode job, Set<String> withWaitingPods) {
    JsonNode template = job.at("/spec/template");
    Optional<JsonNode> authored = AuthoredAffinity.ofTemplate(job);
    if (authored.isEmpty() || authored.get().equals(template)) {
      return Optional.empty();
    }
    String title =
        "%s %s/%s"
            .formatted(
                kind,
                job.at("/metadata/namespace").asString(),
                job.at("/metadata/name").asString());
    // Kubernetes lets a template's affinity change only while the Job is suspended and not started.
    // Kueue never lets that of a StatefulSet change.
    if (job.at("/spec/suspend").asBoolean(false) && !job.path("status").has("startTime")) {
      return Optional.of(
          new Step(job, title, Action.EDIT, "its template loses the affinity that Usher added"));
    }
    return withWaitingPods.contains(job.at("/metadata/uid").asString())
        ? Optional.of(
            new Step(
                job,
                title,
                Action.LEAVE,
                "it has started, so its template keeps the affinity that Usher added; create the "
                    + kind
                    + " again"))
        : Optional.empty();
  }
}
