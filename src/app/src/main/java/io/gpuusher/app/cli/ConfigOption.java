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

/** {@code --config FILE} and the cluster, whose installed release has the settings otherwise. */
public final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "The service's settings, or the chart's values. Default: the installed release's, or else the built-in ones.")
  private @Nullable Path file;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  /**
   * Without a cluster. Throws {@link BadInput} with every mistake. Files that only the server reads
   * may be absent.
   */
  public Settings settings() {
    return file == null ? SettingsFile.defaults() : SettingsFile.readForCommand(file, () -> "");
  }

  /**
   * The same with a cluster. Unless a file was given, {@code note} is told which settings they are.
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

  /** Throws {@link BadInput}. */
  public KubernetesClient connect(Vertx vertx) {
    return cluster.connect(vertx);
  }
}
