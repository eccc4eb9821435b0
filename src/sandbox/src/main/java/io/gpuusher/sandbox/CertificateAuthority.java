package io.gpuusher.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/**
 * A certificate authority that lives as long as its sandbox, and signs the certificates of the
 * servers and clients in it. The authority's key is never written to disk.
 */
public final class CertificateAuthority {
  private static final Duration LIFETIME = Duration.ofDays(30);
  private static final SecureRandom SERIALS = new SecureRandom();

  private final Path folder;
  private final KeyPair keys = newKeys();
  private final X500Name issuer = new X500Name("CN=sandbox-" + UUID.randomUUID());
  private final Path certFile;

  /** Creates an authority that keeps its files in a new folder under {@code parent}. */
  public CertificateAuthority(Path parent) {
    folder = Disk.freshDirectory(parent, "ca");
    Map<ASN1ObjectIdentifier, ASN1Encodable> extensions =
        Map.of(
            Extension.basicConstraints, new BasicConstraints(true),
            Extension.keyUsage, new KeyUsage(KeyUsage.keyCertSign));
    certFile = Disk.write(folder.resolve("ca.crt"), sign(issuer, keys, extensions));
  }

  public Path certFile() {
    return certFile;
  }

  /** Returns the authority's certificate in base64, as a webhook's {@code caBundle} takes it. */
  public String caBundle() {
    return Base64.getEncoder().encodeToString(Disk.read(certFile).getBytes(UTF_8));
  }

  /** Issues a server certificate for 127.0.0.1, localhost and any further names or addresses. */
  public CertifiedKey server(String... moreHosts) {
    GeneralName[] names =
        Stream.concat(Stream.of(Loopback.HOST, "localhost"), Stream.of(moreHosts))
            .map(
                host ->
                    new GeneralName(
                        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    return issue(
        new X500Name("CN=localhost"),
        Map.of(
            Extension.subjectAlternativeName, new GeneralNames(names),
            Extension.extendedKeyUsage, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth)));
  }

  public CertifiedKey client(String commonName) {
    return issue(
        new X500NameBuilder().addRDN(BCStyle.CN, commonName).build(),
        Map.of(Extension.extendedKeyUsage, new ExtendedKeyUsage(KeyPurposeId.id_kp_clientAuth)));
  }

  /** Returns a TLS context that trusts only this authority. */
  public SSLContext sslContext() {
    return Pem.sslContext(certFile);
  }

  private CertifiedKey issue(
      X500Name subject, Map<ASN1ObjectIdentifier, ASN1Encodable> extensions) {
    KeyPair pair = newKeys();
    Path target = Disk.freshDirectory(folder, "issued");
    return new CertifiedKey(
        Disk.write(target.resolve("tls.crt"), sign(subject, pair, extensions)),
        Disk.write(
            target.resolve("tls.key"), Pem.encode("PRIVATE KEY", pair.getPrivate().getEncoded())));
  }

  private String sign(
      X500Name subject, KeyPair pair, Map<ASN1ObjectIdentifier, ASN1Encodable> extensions) {
    Instant from = Instant.now().minus(Duration.ofHours(1));
    var builder =
        new JcaX509v3CertificateBuilder(
            issuer,
            new BigInteger(127, SERIALS),
            Date.from(from),
            Date.from(from.plus(LIFETIME)),
            subject,
            pair.getPublic());
    try {
      for (var extension : extensions.entrySet()) {
        builder.addExtension(extension.getKey(), false, extension.getValue());
      }
      var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate());
      return Pem.encode("CERTIFICATE", builder.build(signer).getEncoded());
    } catch (IOException | OperatorCreationException e) {
      throw new SandboxException("cannot sign a certificate", e);
    }
  }

  private static KeyPair newKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new SandboxException("cannot make a key", e);
    }
  }
}
