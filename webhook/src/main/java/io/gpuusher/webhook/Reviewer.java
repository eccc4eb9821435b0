package io.gpuusher.webhook;

import static java.util.Objects.requireNonNull;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.cluster.reference.ReferenceSource;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.cluster.workload.DryRunQuestion;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.StrayNeeds;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.webhook.WorkloadReview.GpuTemplate;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ArrayNode;

/**
 * Answers a review: it gathers what the decision needs, asks core for the decision, and builds the
 * reply. Any thread may call this class.
 *
 * <p>The API server of a managed cluster shows a webhook no credentials, so any pod that reaches
 * the port can name any namespace in a review. A reply therefore quotes no value of the objects
 * that the service reads for it.
 */
public final class Reviewer {
  private static final Logger LOG = LoggerFactory.getLogger(Reviewer.class);
  static final String NOT_READY = "the view of the cluster is not complete yet";

  private final PodDecoder decoder;
  private final ClaimReviewer claims;
  private final BiFunction<Pod, Fleet, Decision> admission;
  private final FleetView view;
  private final Predicate<Pod> confinesEphemeralContainers;
  private final BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp;

  private final BiFunction<String, String, CompletableFuture<String>> explain;
  private final @Nullable ReferenceSource reader;

  /**
   * Creates a reviewer that reads no ConfigMaps.
   *
   * @param lookUp fetches a pod's images and models, and must bound its own wait
   * @param explain answers a namespace's {@link DryRunQuestion} on another thread
   */
  public Reviewer(
      PodDecoder decoder,
      BiFunction<Pod, Fleet, Decision> admission,
      Predicate<Pod> confinesEphemeralContainers,
      FleetView view,
      BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp,
      BiFunction<String, String, CompletableFuture<String>> explain) {
    this(decoder, admission, confinesEphemeralContainers, view, lookUp, explain, null);
  }

  /**
   * Creates a reviewer that also reads the ConfigMaps that a GPU pod names, if {@code reader} is
   * given.
   */
  public Reviewer(
      PodDecoder decoder,
      BiFunction<Pod, Fleet, Decision> admission,
      Predicate<Pod> confinesEphemeralContainers,
      FleetView view,
      BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp,
      BiFunction<String, String, CompletableFuture<String>> explain,
      @Nullable ReferenceSource reader) {
    this.reader = reader;
    this.explain = explain;
    this.decoder = decoder;
    this.claims = new ClaimReviewer(new ClaimDecoder(decoder.resources()), view);
    this.admission = (pod, fleet) -> AdmissionLog.logged(pod, admission.apply(pod, fleet));
    this.view = view;
    this.confinesEphemeralContainers = confinesEphemeralContainers;
    this.lookUp = lookUp;
  }

  /**
   * Returns the reply. The future fails only while the watch has not delivered what the decision
   * needs. A pod of the wrong shape throws {@link BadInput}.
   */
  Future<ReviewResponse> reply(ReviewRequest review, Vertx vertx) {
    try {
      return switch (review.subject()) {
        case NEW_POD -> pod(review, requireNonNull(review.object()), vertx);
        case EPHEMERAL_CONTAINERS ->
            Future.succeededFuture(ephemeralContainers(review, requireNonNull(review.object())));
        case NEW_CLAIM -> claim(review, requireNonNull(review.object()), vertx);
        case WORKLOAD -> workload(review, requireNonNull(review.object()), vertx);
        case OTHER -> Future.succeededFuture(ReviewResponse.UNTOUCHED);
      };
    } catch (BadInput e) {
      throw e;
    } catch (RuntimeException e) {
      return Future.succeededFuture(fault(review, e));
    }
  }

  private Future<ReviewResponse> claim(ReviewRequest review, Field json, Vertx vertx) {
    return claims
        .ownerOf(json, review.namespace(), vertx)
        .compose(
            owner ->
                owner.isEmpty()
                    ? Future.succeededFuture(ReviewResponse.UNTOUCHED)
                    : narrow(review, json, owner.get(), vertx));
  }

  /**
   * Adds device selectors to a generated claim. If the claim's pod missed the webhook, its needs
   * are resolved now, with its images looked up.
   */
  private Future<ReviewResponse> narrow(
      ReviewRequest review, Field claim, TrackedPod owner, Vertx vertx) {
    if (owner.mutated()) {
      return Future.succeededFuture(view.current().orElseThrow())
          .map(fleet -> claims.narrow(claim, owner, fleet))
          .otherwise(failure -> fault(review, failure));
    }
    return decide(
        review,
        owner.pod(),
        vertx,
        (decision, fleet) -> {
          Needs needs =
              decision instanceof Decision.Admitted it ? it.mutation().needs() : owner.needs();
          return claims.narrow(claim, new TrackedPod(owner.pod(), needs, false), fleet);
        });
  }

  private Future<ReviewResponse> workload(ReviewRequest review, Field json, Vertx vertx) {
    var workload = new WorkloadReview(review.kind(), review.namespace(), json, review.before());
    // Without this patch the update would be rejected, so it depends on no look-up and no watch.
    ArrayNode restoration = workload.restoration();
    if (restoration.isEmpty()) {
      return templates(review, workload, vertx);
    }
    return workload.keepsItsContainers()
        ? Future.succeededFuture(ReviewResponse.patched(restoration, List.of()))
        : templates(review, workload, vertx)
            .otherwise(ReviewResponse.UNTOUCHED)
            .map(warnings -> warnings.andPatch(restoration));
  }

  private Future<ReviewResponse> templates(
      ReviewRequest review, WorkloadReview workload, Vertx vertx) {
    Claims known = view.current().map(fleet -> fleet.cluster().claims()).orElse(Claims.NONE);
    List<GpuTemplate> templates = workload.gpuTemplates(decoder, known);
    if (templates.isEmpty()) {
      return Future.succeededFuture(ReviewResponse.UNTOUCHED);
    }
    if (view.current().isEmpty()) {
      return Future.failedFuture(NOT_READY);
    }
    return Future.all(templates.stream().map(it -> completed(review, it, vertx)).toList())
        .map(all -> workload.reply(all.list(), admission, view.current().orElseThrow()))
        .otherwise(failure -> fault(review, failure));
  }

  /** Returns the template with what its ConfigMaps say, once its images have been looked up. */
  private Future<GpuTemplate> completed(ReviewRequest review, GpuTemplate template, Vertx vertx) {
    Field json = template.set().template();
    return referencesOf(review, template.pod(), json, vertx)
        .map(objects -> objects.applyPrivatelyTo(template.pod(), json.node()))
        .compose(pod -> lookedUp(review, pod, vertx).map(new GpuTemplate(template.set(), pod)));
  }

  private ReviewResponse ephemeralContainers(ReviewRequest review, Field json) {
    Pod pod = decoder.decode(json, review.namespace());
    return Admission.concerns(pod) && confinesEphemeralContainers.test(pod)
        ? ReviewResponse.patched(
            PodPatch.ofEphemeralContainers(json, requireNonNull(review.before())), List.of())
        : ReviewResponse.UNTOUCHED;
  }

  private Future<ReviewResponse> pod(ReviewRequest review, Field json, Vertx vertx) {
    if (review.dryRun() && !DryRunQuestion.questionIn(json).isEmpty()) {
      return Future.fromCompletionStage(
              explain.apply(review.namespace(), DryRunQuestion.questionIn(json)),
              vertx.getOrCreateContext())
          .map(ReviewResponse::answered)
          .otherwise(failure -> fault(review, failure));
    }
    return claims
        .resolve(decoder.decode(json, review.namespace()), review.timeLeft(), vertx)
        .compose(
            resolved ->
                Admission.concerns(resolved)
                    ? gpuPod(review, resolved, json, vertx)
                    : Future.succeededFuture(ReviewResponse.UNTOUCHED));
  }

  private Future<ReviewResponse> gpuPod(ReviewRequest review, Pod read, Field json, Vertx vertx) {
    return referencesOf(review, read, json, vertx)
        .compose(
            objects -> {
              Pod pod = objects.applyPrivatelyTo(read, json.node());
              return decide(
                  review, pod, vertx, (decision, fleet) -> respond(pod, json, objects, decision));
            });
  }

  private Future<ReferencedObjects> referencesOf(
      ReviewRequest review, Pod pod, Field json, Vertx vertx) {
    List<Reference> references =
        reader == null ? List.of() : ReferencedObjects.referencesOf(pod, json.node());
    if (reader == null || references.isEmpty()) {
      return Future.succeededFuture(ReferencedObjects.NONE);
    }
    // The images are read meanwhile, so that both waits together take no longer than one.
    view.current()
        .ifPresent(
            fleet -> {
              var unused = lookUp.apply(pod, fleet);
            });
    return Future.fromCompletionStage(
        reader
            .read(pod.namespace(), references)
            .completeOnTimeout(
                ReferencedObjects.NONE, review.timeLeft().toNanos(), TimeUnit.NANOSECONDS),
        vertx.getOrCreateContext());
  }

  private Future<ReviewResponse> decide(
      ReviewRequest review,
      Pod pod,
      Vertx vertx,
      BiFunction<Decision, Fleet, ReviewResponse> respond) {
    if (view.current().isEmpty()) {
      return Future.failedFuture(NOT_READY);
    }
    return lookedUp(review, pod, vertx)
        .map(ready -> view.current().orElseThrow())
        .map(fleet -> respond.apply(admission.apply(pod, fleet), fleet))
        .otherwise(failure -> fault(review, failure));
  }

  /** Completes when the pod's images and models are known, or when the review's time is up. */
  private Future<Void> lookedUp(ReviewRequest review, Pod pod, Vertx vertx) {
    CompletableFuture<Void> looking = lookUp.apply(pod, view.current().orElseThrow());
    return looking.isDone()
        ? Future.succeededFuture()
        : Future.fromCompletionStage(
            looking
                .copy()
                .completeOnTimeout(null, review.timeLeft().toNanos(), TimeUnit.NANOSECONDS),
            vertx.getOrCreateContext());
  }

  private static ReviewResponse respond(
      Pod pod, Field json, ReferencedObjects objects, Decision decision) {
    if (decision instanceof Decision.Admitted admitted) {
      List<String> warnings = new ArrayList<>(admitted.warnings());
      warnings.addAll(StrayNeeds.of(pod, WorkloadReview.annotationKeys(json), "Pod", List.of()));
      return ReviewResponse.patched(objects.patch(pod, json.node(), admitted.mutation()), warnings);
    }
    return decision instanceof Decision.Denied denied
        ? ReviewResponse.denied(denied.message())
        : ReviewResponse.UNTOUCHED;
  }

  private static ReviewResponse fault(ReviewRequest review, Throwable cause) {
    LOG.atError()
        .addKeyValue("namespace", review.namespace())
        .setCause(cause)
        .log("admitted a pod unchanged after an internal error");
    return ReviewResponse.FAULT;
  }
}
