package io.gpuusher.app.defrag;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ClusterOptions;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Logs;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.core.defrag.Hold;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;

/**
 * A second process that removes the holds of {@code usher defrag --apply} if the command is killed
 * before it can. The command writes each hold to the watchdog's standard input. However the command
 * dies, the kernel then closes that pipe, and the watchdog goes to work.
 */
public final class Watchdog {
  private final Process process;

  private Watchdog(Process process) {
    this.process = process;
  }

  /** Starts the process. {@code clusterOptions} are the words that select the command's cluster. */
  static Watchdog start(List<String> clusterOptions) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx128m"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Watchdog.class.getName()));
    command.addAll(clusterOptions);
    return new Watchdog(
        new ProcessBuilder(command)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start());
  }

  /** Tells the watchdog of a hold, which must happen before the hold is set. */
  void watch(Hold hold) throws IOException {
    process.getOutputStream().write((hold.taint().value() + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Ends the watchdog without letting it act, because the command has removed its holds itself. */
  void dismiss() {
    process.destroyForcibly();
  }

  public static void main(String[] arguments) throws IOException {
    List<String> values = new String(System.in.readAllBytes(), UTF_8).lines().toList();
    Logs.silence();
    ClusterOptions cluster = CommandLine.populateCommand(new ClusterOptions(), arguments);
    try (KubernetesClient client = cluster.connect(Runtimes.small())) {
      NodeHolds.releaseAll(new ApiClient(client), hold -> values.contains(hold.taint().value()));
    }
    System.exit(Exit.FINE);
  }
}
