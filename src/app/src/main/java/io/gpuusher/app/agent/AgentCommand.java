package io.gpuusher.app.agent;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.agent.Agent;
import io.gpuusher.agent.AgentLease;
import io.gpuusher.agent.AgentSettings;
import io.gpuusher.agent.LocalReport;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Logs;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.core.text.KubernetesNames;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher agent}, which runs on a GPU node and reports that node's GPUs to the API
 * server.
 */
@Command(
    name = "agent",
    description =
        "Reports this node's GPUs: their model, links and health, and the pods that hold them.",
    sortOptions = false,
    footer = {"", "Examples:", "  usher agent --node gpu-07", "  usher agent --print"})
public final class AgentCommand implements Callable<Integer> {

  @Spec private CommandSpec spec;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      defaultValue = "${env:NODE_NAME:-}",
      description = "This node's name. Default: NODE_NAME.")
  private String node = "";

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description =
          "The service's namespace, in which the agent keeps its Lease. Default: the agent's own.")
  private String namespace = "";

  @Option(
      names = "--nvidia-smi",
      paramLabel = "PATH",
      description = "The nvidia-smi program. Default: the one on PATH.")
  private String nvidiaSmi = "nvidia-smi";

  @Option(
      names = "--pod-resources",
      paramLabel = "SOCKET",
      description = "The kubelet's socket. Default: ${DEFAULT-VALUE}")
  private Path podResources = Path.of("/var/lib/kubelet/pod-resources/kubelet.sock");

  @Option(
      names = "--interval",
      paramLabel = "SECONDS",
      description = "The time between two runs of nvidia-smi. Default: ${DEFAULT-VALUE}.")
  private int interval = 10;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The time after which nvidia-smi counts as hung. Default: ${DEFAULT-VALUE}.")
  private int timeout = 30;

  @Option(
      names = "--lease-duration",
      paramLabel = "SECONDS",
      description =
          "How long a report stays valid after the agent has stopped. Default: ${DEFAULT-VALUE}.")
  private int leaseDuration = 60;

  @Option(names = "--print", description = "Print one reading as JSON; no cluster is needed.")
  private boolean print;

  @Override
  public Integer call() throws InterruptedException, ExecutionException {
    var settings =
        new AgentSettings(
            nvidiaSmi,
            podResources,
            seconds("--interval", interval, 1),
            seconds("--timeout", timeout, 1));
    return print ? print(settings) : run(settings);
  }

  private int print(AgentSettings settings) throws InterruptedException {
    LocalReport snapshot = LocalReport.take(Runtimes.small(), settings);
    if (!snapshot.kubeletFailure().isEmpty()) {
      spec.commandLine()
          .getErr()
          .println("usher: holders are unknown: " + snapshot.kubeletFailure());
    }
    spec.commandLine().getOut().println(snapshot.json());
    return snapshot.healthy() ? Exit.FINE : Exit.FINDING;
  }

  private int run(AgentSettings settings) throws InterruptedException, ExecutionException {
    if (node.isEmpty()) {
      throw new BadInput("which node is this? Give --node, or set NODE_NAME");
    }
    requireName("--node", node);
    Duration duration = seconds("--lease-duration", leaseDuration, 3);
    Logs.start();
    Vertx vertx = Runtimes.small();
    try (KubernetesClient client = KubernetesClients.connect(vertx)) {
      String home =
          namespace.isEmpty() ? requireNonNullElse(client.getNamespace(), "default") : namespace;
      requireName("--namespace", home);
      new Agent(vertx, client, settings, new AgentLease(node, home, duration)).run();
    }
    return Exit.FINDING;
  }

  private static void requireName(String option, String name) {
    if (!KubernetesNames.isObjectName(name)) {
      throw new BadInput(option + ": " + Text.quote(name) + " is not a Kubernetes name");
    }
  }

  private static Duration seconds(String option, int value, int least) {
    if (value < least || value > 3600) {
      throw new BadInput(option + ": expected " + least + " to 3600 seconds, not " + value);
    }
    return Duration.ofSeconds(value);
  }
}
