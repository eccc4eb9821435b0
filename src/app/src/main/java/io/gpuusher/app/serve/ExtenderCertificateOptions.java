package io.gpuusher.app.serve;

import io.gpuusher.controllers.certificate.CertificateSettings;
import io.gpuusher.controllers.certificate.Purpose;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Option;

/**
 * The flags with which a replica makes the certificate that it shares with the bundled scheduler.
 */
final class ExtenderCertificateOptions {
  @Option(
      names = "--extender-secret",
      required = true,
      paramLabel = "NAME",
      description = "A Secret in which to make the certificate of both ends.")
  private String secret = "";

  @Option(
      names = "--extender-folder",
      required = true,
      paramLabel = "FOLDER",
      description = "Where to write its ca.crt, tls.crt and tls.key.")
  private Path folder = Path.of("");

  @Option(
      names = "--extender-name",
      required = true,
      paramLabel = "HOST",
      description = "The name by which the scheduler calls the extender.")
  private String host = "";

  CertificateSettings settings() {
    return new CertificateSettings(
        Purpose.MUTUAL, secret, CertificateOptions.writable(folder), List.of(host), null, true);
  }
}
