package io.gpuusher.e2e.events;

import static java.util.stream.Collectors.joining;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * An independent watch of a namespace's pods over plain HTTP, which notes the events that Usher
 * should publish for them.
 */
final class Witness implements AutoCloseable {
  private final Set<String> facts = ConcurrentHashMap.newKeySet();
  private final Map<String, String> living = new ConcurrentHashMap<>();
  private final HttpClient http;
  private final ControlPlane plane;
  private final String path;
  private final Thread thread = new Thread(this::run, "witness");
  private volatile boolean closed;

  Witness(Sandbox sandbox, ControlPlane plane, String namespace) {
    this.plane = plane;
    this.path = Api.pods(namespace);
    this.http =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .sslContext(sandbox.authority().sslContext())
            .build();
    thread.setDaemon(true);
    thread.start();
  }

  static String fact(String uid, String verb, String node) {
    return uid + " " + verb + " " + node;
  }

  Set<String> facts() {
    return facts;
  }

  /** Returns the pods that exist as far as the watch has seen, each with its node. */
  Map<String, String> living() {
    return living;
  }

  private void run() {
    while (!closed) {
      try (Stream<String> lines = lines("?watch=true&resourceVersion=" + list())) {
        lines
            .map(Json.MAPPER::readTree)
            .takeWhile(event -> event.at("/object/kind").asString("").equals("Pod"))
            .forEach(
                event -> see(event.get("object"), event.get("type").asString().equals("DELETED")));
      } catch (IOException | UncheckedIOException | JacksonException e) {
        LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private String list() throws IOException, InterruptedException {
    JsonNode list;
    try (Stream<String> lines = lines("")) {
      list = Json.MAPPER.readTree(lines.collect(joining()));
    }
    Set<String> gone = new HashSet<>(living.keySet());
    for (JsonNode pod : list.path("items")) {
      gone.remove(Records.uidOf(pod));
      see(pod, false);
    }
    for (String uid : gone) {
      String node = living.remove(uid);
      facts.add(fact(uid, node.isEmpty() ? "cancelled" : "released", node));
    }
    return list.at("/metadata/resourceVersion").asString();
  }

  private void see(JsonNode pod, boolean deleted) {
    String uid = Records.uidOf(pod);
    String node = Stage.nodeOf(pod);
    facts.add(fact(uid, "observed", ""));
    if (!node.isEmpty()) {
      facts.add(fact(uid, "placed", node));
    }
    if (deleted && node.isEmpty()) {
      facts.add(fact(uid, "cancelled", ""));
    }
    if (deleted || pod.at("/status/phase").asString("").equals("Succeeded")) {
      release(uid, node);
    }
    living.compute(uid, (key, before) -> deleted ? null : node);
  }

  private void release(String uid, String node) {
    if (!node.isEmpty()) {
      facts.add(fact(uid, "released", node));
    }
  }

  private Stream<String> lines(String query) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(plane.url() + path + query))
            .header("Authorization", "Bearer " + plane.adminToken())
            .build();
    HttpResponse<Stream<String>> response = http.send(request, HttpResponse.BodyHandlers.ofLines());
    if (response.statusCode() != 200) {
      response.body().close();
      throw new IOException("the API server answered " + response.statusCode());
    }
    return response.body();
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
  }
}
