package io.gpuusher.registry.lookup;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.SocketAddress;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP client for registries and the model hub. It bounds the time and size of each reply, and
 * follows redirects itself so that the {@link AddressGuard} checks every hop.
 */
public final class GuardedHttp implements AutoCloseable {
  /** The OCI distribution specification's limit for a manifest. Configs are far smaller. */
  public static final int MAX_BODY_BYTES = 4 << 20;

  /**
   * The first bytes of each reply do not count against the shared budget. Real manifests and
   * configs are smaller than this, so huge replies from one registry cannot make other look-ups
   * fail.
   */
  private static final int UNCOUNTED_BYTES = 128 << 10;

  private static final int MAX_REDIRECTS = 5;
  private static final long CONNECT_MILLIS = 5_000;

  /** Resolves a host name, and may block. Tests replace it. */
  interface Resolver {
    InetAddress[] addressesOf(String host) throws UnknownHostException;
  }

  /**
   * A request, which is sent again to each address that it is redirected to.
   *
   * @param authorization gives the {@code Authorization} header for the first address and for each
   *     redirect
   * @param form the body of a POST, which never follows a redirect; empty for other methods
   * @param download receives the body of a 200 response as a stream with no size limit; null to
   *     buffer the body
   */
  public record Request(
      HttpMethod method,
      URI uri,
      String accept,
      Function<URI, Optional<String>> authorization,
      String form,
      @Nullable Download download) {
    public Request(
        HttpMethod method,
        URI uri,
        String accept,
        Function<URI, Optional<String>> authorization,
        String form) {
      this(method, uri, accept, authorization, form, null);
    }

    public Request into(Download body) {
      return new Request(method, uri, accept, authorization, form, body);
    }

    /** Returns a GET for JSON. The authorization is not sent on a redirect to another origin. */
    public static Request json(URI uri, Optional<String> authorization) {
      return new Request(
          HttpMethod.GET,
          uri,
          "application/json",
          hop -> authorization.filter(any -> Origin.of(hop).equals(Origin.of(uri))),
          "");
    }

    public static Request post(URI uri, String form) {
      return new Request(HttpMethod.POST, uri, "application/json", hop -> Optional.empty(), form);
    }
  }

  private final Vertx vertx;
  private final AddressGuard guard;
  private final Proxy proxy;
  private final Resolver resolver;
  private final Duration timeout;
  private final HttpClient client;

  /**
   * The bytes that all replies in progress may still buffer. A reply takes about three times its
   * size on the heap, because its buffer grows by doubling and is then copied.
   */
  private final AtomicLong budgetBytes = new AtomicLong(Runtime.getRuntime().maxMemory() / 16 / 3);

  GuardedHttp(
      Vertx vertx,
      AddressGuard guard,
      Proxy proxy,
      Resolver resolver,
      HttpClientOptions options,
      Duration timeout) {
    this.vertx = vertx;
    this.guard = guard;
    this.proxy = proxy;
    this.resolver = resolver;
    this.timeout = timeout;
    // A signed URL in a Location header can exceed the default header size.
    this.client = vertx.createHttpClient(options.setMaxHeaderSize(32 << 10).setForceSni(true));
  }

  public Future<HttpReply> send(Request request) {
    return send(request, 0);
  }

  private Future<HttpReply> send(Request request, int hops) {
    Optional<Origin> origin = Origin.of(request.uri());
    if (origin.isEmpty()) {
      return refuse("we were sent to something that is not a plain web address");
    }
    Origin target = origin.get();
    return open(request, target)
        .compose(open -> exchange(open, request, target))
        .recover(cause -> Future.failedFuture(LookupFailure.of(cause, target.authority())))
        .compose(
            reply ->
                reply
                    .redirect()
                    .filter(location -> request.form().isEmpty())
                    .map(location -> follow(request, location, hops))
                    .orElseGet(() -> Future.succeededFuture(reply)));
  }

  private Future<HttpReply> follow(Request request, String location, int hops) {
    if (hops == MAX_REDIRECTS) {
      throw LookupFailure.unreadable(
          request.uri().getHost() + " redirected more than " + hops + " times");
    }
    URI next;
    try {
      next = request.uri().resolve(location);
    } catch (IllegalArgumentException e) {
      throw LookupFailure.unreadable(
          request.uri().getHost() + " redirected to a malformed address");
    }
    return send(
        new Request(
            request.method(),
            next,
            request.accept(),
            request.authorization(),
            "",
            request.download()),
        hops + 1);
  }

  private Future<HttpClientRequest> open(Request request, Origin target) {
    Optional<String> refusal = guard.refusal(target);
    if (refusal.isPresent()) {
      return refuse(refusal.get());
    }
    Optional<ProxyOptions> via = proxy.to(target);
    if (via.isEmpty()) {
      return permittedAddresses(target).compose(addresses -> connect(request, target, addresses));
    }
    return mayProxy(target)
        .compose(yes -> client.request(options(request, target).setProxyOptions(via.get())));
  }

  /**
   * Checks a target that will be reached through the proxy. Behind a proxy, external names often do
   * not resolve locally. Such a name is allowed if it has a dot, and the proxy's own rules then
   * apply.
   */
  private Future<?> mayProxy(Origin target) {
    return guard.listsHostOf(target)
        ? Future.succeededFuture()
        : permittedAddresses(target)
            .recover(
                cause ->
                    cause instanceof UnknownHostException && target.host().contains(".")
                        ? Future.succeededFuture(List.of())
                        : Future.failedFuture(cause));
  }

  private Future<List<InetAddress>> permittedAddresses(Origin target) {
    return vertx
        .executeBlocking(() -> List.of(resolver.addressesOf(target.host())), false)
        .compose(
            addresses ->
                guard
                    .refusal(target, addresses)
                    .map(GuardedHttp::<List<InetAddress>>refuse)
                    .orElseGet(() -> Future.succeededFuture(addresses)));
  }

  /**
   * Connects to the checked addresses in turn. The host name is used only for the Host header and
   * for TLS.
   */
  private Future<HttpClientRequest> connect(
      Request request, Origin target, List<InetAddress> addresses) {
    // The address is passed as an IP literal, because Vert.x resolves the name again even when it
    // is given a resolved socket address.
    var server = SocketAddress.inetSocketAddress(target.port(), addresses.get(0).getHostAddress());
    Future<HttpClientRequest> first = client.request(options(request, target).setServer(server));
    return addresses.size() == 1
        ? first
        : first.recover(cause -> connect(request, target, addresses.subList(1, addresses.size())));
  }

  private static RequestOptions options(Request request, Origin target) {
    URI uri = request.uri();
    String path = uri.getRawPath().isEmpty() ? "/" : uri.getRawPath();
    var options =
        new RequestOptions()
            .setHost(target.host())
            .setPort(target.port())
            .setSsl(target.secure())
            .setMethod(request.method())
            .setURI(uri.getRawQuery() == null ? path : path + "?" + uri.getRawQuery())
            .setConnectTimeout(CONNECT_MILLIS)
            .putHeader("Accept", request.accept())
            .putHeader("User-Agent", "gpu-usher");
    request
        .authorization()
        .apply(uri)
        .ifPresent(value -> options.putHeader("Authorization", value));
    return options;
  }

  private Future<HttpReply> exchange(HttpClientRequest open, Request request, Origin target) {
    Future<HttpClientResponse> sent =
        request.form().isEmpty()
            ? open.send()
            : open.putHeader("Content-Type", "application/x-www-form-urlencoded")
                .send(request.form());
    return sent.compose(
            response ->
                body(response, target, request.download())
                    .map(
                        body ->
                            new HttpReply(
                                target,
                                request.uri(),
                                response.statusCode(),
                                response.headers(),
                                body)))
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .onFailure(cause -> open.connection().close());
  }

  private Future<Buffer> body(
      HttpClientResponse response, Origin target, @Nullable Download download) {
    if (download != null && response.statusCode() == 200) {
      download.receive(response);
      return Future.succeededFuture(Buffer.buffer());
    }
    Promise<Buffer> result = Promise.promise();
    Buffer body = Buffer.buffer();
    response
        .exceptionHandler(result::tryFail)
        .endHandler(end -> result.tryComplete(body))
        .handler(
            chunk -> {
              if (result.future().isComplete()) {
                return;
              }
              long before = counted(body);
              body.appendBuffer(chunk);
              long left = budgetBytes.addAndGet(before - counted(body));
              if (body.length() > MAX_BODY_BYTES) {
                result.fail(tooLarge(target, "4 MiB"));
              } else if (left < 0 && counted(body) > 0) {
                result.fail(tooLarge(target, "the heap has room for just now"));
              }
            });
    return result.future().andThen(ended -> budgetBytes.addAndGet(counted(body)));
  }

  private static long counted(Buffer body) {
    return Math.max(0, body.length() - UNCOUNTED_BYTES);
  }

  private static LookupFailure tooLarge(Origin target, String limit) {
    return new LookupFailure(
        LookupOutcome.TOO_LARGE, target.authority() + " sent more than " + limit);
  }

  private static <T> Future<T> refuse(String reason) {
    return Future.failedFuture(new LookupFailure(LookupOutcome.ADDRESS_REFUSED, reason));
  }

  @Override
  public void close() {
    client.close();
  }
}
