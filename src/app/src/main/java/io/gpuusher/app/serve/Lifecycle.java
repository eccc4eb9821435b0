package io.gpuusher.app.serve;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.Listener;
import io.gpuusher.http.TlsFiles;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records the listeners and other parts that the service has started, and stops them in order on
 * SIGTERM.
 */
public final class Lifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);
  private static final Duration DRAIN = Duration.ofSeconds(10);

  private final Vertx vertx;
  private final MeterRegistry meters;
  private final List<Listener> listeners = new ArrayList<>();
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();
  private volatile boolean stopping;

  Lifecycle(Vertx vertx, MeterRegistry meters) {
    this.meters = meters;
    this.vertx = vertx;
  }

  /**
   * Starts an HTTP listener, and blocks until it accepts connections. Throws {@link BadInput} if it
   * cannot start.
   */
  public void listen(
      String name,
      Endpoint endpoint,
      @Nullable TlsFiles tls,
      int loops,
      Supplier<Handler<HttpServerRequest>> routes) {
    try {
      Listener listener = Listener.start(vertx, name, endpoint, tls, loops, routes).await();
      listeners.add(listener);
      listener.certificate().ifPresent(certificate -> measure(name, certificate));
    } catch (IllegalArgumentException e) {
      throw new BadInput(String.valueOf(e.getMessage()));
    }
  }

  private void measure(String listener, Listener.Certificate certificate) {
    Gauge.builder(
            "usher.certificate.expiry.timestamp", () -> certificate.expires().getEpochSecond())
        .baseUnit("seconds")
        .description("When the certificate in use expires")
        .tag("listener", listener)
        .register(meters);
    Gauge.builder("usher.certificate.broken", () -> certificate.renewalIsBroken() ? 1 : 0)
        .description("Whether the certificate files cannot serve, so that the old pair is kept")
        .tag("listener", listener)
        .register(meters);
  }

  /**
   * Registers a part to close at shutdown. Parts are closed in reverse order, after the open
   * requests have drained.
   */
  public void onStop(AutoCloseable part) {
    parts.push(part);
  }

  boolean isStopping() {
    return stopping;
  }

  /**
   * Shuts the service down. It reports itself as not ready and keeps serving for {@code delay},
   * which gives Kubernetes time to remove this replica from the Service's endpoints.
   */
  void stop(Duration delay) {
    stopping = true;
    LOG.info("stopping");
    listeners.forEach(Listener::leave);
    close(() -> Thread.sleep(delay.toMillis()));
    close(
        () ->
            Future.join(listeners.stream().map(listener -> listener.drain(DRAIN)).toList())
                .await(DRAIN.toSeconds() + 1, TimeUnit.SECONDS));
    parts.forEach(Lifecycle::close);
    LOG.info("stopped");
  }

  private static void close(AutoCloseable step) {
    try {
      step.close();
    } catch (Exception e) {
      LOG.warn("a step of the shutdown failed", e);
    }
  }
}
