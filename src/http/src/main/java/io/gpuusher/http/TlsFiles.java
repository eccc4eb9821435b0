package io.gpuusher.http;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/**
 * The PEM files with which a {@link Listener} serves TLS.
 *
 * @param clientCaFile if not null, every client must present a certificate that this CA signed
 */
public record TlsFiles(Path certFile, Path keyFile, @Nullable Path clientCaFile) {
  /** The bytes of the files, which {@link TlsRenewal} compares to detect a change. */
  record Content(Buffer cert, Buffer key, @Nullable Buffer clientCa) {}

  /** Reads the files. This method blocks, so it must not run on an event loop. */
  Content read() {
    return new Content(
        bytes(certFile), bytes(keyFile), clientCaFile == null ? null : bytes(clientCaFile));
  }

  /** The TLS options and the certificate's expiry, from files that have passed validation. */
  record Identity(ServerSSLOptions options, Instant expires) {}

  /**
   * Validates the content. Throws {@link IllegalArgumentException} if it cannot be used to serve
   * TLS.
   */
  Identity load(Content content, Vertx vertx) {
    PemKeyCertOptions pair =
        new PemKeyCertOptions().setCertValue(content.cert()).setKeyValue(content.key());
    ServerSSLOptions options = new ServerSSLOptions().setKeyCertOptions(pair);
    Instant expires;
    try {
      expires =
          matchingCertificate((X509KeyManager) pair.getKeyManagerFactory(vertx).getKeyManagers()[0])
              .getNotAfter()
              .toInstant();
    } catch (Exception e) {
      throw new IllegalArgumentException(
          certFile + " and " + keyFile + " are no PEM certificate and its key: " + e.getMessage(),
          e);
    }
    if (content.clientCa() == null) {
      return new Identity(options, expires);
    }
    PemTrustOptions trust = new PemTrustOptions().addCertValue(content.clientCa());
    try {
      trust.loadKeyStore(vertx);
    } catch (Exception e) {
      throw new IllegalArgumentException(
          clientCaFile + " is no PEM certificate: " + e.getMessage(), e);
    }
    return new Identity(options.setTrustOptions(trust).setClientAuth(ClientAuth.REQUIRED), expires);
  }

  /**
   * Returns the certificate after checking that the key belongs to it. In the middle of a renewal,
   * the files can hold a valid certificate and a valid key that do not match.
   */
  private static X509Certificate matchingCertificate(X509KeyManager keys)
      throws GeneralSecurityException {
    String alias = keys.chooseClientAlias(new String[] {"RSA", "EC", "EdDSA"}, null, null);
    if (alias == null) {
      throw new GeneralSecurityException("expected an RSA, EC or EdDSA key");
    }
    X509Certificate certificate = keys.getCertificateChain(alias)[0];
    PrivateKey key = keys.getPrivateKey(alias);
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    byte[] signed = signature.sign();
    signature.initVerify(certificate.getPublicKey());
    if (!signature.verify(signed)) {
      throw new GeneralSecurityException("the key belongs to another certificate");
    }
    return certificate;
  }

  private static Buffer bytes(Path file) {
    try {
      return Buffer.buffer(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new IllegalArgumentException(
          file + (e instanceof NoSuchFileException ? ": no such file" : ": cannot be read"), e);
    }
  }
}
