package io.gpuusher.e2e.bench;

import io.gpuusher.app.cli.Logs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/**
 * Implements {@code ./usher bench}, which runs the chosen benchmarks and prints a table for each.
 */
@CommandLine.Command(
    name = "usher bench",
    description =
        "Measures the service on a real control plane with events on, beside the stock scheduler or a server that does nothing.",
    footer = {"", "Example:", "  ./usher bench throughput latency --nodes 5000 --rounds 5"},
    showDefaultValues = true,
    sortOptions = false)
public final class Bench implements Callable<Integer> {
  enum Measure {
    THROUGHPUT,
    LATENCY,
    ADMISSION,
    STEPS,
    HEAP,
    RESIDENT,
    DIFFERENTIAL,
    COMMANDS,
    USAGE,
    INSPECT,
    SLICES,
    CLAIMS,
    DEFRAG,
    SOAK
  }

  @Parameters(
      paramLabel = "MEASURE",
      description =
          "Any of throughput, latency, admission, steps, heap, resident, differential, commands, usage, inspect, slices, claims, defrag and soak; without any, the first seven.")
  private List<Measure> measures = new ArrayList<>();

  @Mixin private Sizes sizes;

  @CommandLine.Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private Bench() {}

  public static void main(String[] arguments) {
    Logs.silence();
    System.exit(
        new CommandLine(new Bench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  command.getErr().println("usher bench: " + failure.getMessage());
                  return 2;
                })
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    sizes.check();
    Set<Measure> chosen =
        measures.isEmpty()
            ? EnumSet.range(Measure.THROUGHPUT, Measure.DIFFERENTIAL)
            : EnumSet.copyOf(measures);
    System.out.printf(
        "Java %s, %d cores, shared by every process. Median, then least to most, of %d rounds.%n",
        Runtime.version(), Runtime.getRuntime().availableProcessors(), sizes.rounds);
    if (chosen.contains(Measure.THROUGHPUT)) {
      Throughput.measure(sizes).print(System.out);
    }
    if (chosen.contains(Measure.LATENCY) || chosen.contains(Measure.ADMISSION)) {
      measureAgainstFloor(chosen);
    }
    if (chosen.contains(Measure.STEPS)) {
      Steps.measure(sizes).print(System.out);
    }
    if (chosen.contains(Measure.HEAP)) {
      try (Rig rig = new Rig(sizes)) {
        new Heap(rig, sizes).run().print(System.out);
      }
    }
    if (chosen.contains(Measure.RESIDENT)) {
      try (Rig rig = new Rig(sizes)) {
        new Resident(rig, sizes).run().print(System.out);
      }
    }
    boolean rulesHeld = !chosen.contains(Measure.DIFFERENTIAL) || Seeds.run(sizes, System.out);
    if (chosen.contains(Measure.COMMANDS)) {
      Commands.measure(sizes).print(System.out);
    }
    if (chosen.contains(Measure.USAGE)) {
      UsageSum.measure(sizes).print(System.out);
    }
    if (chosen.contains(Measure.INSPECT)) {
      InspectBenchmark.measure(sizes).print(System.out);
    }
    if (chosen.contains(Measure.SLICES)) {
      ClaimsBenchmark.heap(sizes).print(System.out);
    }
    if (chosen.contains(Measure.CLAIMS)) {
      ClaimsBenchmark.burst(sizes).print(System.out);
    }
    if (chosen.contains(Measure.DEFRAG)) {
      DefragBenchmark.speed(sizes).print(System.out);
      for (String list : List.of("gpuspec33", "multigpu50")) {
        DefragBenchmark.gain(sizes, list).print(System.out);
      }
    }
    return Math.max(chosen.contains(Measure.SOAK) ? soak() : 0, rulesHeld ? 0 : 1);
  }

  private int soak() {
    Soak.Result result = Soak.run(sizes);
    result.report().print(System.out);
    result.violations().stream().limit(50).forEach(System.out::println);
    return result.violations().isEmpty() ? 0 : 1;
  }

  private void measureAgainstFloor(Set<Measure> chosen) {
    try (Rig rig = new Rig(sizes)) {
      rig.populate(sizes.nodes, 0);
      Server usher = rig.startUsher();
      Server floor = rig.startFloor();
      Calls calls = new Calls(rig.stage);
      if (chosen.contains(Measure.LATENCY)) {
        new Latency(calls, sizes).run(usher, floor).print(System.out);
      }
      if (chosen.contains(Measure.ADMISSION)) {
        new Admissions(rig, calls, sizes).run(usher, floor).print(System.out);
      }
    }
  }
}
