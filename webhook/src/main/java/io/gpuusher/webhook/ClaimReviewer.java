package io.gpuusher.webhook;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.patch.ClaimPatch;
import io.gpuusher.core.admission.affinity.DeviceSelectors;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The parts of a review that depend on DRA objects. The watch may deliver such an object only after
 * the review has arrived, so these methods wait a short time for it.
 */
record ClaimReviewer(ClaimDecoder decoder, FleetView view) {
  /**
   * The annotation with which Kubernetes' claim controller marks the claims that it generates for a
   * pod.
   */
  private static final String GENERATED = "resource.kubernetes.io/pod-claim-name";

  /**
   * How long a review waits for the watch. Helm creates a chart's ResourceClaimTemplates just after
   * its workloads.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final long POLL_MILLIS = 10;

  /**
   * Returns the pod with the GPUs of those of its claims that become known in time. The future
   * fails before the watch has listed the cluster.
   */
  Future<Pod> resolve(Pod pod, Duration timeLeft, Vertx vertx) {
    return pod.spec().claims().isEmpty()
        ? Future.succeededFuture(pod)
        : await(fleet -> !fleet.cluster().claims().awaitsClaimOf(pod), timeLeft, vertx)
            .map(fleet -> fleet.cluster().claims().resolve(pod));
  }

  /**
   * Returns the pod for which a GPU claim is being generated, or nothing for any other claim. The
   * future fails if the watch does not show the pod in time, and the claim controller then tries
   * again.
   */
  Future<Optional<TrackedPod>> ownerOf(Field claim, String namespace, Vertx vertx) {
    Field metadata = claim.get("metadata");
    Optional<String> uid =
        metadata.get("ownerReferences").items().stream()
            .filter(it -> it.get("kind").text().equals("Pod"))
            .map(it -> it.get("uid").text())
            .findFirst();
    if (uid.isEmpty()
        || !metadata.get("annotations").get(GENERATED).isPresent()
        || decoder.requests(claim.get("spec"), claim.get("status")).isEmpty()) {
      return Future.succeededFuture(Optional.empty());
    }
    Function<Fleet, Optional<TrackedPod>> owner =
        fleet -> fleet.pod(uid.get()).filter(it -> it.pod().namespace().equals(namespace));
    Predicate<Fleet> settled =
        fleet -> !fleet.cluster().claims().watched() || owner.apply(fleet).isPresent();
    return await(settled, PATIENCE, vertx)
        .compose(
            fleet ->
                settled.test(fleet)
                    ? Future.succeededFuture(owner.apply(fleet))
                    : Future.failedFuture("the claim's pod is not known yet"));
  }

  ReviewResponse narrow(Field claim, TrackedPod pod, Fleet fleet) {
    return ReviewResponse.patched(
        ClaimPatch.of(claim, decoder, DeviceSelectors.of(pod, fleet)), List.of());
  }

  private Future<Fleet> await(Predicate<Fleet> ready, Duration timeLeft, Vertx vertx) {
    return poll(ready, System.nanoTime() + Math.min(PATIENCE.toNanos(), timeLeft.toNanos()), vertx);
  }

  private Future<Fleet> poll(Predicate<Fleet> ready, long deadline, Vertx vertx) {
    Fleet fleet = view.current().orElse(null);
    if (fleet == null) {
      return Future.failedFuture(Reviewer.NOT_READY);
    }
    return ready.test(fleet) || System.nanoTime() - deadline > 0
        ? Future.succeededFuture(fleet)
        : vertx.timer(POLL_MILLIS).compose(waited -> poll(ready, deadline, vertx));
  }
}
