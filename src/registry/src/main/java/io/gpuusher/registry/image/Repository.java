package io.gpuusher.registry.image;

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
 * One look-up's conversation with a repository, and with those that it redirects to. Each is sent
 * only its own login, and only once it has asked.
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

  /** What one token opens. */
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

  Future<Buffer> blob(String digest) {
    return ask(HttpMethod.GET, "blobs/" + digest, "*/*").map(this::body);
  }

  /** Completes once the blob starts to arrive. */
  Future<?> download(String digest, Download body) {
    return ask(request(HttpMethod.GET, "blobs/" + digest, "*/*").into(body), new HashSet<>())
        .map(reply -> reply.require("layer", logins.advice()));
  }

  /** What a tag points to, if the registry says. Docker Hub does not count this as a pull. */
  Future<Optional<String>> digestOf(String tag) {
    return ask(HttpMethod.HEAD, "manifests/" + tag, MANIFEST_TYPES)
        .map(reply -> reply.header("Docker-Content-Digest").filter(any -> reply.status() == 200));
  }

  /** Tries the login as {@code docker login} does. The repository's name must be empty. */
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

  /** Empty for a store of blobs, which has no say in logins. */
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
