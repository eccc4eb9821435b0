package io.gpuusher.insight.explain;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.cluster.workload.KueueWorkload;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.NodeScores;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The service's side of {@code usher explain}, for users who have no right to read nodes and other
 * tenants' pods. The command sends its question through the admission webhook.
 *
 * <p>Anybody who may create a pod can ask. So questions wait in a short queue for one dedicated
 * thread, where they cannot slow admission, and an answer never names a pod outside the asking
 * namespace.
 */
public final class ExplainService implements AutoCloseable {
  private static final int QUEUE = 16;

  /** Bounds the size of an answer, because the API server may write the answer to its audit log. */
  private static final int MAX_NODES_IN_JSON = 100;

  /**
   * The request that the command sends.
   *
   * @param question the pod template to explain, or null to explain the existing pod with this
   *     {@code uid}
   */
  public record Request(
      @Nullable Question question, String uid, boolean ignoreBusy, boolean json, boolean all) {}

  /**
   * The reply that the command receives.
   *
   * @param errors the mistakes in the pod's annotations or in the request. If there are any, {@code
   *     printed} is empty.
   */
  public record Reply(RenderedReport printed, List<String> errors) {
    static Reply failed(List<String> errors) {
      return new Reply(new RenderedReport(false, false, List.of()), errors);
    }
  }

  private final Explainer explainer;
  private final FleetView view;
  private final BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp;
  private final InstantSource clock;
  private final Semaphore open = new Semaphore(QUEUE);
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          work -> {
            var own = new Thread(work, "explain");
            own.setDaemon(true);
            return own;
          });

  /**
   * Creates the service. {@code lookUp} reads a pod's images and models, and must have its own
   * timeout, because a question keeps its slot in the queue until the look-up ends.
   */
  public ExplainService(
      Explainer explainer,
      FleetView view,
      BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp,
      InstantSource clock) {
    this.explainer = explainer;
    this.view = view;
    this.lookUp = lookUp;
    this.clock = clock;
  }

  /** Answers a {@link Request} with a {@link Reply}, both as JSON. This method never blocks. */
  public CompletableFuture<String> answer(String namespace, String request) {
    CompletableFuture<Reply> reply =
        open.tryAcquire()
            ? CompletableFuture.completedFuture(request)
                .thenComposeAsync(text -> reply(namespace, decode(text)), thread)
                .whenComplete((done, failure) -> open.release())
            : CompletableFuture.completedFuture(
                Reply.failed(List.of("the service is busy; try again")));
    return reply.exceptionally(ExplainService::refusal).thenApply(Json.MAPPER::writeValueAsString);
  }

  private static Request decode(String text) {
    try {
      return Json.MAPPER
          .readerFor(Request.class)
          .with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
          .readValue(Json.read(text).required().node());
    } catch (JacksonException e) {
      throw new BadInput("the service cannot read the question; use the command of its release");
    }
  }

  private CompletableFuture<Reply> reply(String namespace, Request request) {
    Question question = request.question();
    if (question == null) {
      Fleet fleet = fleet();
      fleet
          .pod(request.uid())
          .map(TrackedPod::pod)
          .or(
              () ->
                  Optional.ofNullable(
                      fleet.cluster().claims().podsWithoutGpus().get(request.uid())))
          .filter(it -> it.namespace().equals(namespace))
          .ifPresent(it -> Explainer.refuseMissingClaims(it, fleet));
      TrackedPod pod =
          fleet
              .pod(request.uid())
              .filter(it -> it.pod().namespace().equals(namespace))
              .orElseThrow(() -> new BadInput("the service does not know that pod yet; try again"));
      return CompletableFuture.completedFuture(
          print(
              explainer.explain(pod, null, request.ignoreBusy(), fleet, clock.instant()), request));
    }
    // The UID is removed because the asker could otherwise pose as an existing pod of another
    // namespace, and learn about that pod.
    JsonNode json = question.pod().deepCopy();
    if (json.path("metadata") instanceof ObjectNode metadata) {
      metadata.remove("uid");
    }
    Pod read =
        BuiltInWorkload.podOf(
            explainer.readers().pods().decode(Field.root(json)),
            question.kind(),
            namespace,
            question.name());
    Pod pod =
        explainer
            .readers()
            .claims()
            .resolve(
                KueueWorkload.queued(
                    question.referenced().applyTo(read, json),
                    question.kind(),
                    question.localQueue(),
                    question.replicas()),
                question.claims(),
                fleet().cluster().claims());
    Explainer.refuse(
        Cautions.missingClaims(pod).filter(it -> fleet().cluster().claims().watched()).toList());
    return lookUp.apply(pod, fleet()).thenApplyAsync(done -> judge(question, pod, request), thread);
  }

  private Reply judge(Question question, Pod pod, Request request) {
    Fleet fleet = fleet();
    Decision decision = explainer.admission().decide(pod, fleet);
    if (decision instanceof Decision.Denied denied) {
      return Reply.failed(denied.errors());
    }
    List<Report> reports =
        decision instanceof Decision.Admitted admitted
            ? List.of(
                Explainer.report(
                    question,
                    pod,
                    admitted,
                    fleet,
                    new NodeScores(fleet, explainer.placement(), clock.instant())))
            : List.of();
    return print(new Explanation(reports, List.of()), request);
  }

  private static Reply print(Explanation explanation, Request request) {
    return new Reply(
        RenderedReport.of(
            new Explanation(
                explanation.workloads().stream().map(Report::forTenant).toList(),
                explanation.notes()),
            request.json(),
            request.all() ? Detail.PAGE : Detail.BRIEF,
            MAX_NODES_IN_JSON),
        List.of());
  }

  private Fleet fleet() {
    return view.current()
        .orElseThrow(() -> new BadInput("the service is still listing the cluster"));
  }

  /**
   * Turns a failure into a reply. No real pod is affected, so the failure goes only to the asker
   * and does not count as a fault of the webhook.
   */
  private static Reply refusal(Throwable failure) {
    Throwable cause = requireNonNullElse(failure.getCause(), failure);
    return Reply.failed(
        List.of(
            cause instanceof BadInput
                ? String.valueOf(cause.getMessage())
                : "the service failed on this question: " + Text.plain(cause.toString(), 300)));
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
