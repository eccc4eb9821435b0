package io.gpuusher.cluster.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.KubernetesClients;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;

/** Serves lists and quiet watches of any kind on loopback, with the faults that a test sets. */
final class FakeApiServer implements AutoCloseable {
  private static final Pattern TIMEOUT = Pattern.compile("timeoutSeconds=(\\d+)");

  enum Verb {
    LIST,
    NEXT_PAGE,
    HISTORY_CHECK,
    CONSISTENT_READ,
    WATCH
  }

  /**
   * A request that the server received. {@code port} is the client's, which identifies the
   * connection.
   */
  record Call(String kind, Verb verb, int port, long nanoTime) {}

  /** A status of 200 is the usual answer, after the delay. */
  record Answer(int status, int retryAfterSeconds, Duration delay) {
    static final Answer USUAL = of(200);

    static Answer of(int status) {
      return new Answer(status, 0, Duration.ZERO);
    }
  }

  final List<Call> calls = new CopyOnWriteArrayList<>();
  final List<Verb> compressedCalls = new CopyOnWriteArrayList<>();

  /** The JSON of the objects, by kind. Each object is served as a page of its own. */
  final Map<String, List<String>> objects = new ConcurrentHashMap<>();

  final KubernetesClient client;
  volatile Function<Call, Answer> answers = call -> Answer.USUAL;

  /** What each watch sends ten times a second. Lists have the version 10. */
  volatile String watchEvent = "";

  /** Whether a client that accepts gzip gets it, in a response that ends after a pause. */
  volatile boolean compresses;

  private final Vertx vertx = Vertx.vertx();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  FakeApiServer(Path folder) {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.setExecutor(threads);
      server.createContext("/", this::serve);
      server.start();
      Path kubeconfig =
          Files.writeString(
              folder.resolve("kubeconfig"),
              """
              current-context: fake
              contexts: [{name: fake, context: {cluster: fake, user: fake}}]
              clusters: [{name: fake, cluster: {server: "http://127.0.0.1:%d"}}]
              users: [{name: fake, user: {token: fake}}]
              """
                  .formatted(server.getAddress().getPort()));
      client = KubernetesClients.connect(vertx, kubeconfig, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Call> calls(String kind, Verb verb) {
    return calls.stream().filter(it -> it.kind().equals(kind) && it.verb() == verb).toList();
  }

  @Override
  public void close() {
    client.close();
    server.stop(0);
    threads.shutdownNow();
    vertx.close().await();
  }

  private void serve(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String query = exchange.getRequestURI().getQuery();
    var call =
        new Call(
            path.substring(path.lastIndexOf('/') + 1),
            verbOf(query),
            exchange.getRemoteAddress().getPort(),
            System.nanoTime());
    calls.add(call);
    Answer answer = answers.apply(call);
    try (exchange) {
      Thread.sleep(answer.delay().toMillis());
      if (answer.retryAfterSeconds() > 0) {
        exchange.getResponseHeaders().add("Retry-After", "" + answer.retryAfterSeconds());
      }
      boolean compressed =
          compresses && "gzip".equals(exchange.getRequestHeaders().getFirst("Accept-Encoding"));
      if (compressed) {
        compressedCalls.add(call.verb());
        exchange.getResponseHeaders().add("Content-Encoding", "gzip");
      }
      exchange.sendResponseHeaders(answer.status(), 0);
      Matcher timeout = TIMEOUT.matcher(query);
      if (answer.status() == 200 && timeout.find()) {
        exchange.getResponseBody().flush();
        for (int tenth = 0; tenth < 10 * Integer.parseInt(timeout.group(1)); tenth++) {
          Thread.sleep(100);
          exchange.getResponseBody().write(watchEvent.getBytes(UTF_8));
          exchange.getResponseBody().flush();
        }
      } else if (compressed) {
        var gzip = new GZIPOutputStream(exchange.getResponseBody());
        gzip.write(page(call, query).getBytes(UTF_8));
        gzip.finish();
        gzip.flush();

        Thread.sleep(100);
      } else if (answer.status() == 200) {
        exchange.getResponseBody().write(page(call, query).getBytes(UTF_8));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private String page(Call call, String query) {
    List<String> all = objects.getOrDefault(call.kind(), List.of());
    int index = call.verb() == Verb.NEXT_PAGE ? Integer.parseInt(query.replaceAll(".*=", "")) : 0;
    return """
        {"metadata": {"resourceVersion": "10", "continue": "%s"}, "items": [%s]}"""
        .formatted(index + 1 < all.size() ? index + 1 : "", all.isEmpty() ? "" : all.get(index));
  }

  private static Verb verbOf(String query) {
    if (query.contains("watch=true")) {
      return Verb.WATCH;
    }
    if (query.contains("continue=")) {
      return Verb.NEXT_PAGE;
    }
    if (query.contains("Exact")) {
      return Verb.HISTORY_CHECK;
    }
    return query.equals("limit=1") ? Verb.CONSISTENT_READ : Verb.LIST;
  }
}
