package io.gpuusher.controllers.certificate;

import static java.util.stream.Collectors.joining;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x509.GeneralName;

/** Decides what a Secret and the webhook's CA bundle should hold. */
final class Renewal {
  static final String CA = "ca.crt";
  static final String CA_KEY = "ca.key";
  static final String CERTIFICATE = "tls.crt";
  static final String KEY = "tls.key";

  static final Duration CA_LIFETIME = Duration.ofDays(3650);
  private static final Duration RENEW_BEFORE = Duration.ofDays(30);

  /**
   * How long the previous CAs stay in the bundle after a rotation, because some replicas may still
   * serve a certificate that they signed.
   */
  private static final Duration OVERLAP = Duration.ofHours(1);

  private Renewal() {}

  /**
   * Returns the data that the Secret should hold, which is {@code stored} itself unless its
   * certificate is broken, expires soon or lacks a host. The CA is kept whenever possible, because
   * a scheduler may hold a copy of it.
   */
  static Map<String, String> secret(
      Map<String, String> stored, Purpose purpose, List<String> hosts, Instant now) {
    Instant due = now.plus(RENEW_BEFORE);
    String ca = stored.getOrDefault(CA, "");
    Set<GeneralName> names = new LinkedHashSet<>(hosts.stream().map(Credential::name).toList());
    Optional<Credential> current =
        Credential.parse(stored.getOrDefault(CERTIFICATE, ""), stored.getOrDefault(KEY, ""))
            .filter(pair -> pair.end().isAfter(due))
            .filter(pair -> Pem.certificates(ca).stream().anyMatch(pair::isSignedBy));
    if (current.isPresent()) {
      if (current.get().names().containsAll(names)) {
        return stored;
      }
      // The old names are kept. Otherwise, during a rollout, replicas that want different names
      // would keep replacing each other's certificate.
      names.addAll(current.get().names());
    }
    Credential authority =
        Credential.parse(ca, stored.getOrDefault(CA_KEY, ""))
            .filter(pair -> pair.end().isAfter(due))
            .orElseGet(() -> Credential.authority(now, now.plus(CA_LIFETIME)));
    Credential issued = authority.issue(purpose, names, now);
    return Map.of(
        CA, Pem.of(authority.certificate()),
        CA_KEY, Pem.of(authority.key()),
        CERTIFICATE, Pem.of(issued.certificate()),
        KEY, Pem.of(issued.key()));
  }

  /**
   * Returns the {@code caBundle} for every webhook entry: our CA, and during the {@link #OVERLAP}
   * also the CAs in the {@code stored} bundles.
   */
  static String bundle(String ca, List<String> stored, Instant now) {
    List<X509Certificate> ours = Pem.certificates(ca);
    Instant made = ours.get(0).getNotBefore().toInstant().plus(Credential.CLOCK_SKEW);
    Stream<X509Certificate> earlier =
        now.isBefore(made.plus(OVERLAP))
            ? stored.stream().flatMap(text -> Pem.certificates(text).stream())
            : Stream.empty();
    return Stream.concat(ours.stream(), earlier).distinct().map(Pem::of).collect(joining());
  }
}
