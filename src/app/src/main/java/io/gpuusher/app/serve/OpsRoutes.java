package io.gpuusher.app.serve;

import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.http.ErrorReplies;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The routes for the kubelet's probes and for Prometheus: {@code /livez}, {@code /readyz} and
 * {@code /metrics}.
 */
record OpsRoutes(ClusterWatch watch, Lifecycle lifecycle, Supplier<String> metrics) {
  Router routes(Vertx vertx) {
    Router router = ErrorReplies.router(vertx, BadInput.class);
    router
        .get("/livez")
        .handler(
            http ->
                answer(
                    http,
                    watch.isAlive()
                        ? Optional.empty()
                        : Optional.of("the fleet's writer has died")));
    router.get("/readyz").handler(http -> answer(http, whyNotReady()));
    // The gauges walk the whole fleet, so a scrape must not run on the event loop.
    router
        .get("/metrics")
        .blockingHandler(
            http ->
                http.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
                    .end(metrics.get()));
    return router;
  }

  /**
   * Returns why the replica is not ready. Losing the API server does not make it unready, because
   * it can still answer from the last snapshot.
   */
  private Optional<String> whyNotReady() {
    if (lifecycle.isStopping()) {
      return Optional.of("stopping");
    }
    return watch.current().isPresent()
        ? Optional.empty()
        : Optional.of(
            watch
                .failure()
                .map(ResourceInformer.Failure::message)
                .orElse("waiting for the first lists from the API server"));
  }

  private static void answer(RoutingContext http, Optional<String> problem) {
    ErrorReplies.send(http.response(), problem.isEmpty() ? 200 : 503, problem.orElse("ok"));
  }
}
