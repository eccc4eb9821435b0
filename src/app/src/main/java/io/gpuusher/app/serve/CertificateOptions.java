package io.gpuusher.app.serve;

import io.gpuusher.controllers.certificate.CertificateSettings;
import io.gpuusher.controllers.certificate.Purpose;
import io.gpuusher.format.json.BadInput;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** The flags with which a replica makes its own certificates. */
final class CertificateOptions {
  @Option(
      names = "--tls-secret",
      required = true,
      paramLabel = "NAME",
      description = "A Secret in which to make and renew the server's certificate.")
  private String secret = "";

  @Option(
      names = "--tls-folder",
      required = true,
      paramLabel = "FOLDER",
      description = "The folder for the server's tls.crt and tls.key.")
  private Path folder = Path.of("");

  @Option(
      names = "--tls-name",
      required = true,
      paramLabel = "HOST",
      description = "A DNS name or an address that the server's certificate covers.")
  private List<String> hosts = new ArrayList<>();

  @Option(
      names = "--webhook-configuration",
      required = true,
      paramLabel = "NAME",
      description = "The MutatingWebhookConfiguration whose caBundle is kept up to date.")
  private String webhookConfiguration = "";

  @Option(
      names = "--tls-pinned",
      description =
          "Restore a deleted Secret as it was, because a scheduler holds a copy of the CA.")
  private boolean pinned;

  @ArgGroup(exclusive = false)
  private @Nullable Client client;

  static final class Client {
    @Option(
        names = "--client-secret",
        required = true,
        paramLabel = "NAME",
        description = "A Secret in which to make the external scheduler's certificate.")
    private String secret = "";

    @Option(
        names = "--client-folder",
        required = true,
        paramLabel = "FOLDER",
        description = "The folder for that certificate's ca.crt.")
    private Path folder = Path.of("");
  }

  List<CertificateSettings> settings() {
    var server =
        new CertificateSettings(
            Purpose.SERVER, secret, writable(folder), hosts, webhookConfiguration, pinned);
    return client == null
        ? List.of(server)
        : List.of(
            server,
            new CertificateSettings(
                Purpose.CLIENT, client.secret, writable(client.folder), List.of(), null, true));
  }

  static Path writable(Path folder) {
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new BadInput(folder + ": expected a folder that can be written");
    }
    return folder;
  }
}
