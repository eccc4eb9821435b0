package io.gpuusher.app.serve;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Logs;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.app.config.SettingsFile;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.controllers.certificate.CertificateController;
import io.gpuusher.controllers.certificate.CertificateSettings;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The command {@code usher serve}, which starts the {@link Service} and runs until it gets a
 * signal.
 */
@Command(
    name = "serve",
    description = "Runs the webhook, the scheduler extender, the event stream and the console.",
    footer = {"", "Example:", "  usher serve --config usher.yaml"})
public final class ServeCommand implements Callable<Integer> {
  @Option(
      names = "--config",
      required = true,
      paramLabel = "FILE",
      description = "The configuration; see docs/reference/settings.md.")
  private Path file = Path.of("");

  @ArgGroup(exclusive = false, heading = "To make its own certificates, as under the chart:%n")
  private @Nullable CertificateOptions certificates;

  @ArgGroup(exclusive = false, heading = "To secure the calls of the bundled scheduler:%n")
  private @Nullable ExtenderCertificateOptions extenderCertificate;

  @ArgGroup(exclusive = false, heading = "To turn the chart's failure policy on:%n")
  private @Nullable StartedAccount startedAccount;

  @ArgGroup(exclusive = false, heading = "To enlarge its volume:%n")
  private @Nullable OutboxClaim claim;

  @Override
  public Integer call() throws InterruptedException {
    Logs.start();
    if (certificates != null
        || extenderCertificate != null
        || claim != null
        || startedAccount != null) {
      prepare();
    }
    Settings settings = SettingsFile.read(file, true);
    Lifecycle service = Service.start(settings);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  service.stop(settings.shutdownDelay());
                  // After SIGTERM the JVM would exit with 143, which Kubernetes shows as an error.
                  Runtime.getRuntime().halt(Exit.FINE);
                },
                "shutdown"));
    Thread.currentThread().join();
    return Exit.FINE;
  }

  /**
   * Does what the chart's flags ask for. This runs before the settings are fully checked, because
   * they name the certificate files that are only written here.
   */
  private void prepare() throws InterruptedException {
    Settings settings = SettingsFile.read(file, false);
    KubernetesClient client = KubernetesClients.connect(Runtimes.small());
    String namespace = settings.namespace(client);
    List<CertificateSettings> generated = new ArrayList<>();
    if (certificates != null) {
      generated.addAll(certificates.settings());
    }
    if (extenderCertificate != null) {
      generated.add(extenderCertificate.settings());
    }
    for (CertificateSettings certificate : generated) {
      new CertificateController(client, namespace, certificate, Clock.systemUTC()).start();
    }
    if (startedAccount != null) {
      startedAccount.keepLabelled(client, namespace);
    }
    if (claim != null) {
      claim.enlarge(client, namespace);
    }
  }
}
