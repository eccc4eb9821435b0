package io.gpuusher.controllers.certificate;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.jspecify.annotations.Nullable;

/** A certificate with its private key, which is either a CA or was issued by one. */
record Credential(X509Certificate certificate, PrivateKey key) {
  /** Certificates are backdated by this much, so that a peer whose clock is behind accepts them. */
  static final Duration CLOCK_SKEW = Duration.ofHours(1);

  private static final SecureRandom SERIALS = new SecureRandom();

  /**
   * Parses a PEM pair. Returns empty if either is malformed, or the key does not match the
   * certificate.
   */
  static Optional<Credential> parse(String certificate, String key) {
    return Pem.certificates(certificate).stream()
        .findFirst()
        .flatMap(first -> Pem.key(key).map(parsed -> new Credential(first, parsed)))
        .filter(Credential::keyMatches);
  }

  static Credential authority(Instant now, Instant end) {
    return make(null, null, List.of(), now, end);
  }

  /**
   * Issues a certificate for these DNS names and IP addresses, which expires no later than this CA.
   */
  Credential issue(Purpose purpose, Collection<GeneralName> names, Instant now) {
    Instant end = now.plus(purpose.lifetime());
    return make(this, purpose, names, now, end.isBefore(end()) ? end : end());
  }

  static GeneralName name(String host) {
    return new GeneralName(
        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }

  List<GeneralName> names() {
    try {
      Collection<List<?>> names = certificate.getSubjectAlternativeNames();
      return names == null
          ? List.of()
          : names.stream().map(typed -> name(typed.get(1).toString())).toList();
    } catch (GeneralSecurityException e) {
      return List.of();
    }
  }

  Instant end() {
    return certificate.getNotAfter().toInstant();
  }

  boolean isSignedBy(X509Certificate authority) {
    try {
      certificate.verify(authority.getPublicKey());
      return true;
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  private boolean keyMatches() {
    try {
      Signature signature = Signature.getInstance(algorithm(key));
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(certificate.getPublicKey());
      return signature.verify(signed);
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  private static String algorithm(PrivateKey key) {
    return key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA";
  }

  private static Credential make(
      @Nullable Credential issuer,
      @Nullable Purpose purpose,
      Collection<GeneralName> names,
      Instant now,
      Instant end) {
    BigInteger serial = new BigInteger(127, SERIALS);
    // During a rotation the bundle holds two CAs, so each needs a subject of its own.
    var subject =
        new X500Principal(
            issuer == null ? "CN=gpu-usher-ca-" + serial.toString(36) : "CN=gpu-usher");
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      KeyPair keys = generator.generateKeyPair();
      var builder =
          new JcaX509v3CertificateBuilder(
              issuer == null ? subject : issuer.certificate.getSubjectX500Principal(),
              serial,
              Date.from(now.minus(CLOCK_SKEW)),
              Date.from(end),
              subject,
              keys.getPublic());
      builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(issuer == null));
      builder.addExtension(
          Extension.keyUsage,
          true,
          new KeyUsage(issuer == null ? KeyUsage.keyCertSign : KeyUsage.digitalSignature));
      if (purpose != null) {
        builder.addExtension(Extension.extendedKeyUsage, false, purpose.keyUsage());
      }
      if (!names.isEmpty()) {
        builder.addExtension(
            Extension.subjectAlternativeName,
            false,
            new GeneralNames(names.toArray(GeneralName[]::new)));
      }
      PrivateKey signer = issuer == null ? keys.getPrivate() : issuer.key;
      return new Credential(
          new JcaX509CertificateConverter()
              .getCertificate(
                  builder.build(new JcaContentSignerBuilder(algorithm(signer)).build(signer))),
          keys.getPrivate());
    } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
      throw new IllegalStateException("cannot make a certificate", e);
    }
  }
}
