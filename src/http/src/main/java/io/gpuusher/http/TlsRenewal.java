package io.gpuusher.http;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reloads a {@link Listener}'s TLS files when they change. New connections get the new certificate,
 * and the old one stays in use if the new files are broken.
 */
final class TlsRenewal implements Listener.Certificate {
  private static final Logger LOG = LoggerFactory.getLogger(TlsRenewal.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final Vertx vertx;
  private final TlsFiles files;
  private volatile TlsFiles.Identity identity;
  private volatile TlsFiles.Content inUse;
  private volatile String lastProblem = "";

  TlsRenewal(Vertx vertx, TlsFiles files) {
    this.vertx = vertx;
    this.files = files;
    this.inUse = files.read();
    this.identity = files.load(inUse, vertx);
  }

  @Override
  public Instant expires() {
    return identity.expires();
  }

  @Override
  public boolean renewalIsBroken() {
    return !lastProblem.isEmpty();
  }

  void configure(HttpServerOptions options) {
    ServerSSLOptions initial = identity.options();
    options
        .setSsl(true)
        .setKeyCertOptions(initial.getKeyCertOptions())
        .setTrustOptions(initial.getTrustOptions())
        .setClientAuth(initial.getClientAuth());
  }

  /**
   * Starts to poll the files, and returns the timer's ID. The kubelet updates a mounted Secret by
   * swapping a symbolic link, which a watch on the files would miss.
   */
  long watch(List<HttpServer> servers) {
    return vertx.setPeriodic(
        INTERVAL.toMillis(),
        id ->
            renew(
                options ->
                    Future.all(
                        servers.stream()
                            .map(server -> server.updateSSLOptions(options, true))
                            .toList())));
  }

  /**
   * Passes changed files to {@code install}. They count as in use only once that has succeeded, so
   * the next call tries again after a failure. The returned future never fails.
   */
  Future<Void> renew(Function<ServerSSLOptions, Future<?>> install) {
    return vertx
        .executeBlocking(files::read)
        .compose(
            content -> content.equals(inUse) ? Future.succeededFuture() : take(content, install))
        .onSuccess(done -> lastProblem = "")
        .onFailure(this::report)
        .otherwiseEmpty();
  }

  private Future<Void> take(
      TlsFiles.Content content, Function<ServerSSLOptions, Future<?>> install) {
    return vertx
        .executeBlocking(() -> files.load(content, vertx))
        .compose(next -> install.apply(next.options()).map(next))
        .onSuccess(
            next -> {
              identity = next;
              inUse = content;
              LOG.atInfo().addKeyValue("file", files.certFile()).log("took a renewed certificate");
            })
        .mapEmpty();
  }

  private void report(Throwable failure) {
    String problem = String.valueOf(failure.getMessage());
    if (!problem.equals(lastProblem)) {
      LOG.atWarn().addKeyValue("cause", problem).log("kept the old certificate");
    }
    lastProblem = problem;
  }
}
