package io.gpuusher.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.app.agent.AgentCommand;
import io.gpuusher.app.cli.Colours;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Logs;
import io.gpuusher.app.cli.Spinner;
import io.gpuusher.app.cli.Terminal;
import io.gpuusher.app.defrag.DefragCommand;
import io.gpuusher.app.doctor.DoctorCommand;
import io.gpuusher.app.events.EventsCommand;
import io.gpuusher.app.explain.ExplainCommand;
import io.gpuusher.app.failures.FailuresCommand;
import io.gpuusher.app.inspect.InspectCommand;
import io.gpuusher.app.reschedule.RescheduleCommand;
import io.gpuusher.app.serve.ServeCommand;
import io.gpuusher.app.simulate.SimulateCommand;
import io.gpuusher.app.topology.TopologyCommand;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.BadInput;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point of the {@code usher} command. It runs the subcommand and turns exceptions into
 * the exit statuses of {@link Exit}.
 */
@Command(
    name = "usher",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Release.class,
    description = "Keeps GPU pods off nodes where they would fail, places them well, and says why.",
    footer = {
      "",
      "Example:",
      "  usher explain -f job.yaml",
      "",
      "Exit status: 0 fine, 1 a finding, 2 bad input or configuration."
    },
    subcommands = {
      ServeCommand.class,
      AgentCommand.class,
      ExplainCommand.class,
      InspectCommand.class,
      DoctorCommand.class,
      DefragCommand.class,
      FailuresCommand.class,
      TopologyCommand.class,
      SimulateCommand.class,
      EventsCommand.class,
      RescheduleCommand.class
    })
public final class Main {
  private static final Set<String> SERVICES = Set.of("serve", "agent");

  private Main() {}

  public static void main(String[] arguments) {
    Logs.silence();
    Writer out = new OutputStreamWriter(System.out, UTF_8);
    Writer err = new OutputStreamWriter(System.err, UTF_8);
    List<String> words = List.of(arguments);
    boolean interactive = !words.isEmpty() && !SERVICES.contains(words.get(0));
    if (interactive && Terminal.showsColour()) {
      out = new Colours(out);
    }
    var spinner = new Spinner(err);
    // With "-" the command reads standard input, and a spinner would overwrite what the user types.
    if (interactive && Terminal.showsProgress() && !words.contains("-")) {
      spinner.start();
    }
    int status =
        run(
            new PrintWriter(spinner.beside(out), true),
            new PrintWriter(spinner.beside(err), true),
            arguments);
    spinner.stop();
    System.exit(status);
  }

  /** Runs one command, and returns its exit status. Only the result goes to {@code out}. */
  public static int run(PrintWriter out, PrintWriter err, String... arguments) {
    int status = commandLine().setOut(out).setErr(err).execute(arguments);
    out.flush();
    err.flush();
    return status;
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setParameterExceptionHandler((mistake, arguments) -> misused(mistake))
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> failed(failure, command.getErr()));
  }

  private static int misused(ParameterException mistake) {
    CommandLine command = mistake.getCommandLine();
    command.getErr().println("usher: " + mistake.getMessage());
    UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
    command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return Exit.BAD_INPUT;
  }

  private static int failed(Exception failure, PrintWriter err) {
    if (failure instanceof BadInput) {
      err.println("usher: " + failure.getMessage());
      return Exit.BAD_INPUT;
    }
    if (failure instanceof KubernetesClientException) {
      err.println(
          "usher: the API server did not answer as needed: " + KubernetesClients.explain(failure));
      return Exit.BAD_INPUT;
    }
    failure.printStackTrace(err);
    return Exit.FAULT;
  }

  static final class Release implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "GPU Usher "
            + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
      };
    }
  }
}
