package io.gpuusher.cluster.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An API server on loopback that keeps objects in memory, for the fast tests of controllers. It
 * lists, watches and writes any kind, with resource versions and conflicts. It validates nothing,
 * and knows no selector but {@code metadata.name}.
 */
public final class MockApiServer implements AutoCloseable {
  private static final Pattern PATH =
      Pattern.compile(
          "/(?:api/v1|apis/[^/]+/[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?");

  /** A request that the server received. The query is decoded. */
  public record Request(String method, String path, String query, String body) {
    String parameter(String name) {
      Matcher found = Pattern.compile("(?:^|&)" + name + "=([^&]*)").matcher(query);
      return found.find() ? found.group(1) : "";
    }
  }

  /** An answer. A test uses it to inject a fault, or to serve what is no object, such as a log. */
  public record Reply(int status, String body) {
    public static Reply error(int status) {
      return new Reply(
          status,
          "{\"apiVersion\": \"v1\", \"kind\": \"Status\", \"code\": %d, \"message\": \"error %<d\"}"
              .formatted(status));
    }
  }

  private record Key(String resource, String namespace, String name) {
    boolean covers(Key other) {
      return resource.equals(other.resource)
          && (namespace.isEmpty() || namespace.equals(other.namespace));
    }
  }

  private record Change(Key key, String type, JsonNode object) {}

  public final Vertx vertx = Vertx.vertx();
  public final KubernetesClient client;

  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final Map<Key, ObjectNode> objects = new LinkedHashMap<>();

  /** Every change so far. The resource version of each is its index plus one. */
  private final List<Change> changes = new CopyOnWriteArrayList<>();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;
  private volatile Function<Request, Reply> interceptor = request -> null;

  public MockApiServer() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.setExecutor(threads);
      server.createContext("/", this::serve);
      server.start();
      Path kubeconfig = Files.createTempFile("kubeconfig", null);
      Files.writeString(
          kubeconfig,
          """
          current-context: mock
          contexts: [{name: mock, context: {cluster: mock, user: mock}}]
          clusters: [{name: mock, cluster: {server: "http://%s"}}]
          users: [{name: mock, user: {token: mock}}]
          """
              .formatted(address()));
      client = KubernetesClients.connect(vertx, kubeconfig, null);
      Files.delete(kubeconfig);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String address() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  /** Lets a function answer requests first. Where it returns null, the server answers as usual. */
  public void intercept(Function<Request, Reply> function) {
    interceptor = function;
  }

  /** Returns the requests with this method whose path ends as given. */
  public List<Request> requests(String method, String pathEnd) {
    return requests.stream()
        .filter(it -> it.method().equals(method) && it.path().endsWith(pathEnd))
        .toList();
  }

  /** Creates or replaces an object of a resource such as {@code pods}, and returns it as stored. */
  public JsonNode put(String resource, String yaml) {
    var object = (ObjectNode) Documents.parse(yaml).get(0).root().node();
    return store(keyOf(resource, object), object);
  }

  public synchronized void delete(String resource, JsonNode object) {
    remove(keyOf(resource, object));
  }

  public List<JsonNode> list(String resource) {
    return matching(new Key(resource, "", ""), "");
  }

  @Override
  public void close() {
    client.close();
    server.stop(0);
    threads.shutdownNow();
    vertx.close().await();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      URI uri = exchange.getRequestURI();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      var request =
          new Request(
              exchange.getRequestMethod(),
              uri.getPath(),
              Objects.toString(uri.getQuery(), ""),
              body);
      requests.add(request);
      Reply reply = interceptor.apply(request);
      Matcher path = PATH.matcher(request.path());
      if (reply == null && path.matches()) {
        var key =
            new Key(
                path.group(2),
                Objects.toString(path.group(1), ""),
                Objects.toString(path.group(3), ""));
        if (request.parameter("watch").equals("true")) {
          watch(key, request, exchange);
          return;
        }
        reply = answer(key, request);
      }
      reply = requireNonNullElse(reply, Reply.error(404));
      // On a reused connection, Nagle's algorithm would hold back each body for 40 ms.
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.sendResponseHeaders(reply.status(), 0);
      exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void watch(Key collection, Request request, HttpExchange exchange)
      throws IOException, InterruptedException {
    Instant end = Instant.now().plusSeconds(Long.parseLong(request.parameter("timeoutSeconds")));
    int next = Integer.parseInt(request.parameter("resourceVersion"));
    exchange.sendResponseHeaders(200, 0);
    while (Instant.now().isBefore(end)) {
      for (; next < changes.size(); next++) {
        Change change = changes.get(next);
        if (collection.covers(change.key())) {
          JsonNode event = Json.object().put("type", change.type()).set("object", change.object());
          exchange.getResponseBody().write((event + "\n").getBytes(UTF_8));
        }
      }
      exchange.getResponseBody().flush();
      Thread.sleep(20);
    }
  }

  private synchronized Reply answer(Key key, Request request) {
    JsonNode body = request.body().isEmpty() ? Json.object() : Json.read(request.body()).node();
    if (key.name().isEmpty()) {
      return request.method().equals("POST") ? create(key, (ObjectNode) body) : page(key, request);
    }
    ObjectNode stored = objects.get(key);
    if (stored == null) {
      // A server-side apply, which alone among patches names a kind, creates the object.
      return request.method().equals("PATCH") && body.has("kind")
          ? create(key, (ObjectNode) body)
          : Reply.error(404);
    }
    JsonNode expected = body.path(body.has("preconditions") ? "preconditions" : "metadata");
    if (Stream.of("uid", "resourceVersion")
        .anyMatch(
            it -> expected.has(it) && !expected.get(it).equals(stored.get("metadata").get(it)))) {
      return Reply.error(409);
    }
    JsonNode result =
        switch (request.method()) {
          case "PUT" -> store(key, (ObjectNode) body);
          case "PATCH" -> store(key, (ObjectNode) merge(stored.deepCopy(), body));
          // The only POST to an object is an eviction.
          case "POST", "DELETE" ->
              body.at("/deleteOptions/dryRun").isEmpty() ? remove(key) : stored;
          default -> stored;
        };
    return new Reply(200, result.toString());
  }

  private Reply create(Key collection, ObjectNode object) {
    var key =
        new Key(
            collection.resource(), collection.namespace(), object.at("/metadata/name").asString());
    return objects.containsKey(key)
        ? Reply.error(409)
        : new Reply(201, store(key, object).toString());
  }

  private Reply page(Key collection, Request request) {
    String selector = request.parameter("fieldSelector");
    List<JsonNode> all =
        matching(
            collection,
            selector.startsWith("metadata.name=") ? selector.replace("metadata.name=", "") : "");
    int from = Integer.parseInt("0" + request.parameter("continue"));
    String limit = request.parameter("limit");
    int to = limit.isEmpty() ? all.size() : Math.min(all.size(), from + Integer.parseInt(limit));
    ObjectNode page = Json.object();
    page.putObject("metadata")
        .put("resourceVersion", String.valueOf(changes.size()))
        .put("continue", to < all.size() ? String.valueOf(to) : "");
    page.putArray("items").addAll(all.subList(from, to));
    return new Reply(200, page.toString());
  }

  private synchronized List<JsonNode> matching(Key collection, String name) {
    return objects.entrySet().stream()
        .filter(
            it ->
                collection.covers(it.getKey())
                    && (name.isEmpty() || name.equals(it.getKey().name())))
        .<JsonNode>map(Map.Entry::getValue)
        .toList();
  }

  private synchronized JsonNode store(Key key, ObjectNode object) {
    String version = String.valueOf(changes.size() + 1);
    ObjectNode before = objects.put(key, object);
    object
        .withObject("/metadata")
        .put("resourceVersion", version)
        .put("uid", before == null ? "uid-" + version : before.at("/metadata/uid").asString());
    object
        .path("stringData")
        .forEachEntry(
            (name, text) ->
                object
                    .withObject("/data")
                    .put(
                        name, Base64.getEncoder().encodeToString(text.asString().getBytes(UTF_8))));
    object.remove("stringData");
    changes.add(new Change(key, before == null ? "ADDED" : "MODIFIED", object));
    return object;
  }

  private JsonNode remove(Key key) {
    ObjectNode last = objects.remove(key).deepCopy();
    last.withObject("/metadata").put("resourceVersion", String.valueOf(changes.size() + 1));
    changes.add(new Change(key, "DELETED", last));
    return last;
  }

  /** Applies a JSON merge patch. A strategic one is treated alike, so it replaces whole lists. */
  private static JsonNode merge(JsonNode target, JsonNode patch) {
    if (!(target instanceof ObjectNode object) || !patch.isObject()) {
      return patch;
    }
    patch.forEachEntry((name, value) -> object.set(name, merge(object.path(name), value)));
    return object.removeNulls();
  }

  private static Key keyOf(String resource, JsonNode object) {
    return new Key(
        resource,
        object.at("/metadata/namespace").asString(""),
        object.at("/metadata/name").asString());
  }
}
