package io.gpuusher.app.cli;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.app.config.Settings;
import io.gpuusher.app.config.SettingsFile;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.Installation;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.BadInput;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The option {@code --config FILE}, together with the options that select a cluster. Without a
 * file, the settings come from the release that is installed in that cluster.
 */
public final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A file with the service's settings or the chart's values. Default: the installed release's, or else the built-in ones.")
  private @Nullable Path file;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  /**
   * Returns the file's settings or the built-in defaults, without contacting a cluster. Throws a
   * {@link BadInput} that lists every mistake. Files that only the service reads may be absent.
   */
  public Settings settings() {
    return file == null ? SettingsFile.defaults() : SettingsFile.readForCommand(file, () -> "");
  }

  /**
   * Returns the file's settings, or else the installed release's, or else the built-in defaults.
   * Unless a file was given, {@code note} receives a message that says which were used.
   */
  public Settings settings(KubernetesClient client, Consumer<String> note) {
    Supplier<Installation> find = () -> Installation.find(new ApiClient(client));
    try {
      if (file != null) {
        return SettingsFile.readForCommand(file, () -> find.get().settings());
      }
      Installation release = find.get();
      if (release.settings().isEmpty()) {
        note.accept(
            "using the built-in settings, having found no release whose ConfigMap you may read");
        return SettingsFile.defaults();
      }
      note.accept(
          "using the settings of the installed release, from the ConfigMap " + release.configMap());
      return SettingsFile.installed(release.configMap(), release.settings());
    } catch (KubernetesClientException e) {
      throw LiveFleet.unreadable(client, KubernetesClients.explain(e));
    }
  }

  public boolean isGiven() {
    return file != null;
  }

  /** Creates a client for the selected cluster, or throws {@link BadInput}. */
  public KubernetesClient connect(Vertx vertx) {
    return cluster.connect(vertx);
  }
}
