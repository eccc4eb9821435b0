package io.gpuusher.registry.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.registry.image.FakeRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PfxOptions;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In these tests a second resolution of a name leads to a decoy, as in a DNS rebinding attack. */
class GuardedHttpTest {
  private static Vertx vertx;
  private static PfxOptions keys;
  private static FakeRegistry server;

  private final List<String> resolved = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void serveTls(@TempDir Path folder) throws Exception {
    String store = folder.resolve("keys.p12").toString();
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext"));
    command.addAll(List.of("SAN=dns:registry.test", "-storepass", "secret", "-keystore", store));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    keys =
        new PfxOptions()
            .setValue(Buffer.buffer(Files.readAllBytes(Path.of(store))))
            .setPassword("secret");
    Buffer hosts = Buffer.buffer("127.0.0.2 registry.test other.test");
    var names = new AddressResolverOptions().setHostsValue(hosts);
    vertx = Vertx.vertx(new VertxOptions().setAddressResolverOptions(names));
    server =
        new FakeRegistry(
            vertx, new HttpServerOptions().setSsl(true).setSni(true).setKeyCertOptions(keys));
    vertx
        .createHttpServer(new HttpServerOptions().setSsl(true).setSni(true).setKeyCertOptions(keys))
        .requestHandler(request -> request.response().end("decoy"))
        .listen(server.port(), "127.0.0.2")
        .await();
  }

  @AfterAll
  static void stop() {
    vertx.close().await();
  }

  private HttpReply get(String host, Duration timeout) {
    var origin = new Origin(true, host, server.port());
    GuardedHttp.Resolver resolver =
        name -> {
          resolved.add(name);
          return new InetAddress[] {InetAddress.getByAddress(name, new byte[] {127, 0, 0, 1})};
        };
    var options = new HttpClientOptions().setTrustOptions(keys);
    try (var http =
        new GuardedHttp(
            vertx,
            new AddressGuard(Set.of(origin), "images.registries"),
            Proxy.NONE,
            resolver,
            options,
            timeout)) {
      URI uri = URI.create(origin + "/x");
      return http.send(GuardedHttp.Request.json(uri, Optional.empty())).await();
    }
  }

  @Test
  void connectsToTheCheckedAddressUnderTheHostsName() {
    server.behave(
        r -> r.response().end(r.getHeader("Host") + " " + r.connection().indicatedServerName()));

    HttpReply reply = get("registry.test", Duration.ofSeconds(30));

    assertThat(reply.body()).hasToString("registry.test:" + server.port() + " registry.test");
    assertThat(resolved).containsExactly("registry.test");
  }

  @Test
  void checksTheCertificateAgainstTheName() {
    assertThatThrownBy(() -> get("other.test", Duration.ofSeconds(30)))
        .hasMessageContaining("cannot reach other.test")
        .hasMessageContaining("its certificate is not valid");
  }

  @Test
  void givesUpOnABodyThatNeverEnds() {
    server.behave(request -> request.response().setChunked(true).write("{"));

    assertThatThrownBy(() -> get("registry.test", Duration.ofMillis(200)))
        .hasMessageEndingWith("no answer in time");
  }

  /**
   * Docker Hub redirects to a token service and a blob store, neither of which is a listed
   * registry.
   */
  @Test
  void aProxyGetsAnUnlistedNameUnlessItResolvesHereToAPrivateAddress() {
    var proxy = new FakeRegistry(vertx);
    proxy.behave(request -> FakeRegistry.answer(request, 403).end());
    GuardedHttp.Resolver resolver =
        name -> {
          if (!name.equals("inside.test")) {
            throw new UnknownHostException(name);
          }
          return new InetAddress[] {InetAddress.getLoopbackAddress()};
        };
    try (var http =
        new GuardedHttp(
            vertx,
            new AddressGuard(Set.of(), "images.registries"),
            Proxy.of(Map.of("HTTPS_PROXY", proxy.url())),
            resolver,
            new HttpClientOptions(),
            Duration.ofSeconds(30))) {
      Map.of(
              "outside.test",
              "403",
              "inside.test",
              "has no public address",
              "dotless",
              "cannot reach")
          .forEach(
              (host, reason) -> {
                var request =
                    GuardedHttp.Request.json(URI.create("https://" + host), Optional.empty());
                assertThatThrownBy(() -> http.send(request).await()).hasMessageContaining(reason);
              });
    }
    assertThat(proxy.seen).extracting(FakeRegistry.Seen::uri).containsExactly("outside.test:443");
  }
}
