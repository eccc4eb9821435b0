package io.gpuusher.app.events;

import io.gpuusher.app.config.Settings;
import io.gpuusher.core.text.Text;
import io.gpuusher.events.read.Dimension;
import io.gpuusher.events.read.GpuPrices;
import io.gpuusher.events.read.PriceFile;
import io.gpuusher.events.read.UsageLines;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that shape the report of {@code --usage}. */
final class UsageOptions {
  @Option(
      names = "--by",
      split = ",",
      paramLabel = "KEY",
      description =
          "With --usage, sum by any of namespace, workload, model, resource, sharing, node and label:KEY.")
  private List<String> by = new ArrayList<>();

  @Option(
      names = "--prices",
      paramLabel = "FILE",
      description =
          "With --usage, add costs: a YAML map from GPU model or resource to its hourly price.")
  private @Nullable Path prices;

  @Option(
      names = "--include-running",
      negatable = true,
      description = "With --usage, count pods that still run, up to now. On by default.")
  private @Nullable Boolean includeRunning;

  @Option(
      names = "--idle",
      description = "With --usage, add the hours in which held GPUs did no work, and their cost.")
  private boolean idle;

  /**
   * Returns the name of one of these options that was given, for the error when {@code --usage} is
   * missing.
   */
  Optional<String> given() {
    if (idle) {
      return Optional.of("--idle");
    }
    if (includeRunning != null) {
      return Optional.of(includeRunning ? "--include-running" : "--no-include-running");
    }
    return prices != null ? Optional.of("--prices") : by.stream().findAny().map(any -> "--by");
  }

  /** The validated values of these options. */
  record Report(
      List<Dimension> by, @Nullable PriceFile prices, boolean withRunning, boolean withIdle) {
    UsageLines lines(Settings settings, Instant since, Instant until) {
      GpuPrices found =
          prices == null
              ? null
              : new GpuPrices(prices, settings.nodeReader().catalogue(), settings.resources());
      var lines = new UsageLines(by, found, since, until);
      return withIdle ? lines.withIdle() : lines;
    }
  }

  /** Validates the options and reads the price file, or throws {@link BadInput}. */
  Report read() {
    List<Dimension> chosen =
        by.stream()
            .filter(name -> !name.isBlank())
            .map(UsageOptions::dimension)
            .distinct()
            .toList();
    return new Report(
        chosen.isEmpty() ? Dimension.DEFAULT : chosen,
        prices == null ? null : pricesIn(prices),
        includeRunning == null || includeRunning,
        idle);
  }

  private static Dimension dimension(String name) {
    try {
      return Dimension.parse(name);
    } catch (IllegalArgumentException e) {
      throw new BadInput("--by " + Text.quote(name) + ": " + e.getMessage());
    }
  }

  private static PriceFile pricesIn(Path file) {
    byte[] bytes = TextFiles.read(file);
    try {
      return PriceFile.parse(bytes);
    } catch (BadInput e) {
      throw new BadInput(file + ": " + e.getMessage());
    }
  }
}
