package io.gpuusher.registry.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.TrustOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * The proxy and the trusted certificates with which look-ups connect to registries and the model
 * hub.
 *
 * @param caFile a PEM file of certificate authorities that are trusted in addition to the JVM's
 */
public record Network(Proxy proxy, Optional<Path> caFile) {
  public static final Network DIRECT = new Network(Proxy.NONE, Optional.empty());

  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  /** Opens an HTTP client. Throws {@link BadInput} if {@link #caFile} holds no certificate. */
  public GuardedHttp open(Vertx vertx, AddressGuard guard) {
    var options = new HttpClientOptions();
    caFile.map(Network::trust).ifPresent(options::setTrustOptions);
    return new GuardedHttp(
        vertx, guard, proxy, InetAddress::getAllByName, options, REQUEST_TIMEOUT);
  }

  /** Throws {@link BadInput} if {@link #caFile} cannot be read or holds no certificate. */
  public void check() {
    caFile.ifPresent(Network::trust);
  }

  private static TrustOptions trust(Path file) {
    try {
      List<Certificate> authorities = new ArrayList<>(read(file));
      var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      authorities.addAll(
          List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()));
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate authority : authorities) {
        store.setCertificateEntry("ca" + store.size(), authority);
      }
      factory.init(store);
      return TrustOptions.wrap(factory);
    } catch (GeneralSecurityException | IOException e) {
      throw new BadInput(file + ": expected certificates in PEM (" + e.getMessage() + ")");
    }
  }

  private static Collection<? extends Certificate> read(Path file) throws CertificateException {
    byte[] text = TextFiles.decode(TextFiles.read(file)).strip().getBytes(UTF_8);
    var found =
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(text));
    if (found.isEmpty()) {
      throw new CertificateException("the file is empty");
    }
    return found;
  }
}
