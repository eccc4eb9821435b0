package io.gpuusher.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.http.BodyReader;
import io.gpuusher.http.ErrorReplies;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * The HTTP routes of the read-only web console. {@link Views} are computed on a small thread pool,
 * never on the event loop, and a request gets 503 when the pool's queue is full.
 */
public final class Console implements AutoCloseable {
  static final int MAX_MANIFEST_BYTES = 256 << 10;
  static final int THREADS = 2;
  static final int QUEUE = 16;

  private static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'",
          "X-Content-Type-Options",
          "nosniff",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          "Referrer-Policy",
          "same-origin",
          "Cache-Control",
          "no-store");

  private final Views views;
  private final BooleanSupplier connected;
  private final HostOriginCheck hostCheck;
  private final BodyReader bodies =
      new BodyReader(MAX_MANIFEST_BYTES, (long) QUEUE * MAX_MANIFEST_BYTES);
  private final ExecutorService pool =
      new ThreadPoolExecutor(
          THREADS, THREADS, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(QUEUE), Console::thread);

  /**
   * Creates the console. {@code hosts} are the DNS names under which it may be opened, in addition
   * to localhost and IP addresses.
   */
  public Console(Sources sources, List<String> hosts) {
    this.views = new Views(sources);
    this.connected = sources.connected();
    this.hostCheck = new HostOriginCheck(hosts);
  }

  public Router routes(Vertx vertx) {
    Router router = ErrorReplies.router(vertx, BadInput.class);
    router.route().handler(this::checkHost);
    Assets.byPath().forEach((path, file) -> router.get(path).handler(http -> send(http, file)));
    cachedRoute(router, "/api/alive", views::alive);
    cachedRoute(router, "/api/fleet", views::fleet);
    cachedRoute(router, "/api/waiting", views::waiting);
    cachedRoute(router, "/api/capacity", views::capacity);
    cachedRoute(router, "/api/doctor", views::doctor);
    cachedRoute(router, "/api/events", views::events);
    router
        .get("/api/nodes/:name")
        .handler(
            http -> {
              String name = requireNonNull(http.pathParam("name"));
              answer(http, () -> Payload.json(views.node(name)));
            });
    router
        .get("/api/pods/:namespace/:name")
        .handler(
            http -> {
              String key = http.pathParam("namespace") + "/" + http.pathParam("name");
              answer(http, () -> Payload.json(views.pod(key)));
            });
    router
        .post("/api/explain")
        .handler(
            bodies.then((http, body) -> answer(http, () -> Payload.json(views.explain(body)))));
    return router;
  }

  private void checkHost(RoutingContext http) {
    HEADERS.forEach(http.response()::putHeader);
    hostCheck
        .refusal(http.request().getHeader("Host"), http.request().getHeader("Origin"))
        .ifPresentOrElse(why -> ErrorReplies.send(http.response(), 403, why), http::next);
  }

  private void cachedRoute(Router router, String path, Supplier<JsonNode> view) {
    var recent = new CachedView(view, System::nanoTime);
    router.get(path).handler(http -> answer(http, recent));
  }

  private void answer(RoutingContext http, Supplier<Payload> work) {
    http.response().putHeader("Usher-Connected", String.valueOf(connected.getAsBoolean()));
    try {
      Future.fromCompletionStage(
              CompletableFuture.supplyAsync(work, pool), http.vertx().getOrCreateContext())
          .onSuccess(payload -> send(http, payload))
          .onFailure(failure -> fail(http, requireNonNullElse(failure.getCause(), failure)));
    } catch (RejectedExecutionException e) {
      ErrorReplies.send(http.response(), 503, "the console is busy; try again");
    }
  }

  private static void fail(RoutingContext http, Throwable cause) {
    if (cause instanceof UnavailableView refusal) {
      ErrorReplies.send(http.response(), refusal.status(), String.valueOf(refusal.getMessage()));
    } else {
      http.fail(cause);
    }
  }

  private static void send(RoutingContext http, Payload payload) {
    HttpServerResponse response = http.response().putHeader("ETag", payload.tag());
    if (payload.tag().equals(http.request().getHeader("If-None-Match"))) {
      response.setStatusCode(304).end();
    } else {
      response.putHeader("Content-Type", payload.type()).end(payload.body());
    }
  }

  private static Thread thread(Runnable work) {
    var thread = new Thread(work, "console");
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}
