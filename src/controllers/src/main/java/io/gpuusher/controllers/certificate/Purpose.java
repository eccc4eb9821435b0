package io.gpuusher.controllers.certificate;

import java.time.Duration;
import java.util.List;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.KeyPurposeId;

/** What a generated certificate is for. That decides its key usage, lifetime and local files. */
public enum Purpose {
  /** The replicas serve it to the API server, and to an external scheduler. */
  SERVER,

  /** An external scheduler presents it to the extender. The replicas need only its CA. */
  CLIENT,

  /** The bundled scheduler and the extender both present it to each other. */
  MUTUAL;

  ExtendedKeyUsage keyUsage() {
    return switch (this) {
      case SERVER -> new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth);
      case CLIENT -> new ExtendedKeyUsage(KeyPurposeId.id_kp_clientAuth);
      case MUTUAL ->
          new ExtendedKeyUsage(
              new KeyPurposeId[] {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth});
    };
  }

  /**
   * Returns how long a certificate is valid. A scheduler's lasts as long as its CA, because the
   * replicas cannot make the scheduler load a new one.
   */
  Duration lifetime() {
    return this == SERVER ? Duration.ofDays(365) : Renewal.CA_LIFETIME;
  }

  /** The keys of the Secret that a replica's listeners read from files. */
  List<String> files() {
    return switch (this) {
      case SERVER -> List.of(Renewal.CERTIFICATE, Renewal.KEY);
      case CLIENT -> List.of(Renewal.CA);
      case MUTUAL -> List.of(Renewal.CA, Renewal.CERTIFICATE, Renewal.KEY);
    };
  }
}
