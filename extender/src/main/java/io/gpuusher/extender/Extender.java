package io.gpuusher.extender;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.http.BodyReader;
import io.gpuusher.http.ErrorReplies;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.function.LongConsumer;

/**
 * Serves kube-scheduler's {@code POST /filter}, {@code /prioritize} and {@code /preempt}. All calls
 * run on one event loop, because {@link Placement} is not thread-safe.
 */
public final class Extender {
  /** Enough for 5,000 whole Node objects of about 20 KB each. */
  private static final int MAX_BODY_BYTES = 128 << 20;

  private static final double HEAP_SHARE = 0.4;

  /**
   * A larger body is decoded on a worker thread, so as not to block the event loop. Only whole Node
   * objects make a body that large.
   */
  private static final int MAX_BYTES_ON_THE_LOOP = 1 << 20;

  private static final long POLL_MILLIS = 5;
  private static final long CATCH_UP_MILLIS = 100;

  private final FleetView view;
  private final CallDecoder decoder;
  private final ExtenderMetrics metrics;
  private final CallHandler answers;

  public Extender(
      FleetView view,
      Decoders decoders,
      Placement placement,
      PodStatusWriter statuses,
      MeterRegistry registry) {
    this.view = view;
    this.decoder = new CallDecoder(decoders);
    this.metrics = new ExtenderMetrics(registry);
    this.answers = new CallHandler(placement, decoders.tracker(), statuses, metrics);
  }

  /**
   * Creates the routes, and starts the periodic work between calls. Call this once, on the event
   * loop that is to serve.
   */
  public Router routes(Vertx vertx) {
    Router router = ErrorReplies.router(vertx, BadInput.class);
    var bodies = BodyReader.withHeapShare(MAX_BODY_BYTES, HEAP_SHARE);
    for (Verb verb : Verb.values()) {
      Handler<RoutingContext> reading = bodies.then((http, body) -> decode(verb, http, body));
      router
          .post("/" + verb)
          .handler(
              http -> {
                http.addHeadersEndHandler(sent -> countError(http));
                reading.handle(http);
              });
    }
    vertx.setPeriodic(CATCH_UP_MILLIS, timer -> view.current().ifPresent(answers::catchUp));
    return router;
  }

  private void decode(Verb verb, RoutingContext http, byte[] body) {
    long start = System.nanoTime();
    Fleet fleet = view.current().orElse(null);
    LongConsumer hold = bytes -> BodyReader.hold(http, bytes);
    if (fleet == null) {
      ErrorReplies.send(http.response(), 503, "the cluster's nodes and pods are still being read");
    } else if (body.length <= MAX_BYTES_ON_THE_LOOP) {
      answer(verb, decoder.decode(body, fleet, hold), http, start);
    } else {
      http.vertx()
          .executeBlocking(() -> decoder.decode(body, fleet, hold))
          .andThen(
              decoded -> {
                if (decoded.succeeded()) {
                  answer(verb, decoded.result(), http, start);
                }
              })
          .onFailure(http::fail);
    }
  }

  private void answer(Verb verb, Call call, RoutingContext http, long start) {
    http.response().putHeader(HttpHeaders.CONTENT_TYPE, "application/json");
    Fleet fleet = view.current().orElseThrow();
    Duration waited = Duration.ofNanos(System.nanoTime() - start);
    if (!answers.answer(verb, call, fleet, waited, http.response())) {
      http.vertx()
          .timer(POLL_MILLIS)
          .andThen(elapsed -> answer(verb, call, http, start))
          .onFailure(http::fail);
      return;
    }
    metrics.answered(verb, start);
    answers.nominateAfter(call, fleet);
  }

  private void countError(RoutingContext http) {
    if (http.response().getStatusCode() != 200) {
      metrics.failed();
    }
  }
}
