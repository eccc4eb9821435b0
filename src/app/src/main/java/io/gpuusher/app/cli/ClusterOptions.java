package io.gpuusher.app.cli;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.BadInput;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --kubeconfig} and {@code --context}, as kubectl has them. */
public final class ClusterOptions {
  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The kubeconfig file. Default: KUBECONFIG, or ~/.kube/config.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The kubeconfig context. Default: the current one.")
  private @Nullable String context;

  /** Creates a client for the selected cluster, or throws {@link BadInput}. */
  public KubernetesClient connect(Vertx vertx) {
    return KubernetesClients.connect(vertx, kubeconfig, context);
  }
}
