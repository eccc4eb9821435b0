package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ControlPlane;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.JsonNode;

/**
 * Creates, deletes and watches many objects on the API server, with little CPU on the client's
 * side.
 */
final class Bulk {
  private static final int CONNECTIONS = 8;
  private static final String METADATA_ONLY =
      "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

  private final ControlPlane plane;
  private final SSLContext tls;

  Bulk(ControlPlane plane, SSLContext tls) {
    this.plane = plane;
    this.tls = tls;
  }

  static byte[] bytes(JsonNode json) {
    return Json.MAPPER.writeValueAsBytes(json);
  }

  /** Calls {@code work} for each number below {@code count}, on a few connections at once. */
  void forEach(int count, ObjIntConsumer<Wire> work) {
    AtomicInteger next = new AtomicInteger();
    Rounds.inParallel(
        CONNECTIONS,
        CONNECTIONS,
        unused -> {
          try (Wire wire = connect()) {
            for (int index = next.getAndIncrement();
                index < count;
                index = next.getAndIncrement()) {
              work.accept(wire, index);
            }
          }
        });
  }

  static void delete(Wire wire, String pod) {
    wire.call("DELETE", Api.PODS + "/" + pod + "?gracePeriodSeconds=0", new byte[0]);
  }

  /**
   * Lists a collection as JSON and drops the answer, which is the least that a first sync takes.
   */
  void listAndDiscard(String collection) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(plane.url() + collection))
            .header("Authorization", "Bearer " + plane.adminToken())
            .build();
    int status =
        client().sendAsync(request, HttpResponse.BodyHandlers.discarding()).join().statusCode();
    Sizes.require(status == 200, "listing " + collection + " gave the status " + status);
  }

  private HttpClient client() {
    return HttpClient.newBuilder().sslContext(tls).version(HttpClient.Version.HTTP_1_1).build();
  }

  /** Starts a watch now, and returns a stream with one line for each pod that is bound. */
  Stream<String> bindings(Duration limit) {
    String query =
        "?watch=1&resourceVersion=0&fieldSelector=spec.nodeName!%3D&timeoutSeconds="
            + limit.toSeconds();
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(plane.url() + Api.PODS + query))
            .header("Authorization", "Bearer " + plane.adminToken())
            .header("Accept", METADATA_ONLY)
            .build();
    return client()
        .sendAsync(request, HttpResponse.BodyHandlers.ofLines())
        .join()
        .body()
        .filter(Bulk::isAdded);
  }

  private static boolean isAdded(String line) {
    if (!line.startsWith("{\"type\":") || line.startsWith("{\"type\":\"ERROR\"")) {
      throw new IllegalStateException("the watch of pods failed: " + line);
    }
    return line.startsWith("{\"type\":\"ADDED\"");
  }

  private Wire connect() {
    return new Wire(
        tls.getSocketFactory(),
        URI.create(plane.url()).getPort(),
        "Authorization: Bearer " + plane.adminToken(),
        "Accept: " + METADATA_ONLY + ",application/json");
  }
}
