package io.gpuusher.app.reschedule;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.patch.AffinityRecord;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Carries out the steps that {@link Planner} made. A pod that was bound or changed since it was
 * listed is left alone.
 */
public final class Rescheduler {
  /**
   * How long creating a copy is retried while the old pod still holds its name or its share of a
   * quota.
   */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final Duration POLL = Duration.ofMillis(200);

  private final ApiClient api;
  private final String scheduler;
  private final Successors successors;

  /**
   * Creates a rescheduler whose copies name the default scheduler in place of {@code scheduler}.
   */
  public Rescheduler(KubernetesClient client, String scheduler) {
    this.scheduler = scheduler;
    api = ApiObjects.client(client);
    successors = new Successors(api);
  }

  /** Carries out one step, or throws an {@link IOException} whose message says what went wrong. */
  public void apply(Step step) throws IOException, InterruptedException {
    switch (step.action()) {
      case COPY -> copy(new WaitingPod(step.object()));
      case REPLACE -> replace(new WaitingPod(step.object()));
      case DELETE -> delete(new WaitingPod(step.object()));
      case EDIT -> editTemplate(step.object());
      case LEAVE -> {}
    }
  }

  /**
   * Waits for controllers to replace the deleted pods, and adds missing tolerations to the new
   * pods.
   */
  public void finish() throws IOException, InterruptedException {
    successors.await();
  }

  private void replace(WaitingPod pod) throws IOException {
    successors.rememberNeighboursOf(pod);
    if (delete(pod)) {
      successors.expectFor(pod);
    }
  }

  private void editTemplate(JsonNode job) throws IOException {
    JsonNode metadata = job.path("metadata");
    JsonNode required =
        AuthoredAffinity.ofTemplate(job)
            .orElseThrow()
            .at("/spec/affinity/nodeAffinity/" + ConstraintsDecoder.REQUIRED);
    ObjectNode change = Json.object();
    change.putObject("metadata").set("resourceVersion", metadata.get("resourceVersion"));
    // The webhook would restore the affinity unless the annotation that records it is emptied too.
    change.withObject("/metadata/annotations").put(AffinityRecord.ANNOTATION, "");
    // In a merge patch, null removes the field.
    change
        .withObject("/spec/template/spec/affinity/nodeAffinity")
        .set(ConstraintsDecoder.REQUIRED, required.isMissingNode() ? change.nullNode() : required);
    String path =
        "/apis/batch/v1/namespaces/%s/jobs/%s"
            .formatted(metadata.path("namespace").asString(), metadata.path("name").asString());
    succeeds(api.send(ApiRequest.mergePatch(path, change)));
  }

  /**
   * Deletes a pod, and returns false if it has changed or gone. The Job tracking finalizer is
   * removed first, so that a Job does not count the pod as failed.
   */
  private boolean delete(WaitingPod pod) throws IOException {
    ObjectNode options = unchanged(pod);
    if (pod.finalizers().contains(WaitingPod.JOB_TRACKING)) {
      ObjectNode change = Json.object();
      ObjectNode metadata =
          change.putObject("metadata").put("resourceVersion", pod.metadata("resourceVersion"));
      pod.finalizersButJobTracking().forEach(metadata.putArray("finalizers")::add);
      if (!succeeds(api.send(ApiRequest.mergePatch(pod.path(), change)))) {
        return false;
      }
      // Without the finalizer the Job would never learn how the pod ended, so the pod now has to be
      // deleted even if it changes.
      options.withObjectProperty("preconditions").remove("resourceVersion");
    }
    return succeeds(api.send(ApiRequest.delete(pod.path(), options)));
  }

  /**
   * Deletes a pod and creates a copy under the same name. The copy is first saved in a temporary
   * file, so that the user can create it by hand if this command fails in between.
   */
  private void copy(WaitingPod pod) throws IOException, InterruptedException {
    ObjectNode copy = pod.copy(scheduler);
    Path file =
        Files.writeString(Files.createTempFile("usher-pod-", ".json"), copy.toPrettyString());
    // Objects that the pod owns, such as a ConfigMap that it mounts, are orphaned so that the copy
    // can use them. Generated claims are the exception.
    ObjectNode options =
        unchanged(pod).put("propagationPolicy", pod.hasGeneratedClaims() ? "Background" : "Orphan");
    try {
      ApiResponse deleted = api.send(ApiRequest.delete(pod.path(), options));
      if (deleted.isOk()) {
        create(pod, copy, file);
      } else if (deleted.status() >= HttpURLConnection.HTTP_INTERNAL_ERROR) {
        // After a timeout of the API server or a proxy, the pod may have been deleted all the same.
        throw notCreated(deleted.message(), file);
      }
      Files.delete(file);
      succeeds(deleted);
    } catch (KubernetesClientException e) {
      throw notCreated(KubernetesClients.explain(e), file);
    }
  }

  private void create(WaitingPod pod, ObjectNode copy, Path file)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    ApiResponse answer = api.send(ApiRequest.post(pod.collection(), copy));
    while (!answer.isOk()) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw notCreated(answer.message(), file);
      }
      Thread.sleep(POLL.toMillis());
      answer = api.send(ApiRequest.post(pod.collection(), copy));
    }
  }

  private static IOException notCreated(String cause, Path file) {
    return new IOException(cause + "; create the pod with: kubectl create -f " + file);
  }

  private static ObjectNode unchanged(WaitingPod pod) {
    ObjectNode options = Json.object();
    options
        .putObject("preconditions")
        .put("uid", pod.metadata("uid"))
        .put("resourceVersion", pod.metadata("resourceVersion"));
    return options;
  }

  /**
   * Returns whether a request succeeded. A conflict or a missing object gives false, and any other
   * failure throws.
   */
  static boolean succeeds(ApiResponse answer) throws IOException {
    if (!answer.isOk()
        && answer.status() != HttpURLConnection.HTTP_CONFLICT
        && answer.status() != HttpURLConnection.HTTP_NOT_FOUND) {
      throw new IOException(answer.message());
    }
    return answer.isOk();
  }
}
