package io.gpuusher.e2e.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertificateAuthority;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Loopback;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;

/** Signs the tokens that the real registry demands. Only a login opens {@code private/}. */
final class TokenService implements AutoCloseable {
  static final String LOGIN = Base64.getEncoder().encodeToString("robot:pass".getBytes(UTF_8));

  private final HttpServer server;
  private final CertificateAuthority authority;
  private final CertifiedKey signer;

  TokenService(CertificateAuthority authority) throws IOException {
    this.authority = authority;
    this.signer = authority.server();
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/token", this::answer);
    server.start();
  }

  String url() {
    return "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
  }

  Map<String, String> registrySettings() {
    return Map.of(
        "REGISTRY_AUTH_TOKEN_REALM",
        url() + "/token",
        "REGISTRY_AUTH_TOKEN_SERVICE",
        "registry",
        "REGISTRY_AUTH_TOKEN_ISSUER",
        "test",
        "REGISTRY_AUTH_TOKEN_ROOTCERTBUNDLE",
        authority.certFile().toString());
  }

  private void answer(HttpExchange exchange) throws IOException {
    String repository = exchange.getRequestURI().getQuery().split(":", -1)[1];
    boolean known =
        ("Basic " + LOGIN).equals(exchange.getRequestHeaders().getFirst("Authorization"));
    String action = known || !repository.startsWith("private/") ? "pull" : "none";
    byte[] body = ("{\"token\":\"" + token(repository, action) + "\"}").getBytes(UTF_8);
    exchange.sendResponseHeaders(200, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  String token(String repository, String... actions) {
    String header = "{\"alg\":\"ES256\",\"x5c\":[\"%s\"]}".formatted(inner(signer.certPem()));
    String claims =
        """
        {"iss":"test","aud":"registry","exp":%d,
         "access":[{"type":"repository","name":"%s","actions":%s}]}"""
            .formatted(
                Instant.now().getEpochSecond() + 600,
                repository,
                Json.MAPPER.writeValueAsString(actions));
    String signed = encode(header.getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
    try {
      var key = new PKCS8EncodedKeySpec(Base64.getDecoder().decode(inner(signer.keyPem())));
      var signature = Signature.getInstance("SHA256withECDSAinP1363Format");
      signature.initSign(KeyFactory.getInstance("EC").generatePrivate(key));
      signature.update(signed.getBytes(UTF_8));
      return signed + "." + encode(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String inner(String pem) {
    return pem.replaceAll("-----[^-]+-----|\\s", "");
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
