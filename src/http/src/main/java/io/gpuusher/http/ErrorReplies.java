package io.gpuusher.http;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the error responses of all listeners, each as one line of plain text that names the cause.
 */
public final class ErrorReplies {
  static final String BUSY = "too many large requests at once for this heap; try again";

  private static final Logger LOG = LoggerFactory.getLogger(ErrorReplies.class);

  private ErrorReplies() {}

  /**
   * Returns a router with the error handlers installed. An exception of the class {@code badInput}
   * becomes a 400 with its message, and any other is logged and becomes a 500.
   */
  public static Router router(Vertx vertx, Class<? extends RuntimeException> badInput) {
    Router router = Router.router(vertx);
    router.errorHandler(400, http -> send(http.response(), 400, "malformed request"));
    router.errorHandler(404, http -> send(http.response(), 404, "no such route"));
    router.errorHandler(405, http -> send(http.response(), 405, "method not allowed"));
    router.errorHandler(503, http -> send(http.response(), 503, BUSY));
    router.errorHandler(
        500,
        http -> {
          Throwable failure = http.failure();
          if (badInput.isInstance(failure)) {
            send(http.response(), 400, String.valueOf(failure.getMessage()));
          } else {
            LOG.error("a request failed", failure);
            send(http.response(), 500, "internal error; see the service's log");
          }
        });
    return router;
  }

  public static void send(HttpServerResponse response, int status, String cause) {
    if (!response.headWritten() && !response.closed()) {
      response
          .setStatusCode(status)
          .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
          .putHeader("X-Content-Type-Options", "nosniff")
          .end(cause + "\n");
    }
  }
}
