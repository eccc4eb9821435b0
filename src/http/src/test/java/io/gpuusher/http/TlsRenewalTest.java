package io.gpuusher.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsRenewalTest {
  private static final String PASSWORD = "password";

  private final Vertx vertx = Vertx.vertx();

  @TempDir Path folder;

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void aPairThatTheServerRefusedIsNotReportedAsInUseAndIsTriedAgain() throws Exception {
    var renewal = new TlsRenewal(vertx, writePair(1));
    Instant oldEnd = renewal.expires();
    writePair(30);

    renewal.renew(options -> Future.failedFuture("the server refused")).await();
    assertThat(renewal.expires()).isEqualTo(oldEnd);
    assertThat(renewal.renewalIsBroken()).isTrue();

    renewal.renew(options -> Future.succeededFuture()).await();
    assertThat(renewal.expires()).isAfter(oldEnd);
    assertThat(renewal.renewalIsBroken()).isFalse();

    renewal.renew(options -> Future.failedFuture("unchanged files are installed again")).await();
    assertThat(renewal.renewalIsBroken()).isFalse();
  }

  /** The JDK can make a certificate only through keytool. */
  private TlsFiles writePair(int days)
      throws IOException, InterruptedException, GeneralSecurityException {
    Path store = folder.resolve(days + ".p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String options =
        "-genkeypair -keyalg RSA -alias a -dname CN=a -validity %d -storepass %s -keystore";
    List<String> command =
        Stream.of(
                List.of(keytool),
                List.of(options.formatted(days, PASSWORD).split(" ", -1)),
                List.of(store.toString()))
            .flatMap(List::stream)
            .toList();
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
    return new TlsFiles(
        writePem("tls.crt", "CERTIFICATE", keys.getCertificate("a").getEncoded()),
        writePem("tls.key", "PRIVATE KEY", keys.getKey("a", PASSWORD.toCharArray()).getEncoded()),
        null);
  }

  private Path writePem(String name, String type, byte[] content) throws IOException {
    return Files.writeString(
        folder.resolve(name),
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted(type, Base64.getMimeEncoder().encodeToString(content)));
  }
}
