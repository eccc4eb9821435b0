package io.gpuusher.app.explain;

import io.gpuusher.app.cli.ConfigOption;
import io.gpuusher.app.cli.OutputOption;
import io.gpuusher.insight.report.Detail;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that explain and doctor share. */
public final class ReportOptions {
  @Mixin private ConfigOption config;
  @Mixin private OutputOption output;

  @Option(
      names = "--nodes",
      paramLabel = "FILE",
      description =
          "Read the nodes from the saved output of kubectl get nodes -o yaml or -o json,"
              + " instead of a cluster. The file may also hold pods, RuntimeClasses, namespaces and"
              + " Leases. May be repeated.")
  private List<String> nodes = new ArrayList<>();

  @Option(
      names = "--no-lookups",
      description =
          "Contact no registry or model hub, and infer needs only from image tags and model names.")
  private boolean noLookups;

  @Option(names = "--all", description = "Print the whole report instead of a summary.")
  private boolean all;

  public ConfigOption config() {
    return config;
  }

  public boolean isJson() {
    return output.isJson();
  }

  public List<String> nodeFiles() {
    return nodes;
  }

  public boolean looksUp() {
    return !noLookups;
  }

  public Detail detail() {
    return all ? Detail.ALL : Detail.BRIEF;
  }
}
