package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.Download;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.GuardedHttp.Request;
import io.gpuusher.registry.lookup.HttpReply;
import io.gpuusher.registry.lookup.Origin;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.net.URI;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A client for one repository of a registry, by the OCI distribution API. An instance serves one
 * look-up or pull, and keeps its tokens for that long.
 *
 * <p>A registry may redirect to another registry. Each registry is sent only its own login, and
 * only after it has answered 401.
 */
final class Repository {
  private static final String MANIFEST_TYPES =
      String.join(
          ", ",
          "application/vnd.oci.image.index.v1+json",
          "application/vnd.oci.image.manifest.v1+json",
          "application/vnd.docker.distribution.manifest.list.v2+json",
          "application/vnd.docker.distribution.manifest.v2+json");
  private static final Pattern API_PATH =
      Pattern.compile("/v2/([\\w./-]{1,512})/(?:manifests|blobs)/[^/]+");
  private static final int MAX_LOGINS = 3;

  /** The repository that one token or login is valid for. */
  private record Scope(Origin origin, String registry, String repository) {}

  private final Vertx vertx;
  private final GuardedHttp http;
  private final Scope own;
  private final Logins logins;
  private final Map<Scope, String> authorizations = new ConcurrentHashMap<>();

  Repository(Vertx vertx, GuardedHttp http, RegistryAddress endpoint, String name, Logins logins) {
    this.vertx = vertx;
    this.http = http;
    this.own = new Scope(endpoint.origin(), endpoint.name(), name);
    this.logins = logins;
  }

  Future<Buffer> manifest(String reference) {
    return ask(HttpMethod.GET, "manifests/" + reference, MANIFEST_TYPES).map(this::body);
  }

  /** Fetches what the image's name points to, and verifies it if the name has a digest. */
  Future<Buffer> manifestOf(ImageRef image) {
    return manifest(image.reference())
        .map(
            content ->
                image.digest().isEmpty()
                    ? content
                    : Digests.verify(Digests.require(image.digest()), content));
  }

  boolean usesDockerLogin() {
    return logins instanceof DockerLogin;
  }

  Future<Buffer> blob(String digest) {
    return ask(HttpMethod.GET, "blobs/" + digest, "*/*").map(this::body);
  }

  /**
   * Streams a blob into {@code body}. The future completes as soon as the blob starts to arrive.
   */
  Future<?> download(String digest, Download body) {
    return ask(request(HttpMethod.GET, "blobs/" + digest, "*/*").into(body), new HashSet<>())
        .map(reply -> reply.require("layer", logins.advice()));
  }

  /**
   * Returns the digest that a tag points to, if the registry reports it. This is a HEAD request,
   * which Docker Hub does not count against its pull limit.
   */
  Future<Optional<String>> digestOf(String tag) {
    return ask(HttpMethod.HEAD, "manifests/" + tag, MANIFEST_TYPES)
        .map(reply -> reply.header("Docker-Content-Digest").filter(any -> reply.status() == 200));
  }

  /**
   * Tests the login as {@code docker login} does. The instance must have been created with an empty
   * repository name.
   */
  Future<?> checkLogin() {
    return ask(request(HttpMethod.GET, URI.create(own.origin() + "/v2/"), "*/*"), new HashSet<>())
        .map(this::body);
  }

  private Buffer body(HttpReply reply) {
    return reply.require("image", logins.advice()).body();
  }

  private Future<HttpReply> ask(HttpMethod method, String path, String accept) {
    return ask(request(method, path, accept), new HashSet<>());
  }

  private Request request(HttpMethod method, String path, String accept) {
    return request(
        method, URI.create(own.origin() + "/v2/" + own.repository() + "/" + path), accept);
  }

  private Request request(HttpMethod method, URI uri, String accept) {
    return new Request(method, uri, accept, hop -> scopeOf(hop).map(authorizations::get), "");
  }

  private Future<HttpReply> ask(Request request, Set<Scope> tried) {
    return http.send(request)
        .compose(
            reply ->
                scopeOf(reply.uri())
                    .filter(scope -> reply.status() == 401 && tried.size() < MAX_LOGINS)
                    .filter(tried::add)
                    .map(scope -> logIn(scope, reply).compose(done -> ask(request, tried)))
                    .orElseGet(() -> Future.succeededFuture(reply)));
  }

  /**
   * Returns the scope that a URL belongs to. The result is empty for a blob store or CDN that the
   * registry redirected to, which must never receive a login.
   */
  private Optional<Scope> scopeOf(URI uri) {
    Origin origin = Origin.of(uri).orElseThrow();
    Matcher api = API_PATH.matcher(uri.getRawPath());
    boolean home = origin.equals(own.origin());
    if (!api.matches()) {
      return home ? Optional.of(own) : Optional.empty();
    }
    String registry = home ? own.registry() : RegistryAddress.nameOf(origin.authority());
    return Optional.of(new Scope(origin, registry, api.group(1)));
  }

  private Future<Optional<String>> logIn(Scope scope, HttpReply refusal) {
    Optional<AuthChallenge> challenge =
        refusal.headers().getAll("WWW-Authenticate").stream()
            .map(AuthChallenge::parse)
            .filter(AuthChallenge::wantsToken)
            .findFirst();
    return vertx
        .executeBlocking(() -> logins.find(scope.registry(), scope.repository()), false)
        .compose(
            login ->
                challenge.isEmpty()
                    ? Future.succeededFuture(login.flatMap(Login::basic))
                    : http.send(challenge.get().tokenRequest(scope.repository(), login))
                        .map(reply -> Optional.of("Bearer " + OciDocuments.token(body(reply)))))
        .onSuccess(header -> header.ifPresent(value -> authorizations.put(scope, value)));
  }
}
