package io.gpuusher.app.cli;

import picocli.CommandLine.Option;

/** The option {@code -o table|json}, which several commands share. */
public final class OutputOption {
  private enum Format {
    TABLE,
    JSON
  }

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (default) or json.")
  private Format format = Format.TABLE;

  public boolean isJson() {
    return format == Format.JSON;
  }
}
