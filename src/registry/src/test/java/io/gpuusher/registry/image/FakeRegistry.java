package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.json.JsonMapper;

/** A loopback server that holds images, misbehaves when told to, and notes what it was asked. */
public final class FakeRegistry {
  public record Seen(String method, String uri, String host, String authorization) {}

  public final List<Seen> seen = new CopyOnWriteArrayList<>();
  private final Map<String, String> documents = new ConcurrentHashMap<>();
  private final HttpServer server;
  private volatile Handler<HttpServerRequest> behaviour = this::serve;

  public FakeRegistry(Vertx vertx) {
    this(vertx, new HttpServerOptions());
  }

  public FakeRegistry(Vertx vertx, HttpServerOptions options) {
    server = vertx.createHttpServer(options).requestHandler(this::note);
    server.listen(0, "127.0.0.1").await();
  }

  public int port() {
    return server.actualPort();
  }

  public String host() {
    return "127.0.0.1:" + port();
  }

  public String url() {
    return "http://" + host();
  }

  ImageRef image(String name) {
    return ImageRef.parse(host() + "/" + name).orElseThrow();
  }

  public void behave(Handler<HttpServerRequest> behaviour) {
    this.behaviour = behaviour;
  }

  /** Stores a one-platform image, and gives the digest of its manifest. */
  String push(String tag, String architecture, String... env) {
    String config =
        """
        {"os":"linux","architecture":"%s","config":{"Env":%s}}"""
            .formatted(architecture, JsonMapper.shared().writeValueAsString(env));
    return put(tag, "{\"config\":{\"digest\":\"%s\"}}".formatted(put("config", config)));
  }

  String put(String reference, String document) {
    String digest = Digests.of(Buffer.buffer(document));
    documents.put(digest, document);
    documents.put(reference, document);
    return digest;
  }

  void serve(HttpServerRequest request) {
    String document = documents.get(request.path().substring(request.path().lastIndexOf('/') + 1));
    if (document == null) {
      request.response().setStatusCode(404).end();
    } else {
      request
          .response()
          .putHeader("Docker-Content-Digest", Digests.of(Buffer.buffer(document)))
          .end(document);
    }
  }

  public static void redirect(HttpServerRequest request, String location) {
    answer(request, 307).putHeader("Location", location).end();
  }

  public static void challenge(HttpServerRequest request, String header) {
    answer(request, 401).putHeader("WWW-Authenticate", header).end();
  }

  public static HttpServerResponse answer(HttpServerRequest request, int status) {
    return request.response().setStatusCode(status);
  }

  private void note(HttpServerRequest request) {
    seen.add(
        new Seen(
            request.method().name(),
            request.uri(),
            request.getHeader("Host"),
            request.getHeader("Authorization")));
    behaviour.handle(request);
  }
}
