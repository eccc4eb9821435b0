package io.gpuusher.webhook;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.http.BodyReader;
import io.gpuusher.http.ErrorReplies;
import io.gpuusher.webhook.ReviewRequest.Subject;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Serves {@code POST /mutate}. The webhook has no side effects, so a dry run gets the same answer
 * as a real request.
 */
public final class Webhook {
  /** The API server accepts objects of 3 MiB, and a review adds an envelope and managed fields. */
  private static final int MAX_BODY_BYTES = 8 << 20;

  private static final double HEAP_SHARE = 1.0 / 16;

  /** The longest timeout that the API server allows a webhook. */
  private static final Duration MAX_TIMEOUT = Duration.ofSeconds(30);

  /** The part of the timeout that is left for the connection, the decision and the way back. */
  private static final Duration RESERVE = Duration.ofMillis(400);

  private static final Pattern TIMEOUT = Pattern.compile("timeout=(\\d{1,2})s");

  private final Reviewer reviewer;
  private final BodyReader bodies = BodyReader.withHeapShare(MAX_BODY_BYTES, HEAP_SHARE);
  private final Map<ReviewResponse.Outcome, Timer> timers =
      new EnumMap<>(ReviewResponse.Outcome.class);

  public Webhook(Reviewer reviewer, MeterRegistry meters) {
    this.reviewer = reviewer;
    for (ReviewResponse.Outcome outcome : ReviewResponse.Outcome.values()) {
      timers.put(
          outcome,
          Timer.builder("usher.admission")
              .description("Time from a review's last byte to its answer")
              .tag("outcome", Words.of(outcome))
              .serviceLevelObjectives(
                  Stream.of(1, 5, 25, 100, 500, 2500)
                      .map(Duration::ofMillis)
                      .toArray(Duration[]::new))
              .register(meters));
    }
  }

  public Router routes(Vertx vertx) {
    Router router = ErrorReplies.router(vertx, BadInput.class);
    router.post("/mutate").handler(bodies.then(this::answer));
    return router;
  }

  private void answer(RoutingContext http, byte[] body) {
    long start = System.nanoTime();
    ReviewRequest review = ReviewRequest.decode(body, start + patience(http).toNanos());
    if (review.object() != null) {
      BodyReader.hold(http, review.object().heapBytes());
    }
    reviewer
        .reply(review, http.vertx())
        .map(reply -> labelled(review, reply))
        .onSuccess(
            reply -> {
              http.response()
                  .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                  .end(reply.encode(review.uid()));
              requireNonNull(timers.get(reply.outcome()))
                  .record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
            })
        .onFailure(
            notReady ->
                ErrorReplies.send(http.response(), 503, String.valueOf(notReady.getMessage())));
  }

  /**
   * The API server names its timeout in the query. An answer that misses it is lost, so an answer
   * from what is known by then is better than one that waits for a slow registry.
   */
  private static Duration patience(RoutingContext http) {
    Matcher timeout = TIMEOUT.matcher(requireNonNullElse(http.request().query(), ""));
    return timeout.matches()
        ? Duration.ofSeconds(Integer.parseInt(timeout.group(1))).minus(RESERVE)
        : MAX_TIMEOUT;
  }

  /**
   * Labels an object as reviewed where that is needed. The chart's admission policies refuse what
   * the webhook has not answered for. They recognise a reviewed pod by its needs record, so an
   * object that gets no such record gets a label instead.
   */
  private static ReviewResponse labelled(ReviewRequest review, ReviewResponse reply) {
    Field object = review.object();
    if (object == null) {
      return reply;
    }
    if (review.isOfStartedAccount()) {
      return reply.andPatch(PolicyLabels.add(PolicyLabels.STARTED, object.node()));
    }
    boolean faultyPod =
        review.subject() == Subject.NEW_POD && reply.outcome() == ReviewResponse.Outcome.FAULT;
    return faultyPod || review.subject() == Subject.NEW_CLAIM
        ? reply.andPatch(PolicyLabels.add(PolicyLabels.REVIEWED, object.node()))
        : reply;
  }
}
