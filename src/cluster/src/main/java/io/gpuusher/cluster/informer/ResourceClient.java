package io.gpuusher.cluster.informer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;

/**
 * Sends the list and watch requests of one {@link ResourceInformer}, and streams the objects with
 * only the given fields. Calls block, and must all come from one thread.
 *
 * <p>The requests follow each other over a connection that nobody else uses. Behind a load
 * balancer, that keeps a consistent read and the watch after it on the same API server.
 */
public final class ResourceClient {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceClient.class);
  private static final Fields IDENTITY = Fields.of("namespace", "name", "uid", "resourceVersion");

  /** An object's identity and labels, which is all that is read of some kinds. */
  public static final Fields METADATA =
      Fields.of().and("metadata", IDENTITY.and("labels", Fields.ALL));

  public static final Fields LEASE =
      Fields.of("spec")
          .and(
              "metadata",
              IDENTITY
                  .and("labels", Fields.ALL)
                  .and("annotations", Fields.of(LessonsJson.ANNOTATION)));

  private static final int PAGE = 500;
  private static final Duration LIST_SILENCE = Duration.ofSeconds(60);
  private static final Duration SHORT_SILENCE = Duration.ofSeconds(8);
  private static final String GZIP = "gzip";

  /** A watch refuses compression, because a proxy that applied it would hold events in a buffer. */
  private static final String UNCOMPRESSED = "identity";

  private static final String WHOLE = "application/json";
  private static final String METADATA_ONLY =
      "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + WHOLE;
  private static final Fields STATUS = Fields.of("code", "message", "details");
  private static final int TOO_MANY_REQUESTS = 429;
  private static final long LONGEST_RETRY_AFTER_SECONDS = 300;

  private final KubernetesClient client;
  private final String path;
  private final Fields fields;
  private @Nullable HttpClient connection;
  private boolean throttled;

  /**
   * Creates a client that connects at its first request.
   *
   * @param client a client from {@link KubernetesClients#connect}
   * @param path the collection's path, such as {@code api/v1/pods}
   */
  public ResourceClient(KubernetesClient client, String path, Fields fields) {
    this.client = client;
    this.path = path;
    this.fields = fields;
  }

  /**
   * The API server answered 429, because Priority and Fairness has no room or its cache is still
   * starting. Resource versions and continue tokens stay valid.
   */
  static final class Throttled extends IOException {
    private final Duration retryAfter;

    Throttled(String message, long seconds) {
      super(message);
      retryAfter = Duration.ofSeconds(Math.max(1, Math.min(seconds, LONGEST_RETRY_AFTER_SECONDS)));
    }
  }

  /** The resource version can no longer be used, so the informer has to list again. */
  static final class Expired extends IOException {
    Expired(String message) {
      super(message);
    }
  }

  /**
   * The cluster has no such resource (404, {@code absent}), or the caller may not read it (403).
   */
  static final class Unavailable extends IOException {
    final boolean absent;

    Unavailable(String message, boolean absent) {
      super(message);
      this.absent = absent;
    }
  }

  /**
   * A watch event, whose type is {@code ADDED}, {@code MODIFIED}, {@code DELETED} or {@code
   * BOOKMARK}.
   */
  record Change(String type, Field object) {}

  /** An open watch. */
  record Watch(JsonParser parser, Fields fields) implements AutoCloseable {
    /** Blocks for the next event. Returns null once the server has ended the watch. */
    @Nullable Change next() throws IOException {
      if (parser.nextToken() == null) {
        return null;
      }
      Field event = Field.root(fields.readStored(parser));
      Field object = event.get("object");
      if (event.get("type").text().equals("ERROR")) {
        throw refusal((int) object.get("code").integer(0), object, "");
      }
      return new Change(event.get("type").text(), object);
    }

    @Override
    public void close() {
      parser.close();
    }
  }

  /** Returns the resource's plural name, such as {@code pods}. */
  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Lists all objects by a consistent read, and returns the list's resource version. */
  String list(Consumer<Field> each) throws IOException {
    return pages("", WHOLE, fields, each);
  }

  /** Lists the identities of the objects that existed at exactly this resource version. */
  void listAt(String version, Consumer<Field> each) throws IOException {
    String query = "&resourceVersionMatch=Exact&resourceVersion=" + encode(version);
    pages(query, METADATA_ONLY, Fields.of().and("metadata", IDENTITY), each);
  }

  /**
   * Returns etcd's current resource version by a consistent read, which fails if the API server has
   * lost its connection to etcd.
   */
  String newestVersion() throws IOException {
    InputStream body = get("limit=1", METADATA_ONLY, GZIP, SHORT_SILENCE);
    return page(body, IDENTITY, item -> {}).get("resourceVersion").text();
  }

  /** Opens a watch of the changes after a resource version. The server ends it at the timeout. */
  Watch watch(String version, Duration timeout) throws IOException {
    String query =
        "watch=true&allowWatchBookmarks=true&timeoutSeconds=%s&resourceVersion=%s"
            .formatted(timeout.toSeconds(), encode(version));
    InputStream body = get(query, WHOLE, UNCOMPRESSED, timeout.plus(SHORT_SILENCE));
    Fields object = fields.plus(STATUS);
    return new Watch(Json.storedParser(body), Fields.of("type").and("object", object));
  }

  /**
   * Sleeps for the server's {@code Retry-After}, with jitter so that the clients do not all retry
   * at once.
   */
  void waitOut(Throttled refusal) throws InterruptedIOException {
    if (!throttled) {
      throttled = true;
      LOG.atWarn()
          .addKeyValue("resource", name())
          .addKeyValue("retryAfterSeconds", refusal.retryAfter.toSeconds())
          .log("the API server has too many requests; waiting as it asks");
    }
    try {
      long millis = refusal.retryAfter.toMillis();
      Thread.sleep(millis + ThreadLocalRandom.current().nextLong(millis / 4));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  /** The next request opens a new connection, which a load balancer may give to another server. */
  void disconnect() {
    if (connection != null) {
      connection.close();
      connection = null;
    }
  }

  private String pages(String firstQuery, String accept, Fields kept, Consumer<Field> each)
      throws IOException {
    Field metadata = page(getPage("limit=" + PAGE + firstQuery, accept), kept, each);
    while (!metadata.get("continue").text().isEmpty()) {
      String query = "limit=" + PAGE + "&continue=" + encode(metadata.get("continue").text());
      metadata = page(getPage(query, accept), kept, each);
    }
    return metadata.get("resourceVersion").text();
  }

  /** Asks for the same page again after a 429, since starting over would add to the overload. */
  private InputStream getPage(String query, String accept) throws IOException {
    while (true) {
      try {
        return get(query, accept, GZIP, LIST_SILENCE);
      } catch (Throttled e) {
        waitOut(e);
      }
    }
  }

  /** Streams the items of one page to {@code each}, and returns the page's metadata. */
  private Field page(InputStream body, Fields kept, Consumer<Field> each) throws IOException {
    JsonNode metadata = Json.object();
    try (JsonParser parser = Json.storedParser(body)) {
      parser.nextToken();
      for (String key = parser.nextName(); key != null; key = parser.nextName()) {
        if (parser.nextToken() == JsonToken.START_ARRAY && key.equals("items")) {
          while (parser.nextToken() != JsonToken.END_ARRAY) {
            each.accept(Field.root(kept.readStored(parser)));
          }
        } else if (key.equals("metadata")) {
          metadata = Fields.ALL.readStored(parser);
        } else {
          parser.skipChildren();
        }
      }
      // The body is read to its end, because only then can the connection be reused.
      if (parser.nextToken() != null || !metadata.has("resourceVersion")) {
        throw new IOException("the answer is not a list of " + name());
      }
    }
    return Field.root(metadata);
  }

  private InputStream get(String query, String accept, String encoding, Duration silenceLimit)
      throws IOException {
    if (connection == null) {
      connection = KubernetesClients.withOwnConnections(client);
    }
    HttpClient http = connection;
    HttpRequest request =
        http.newHttpRequestBuilder()
            .uri(URLUtils.join(client.getMasterUrl().toString(), path) + "?" + query)
            .header("Accept", accept)
            .header("Accept-Encoding", encoding)
            .forStreaming()
            .build();
    var body = new ResponseStream(http, request, silenceLimit);
    if (body.status() == HttpURLConnection.HTTP_OK) {
      throttled = false;
      return body.decoded();
    }
    try (body) {
      throw refusal(
          body.status(), statusIn(body.decoded().readNBytes(1 << 16)), body.header("Retry-After"));
    }
  }

  /**
   * Parses an error's Status, or returns an empty object: a proxy in front of the API server may
   * answer with HTML.
   */
  private static Field statusIn(byte[] answer) {
    try {
      Field status = Json.read(answer, STATUS);
      return status.node().isObject() ? status : Field.root(Json.object());
    } catch (BadInput e) {
      return Field.root(Json.object());
    }
  }

  /**
   * Maps an error status to its exception. An error inside a watch has no {@code Retry-After}
   * header, so the delay is then taken from the Status.
   */
  private static IOException refusal(int code, Field status, String retryAfter) {
    String message = status.get("message").text();
    String cause = message.isEmpty() ? "the server answered with status " + code : message;
    return switch (code) {
      case TOO_MANY_REQUESTS ->
          new Throttled(
              cause,
              retryAfter.matches("\\d{1,9}")
                  ? Long.parseLong(retryAfter)
                  : status.node().at("/details/retryAfterSeconds").asLong(0));
      case HttpURLConnection.HTTP_GONE -> new Expired(cause);
      case HttpURLConnection.HTTP_NOT_FOUND, HttpURLConnection.HTTP_FORBIDDEN ->
          new Unavailable(cause, code == HttpURLConnection.HTTP_NOT_FOUND);
      default -> new IOException(cause);
    };
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
