package io.gpuusher.http;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.SocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One HTTP or HTTPS port of the service, such as the webhook's. A listener has its own event loops,
 * limits its connections and their idle time, reloads its certificate, and drains on shutdown.
 */
public final class Listener {
  /**
   * The API server opens one connection for each admission in flight, and by default has up to 600
   * requests in flight.
   */
  static final int MAX_CONNECTIONS = 2048;

  /**
   * Longer than the 90 s idle timeout of Go's HTTP client, so that the caller closes first and
   * never sends a request on a connection that is closing.
   */
  private static final int IDLE_SECONDS = 120;

  /**
   * Gives each listener on port 0 its own ID, by which Vert.x lets that listener's event loops
   * share one random port.
   */
  private static final AtomicInteger FREE_PORTS = new AtomicInteger();

  private static final Logger LOG = LoggerFactory.getLogger(Listener.class);

  /** The state of the listener's certificate, for metrics. */
  public interface Certificate {
    Instant expires();

    /**
     * Returns whether the TLS files have changed to something unusable, so that the old certificate
     * is still served.
     */
    boolean renewalIsBroken();
  }

  private final Vertx vertx;
  private final @Nullable TlsRenewal renewal;
  private final List<HttpServer> servers = new CopyOnWriteArrayList<>();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile long renewalTimer = -1;
  private volatile boolean leaving;

  private Listener(Vertx vertx, @Nullable TlsRenewal renewal) {
    this.renewal = renewal;
    this.vertx = vertx;
  }

  /**
   * Starts a listener. This method blocks to read the TLS files. The future fails with an {@link
   * IllegalArgumentException} that includes {@code name} if the port cannot be bound.
   *
   * @param routes called once on each of the {@code loops} event loops
   */
  public static Future<Listener> start(
      Vertx vertx,
      String name,
      Endpoint endpoint,
      @Nullable TlsFiles tls,
      int loops,
      Supplier<Handler<HttpServerRequest>> routes) {
    TlsRenewal renewal = tls == null ? null : new TlsRenewal(vertx, tls);
    Listener listener = new Listener(vertx, renewal);
    SocketAddress address =
        endpoint.port() == 0
            ? SocketAddress.sharedRandomPort(FREE_PORTS.incrementAndGet(), endpoint.address())
            : SocketAddress.inetSocketAddress(endpoint.port(), endpoint.address());
    HttpServerOptions options =
        new HttpServerOptions()
            .setIdleTimeout(IDLE_SECONDS)
            .setHttp2ClearTextEnabled(false)
            .setPerFrameWebSocketCompressionSupported(false)
            .setPerMessageWebSocketCompressionSupported(false)
            .setMaxChunkSize(64 * 1024);

    if (renewal != null) {
      renewal.configure(options);
    }
    return vertx
        .deployVerticle(
            () -> context -> listener.listen(address, options, routes.get()),
            new DeploymentOptions().setInstances(loops))
        .map(
            deployed -> {
              if (renewal != null) {
                listener.renewalTimer = renewal.watch(listener.servers);
              }
              LOG.atInfo()
                  .addKeyValue("listener", name)
                  .addKeyValue("address", new Endpoint(endpoint.address(), listener.port()))
                  .log("listening");
              return listener;
            })
        .recover(
            failure ->
                Future.failedFuture(
                    new IllegalArgumentException(
                        name + " cannot listen on " + endpoint + ": " + failure.getMessage(),
                        failure)));
  }

  private Future<HttpServer> listen(
      SocketAddress address, HttpServerOptions options, Handler<HttpServerRequest> routes) {
    HttpServer server =
        vertx
            .createHttpServer(options)
            .connectionHandler(this::count)
            .exceptionHandler(failure -> LOG.debug("a connection failed", failure))
            .requestHandler(
                request -> {
                  if (leaving && request.version() != HttpVersion.HTTP_2) {
                    request
                        .response()
                        .putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE)
                        .endHandler(sent -> request.connection().shutdown());
                  }
                  routes.handle(request);
                });
    servers.add(server);
    return server.listen(address);
  }

  private void count(HttpConnection connection) {
    connection.closeHandler(closed -> connections.decrementAndGet());
    if (connections.incrementAndGet() > MAX_CONNECTIONS) {
      connection.close();
    }
  }

  public Optional<Certificate> certificate() {
    return Optional.ofNullable(renewal);
  }

  public int port() {
    return servers.get(0).actualPort();
  }

  /**
   * Makes each further response close its connection, so that callers reconnect to another replica
   * before this one stops.
   */
  public void leave() {
    leaving = true;
  }

  /** Stops accepting connections, and gives the requests in flight until the timeout to finish. */
  public Future<?> drain(Duration timeout) {
    vertx.cancelTimer(renewalTimer);
    return Future.join(
        servers.stream()
            .map(server -> server.shutdown(timeout.toMillis(), TimeUnit.MILLISECONDS))
            .toList());
  }
}
