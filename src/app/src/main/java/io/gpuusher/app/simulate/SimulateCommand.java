package io.gpuusher.app.simulate;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ConfigOption;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.LiveFleet;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.OutputOption;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.simulate.Comparison;
import io.gpuusher.insight.simulate.ComparisonChart;
import io.gpuusher.insight.simulate.ComparisonReport;
import io.gpuusher.insight.simulate.Policy;
import io.gpuusher.insight.simulate.Scenario;
import io.gpuusher.insight.simulate.Trace;
import io.gpuusher.insight.simulate.TraceFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher simulate}, which replays a trace or the live cluster under several
 * packing policies and compares them.
 */
@Command(
    name = "simulate",
    description = {
      "Compares Usher's packing with other policies, on a trace or on your cluster.",
      "Without --nodes and --pods it replays the GPU nodes and pods of the cluster, which it only"
          + " reads."
    },
    footer = {
      "",
      "Example:",
      "  usher simulate --nodes nodes.csv --pods pods.csv --chart packing.svg"
    })
public final class SimulateCommand implements Callable<Integer> {
  private static final int MAX_SEEDS = 100;

  @Spec private CommandSpec spec;
  @Mixin private OutputOption output;
  @Mixin private ConfigOption config;

  @Option(
      names = "--nodes",
      paramLabel = "CSV",
      description =
          "A table of nodes, with the columns cpu_milli, memory_mib, gpu and, optionally, model.")
  private @Nullable Path nodes;

  @Option(
      names = "--pods",
      paramLabel = "CSV",
      description =
          "A table of pods, with the columns cpu_milli, memory_mib, num_gpu and, optionally, gpu_spec.")
  private @Nullable Path pods;

  @Option(
      names = "--scenario",
      split = ",",
      paramLabel = "NAME",
      description = "fill, burst or churn. Default: fill and churn.")
  private List<String> scenarios = new ArrayList<>();

  @Option(
      names = "--policy",
      split = ",",
      paramLabel = "NAME",
      description = "spread, bin-packing, best-fit, fgd or usher. Default: all.")
  private List<String> policies = new ArrayList<>();

  @Option(
      names = "--seeds",
      paramLabel = "N",
      description = "The number of runs of each policy and scenario. Default: 3.")
  private int seeds = 3;

  @Option(names = "--chart", paramLabel = "FILE", description = "Also write an SVG chart.")
  private @Nullable Path chart;

  @Override
  public Integer call() {
    if (seeds < 1 || seeds > MAX_SEEDS) {
      throw new BadInput("--seeds: expected a number from 1 to " + MAX_SEEDS);
    }
    Set<Scenario> chosenScenarios =
        scenarios.isEmpty()
            ? EnumSet.of(Scenario.FILL, Scenario.CHURN)
            : chosen("--scenario", Scenario.class, scenarios);
    Set<Policy> chosenPolicies = chosen("--policy", Policy.class, policies);
    Comparison comparison =
        Comparison.run(trace(), chosenScenarios, chosenPolicies, seeds, this::progress);
    spec.commandLine()
        .getOut()
        .print(
            output.isJson()
                ? ComparisonReport.json(comparison).toPrettyString() + "\n"
                : ComparisonReport.table(comparison));
    if (chart != null) {
      write(chart, ComparisonChart.svg(comparison));
    }
    return Exit.FINE;
  }

  private Trace trace() {
    if (nodes != null && pods != null) {
      return TraceFiles.read(nodes, pods);
    }
    if (nodes != null || pods != null) {
      throw new BadInput("give both --nodes and --pods, or neither to replay the cluster");
    }

    try (KubernetesClient client = config.connect(Runtimes.small())) {
      Settings settings = config.settings(client, new Notes(spec));
      return Trace.of(
          LiveFleet.read(
              client,
              settings,
              settings.readers(settings.resolver()),
              "--nodes CSV and --pods CSV need none"));
    }
  }

  /**
   * Prints a line after each tenth of the runs. Unlike a progress bar, such lines are readable in a
   * log.
   */
  private void progress(int done, int runs) {
    if (10 * done / runs != 10 * (done - 1) / runs) {
      spec.commandLine().getErr().println("Simulated " + done + " of " + runs + " runs");
    }
  }

  private static <E extends Enum<E>> Set<E> chosen(
      String option, Class<E> type, List<String> names) {
    Set<E> chosen = names.isEmpty() ? EnumSet.allOf(type) : EnumSet.noneOf(type);
    for (String name : names) {
      try {
        chosen.add(Words.parse(type, name));
      } catch (IllegalArgumentException e) {
        throw new BadInput(option + " " + Text.quote(name) + ": " + e.getMessage());
      }
    }
    return chosen;
  }

  private static void write(Path file, String svg) {
    try {
      Files.writeString(file, svg);
    } catch (IOException e) {
      throw new BadInput(
          file + (e instanceof NoSuchFileException ? ": no such folder" : ": cannot be written"));
    }
  }
}
