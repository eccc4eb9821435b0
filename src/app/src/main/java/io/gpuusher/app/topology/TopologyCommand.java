package io.gpuusher.app.topology;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.OutputOption;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.insight.topology.TopologyReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher topology}, which draws the links between a node's GPUs from the output of
 * {@code nvidia-smi topo -m}.
 */
@Command(
    name = "topology",
    description = "Draws the GPU links in the output of nvidia-smi topo -m.",
    footer = {"", "Example:", "  nvidia-smi topo -m | usher topology -"})
public final class TopologyCommand implements Callable<Integer> {
  private static final String STANDARD_INPUT = "-";

  @Spec private CommandSpec spec;
  @Mixin private OutputOption output;

  @Parameters(paramLabel = "FILE", description = "The saved output, or - for standard input.")
  private String file = STANDARD_INPUT;

  @Override
  public Integer call() {
    Topology board = read();
    spec.commandLine()
        .getOut()
        .print(output.isJson() ? TopologyReport.json(board) + "\n" : TopologyReport.text(board));
    return Exit.FINE;
  }

  private Topology read() {
    boolean piped = file.equals(STANDARD_INPUT);
    String name = piped ? "standard input" : file;
    try {
      byte[] bytes = piped ? TextFiles.read(System.in) : TextFiles.read(Path.of(file));
      // A table that was copied from a web page is aligned with no-break spaces.
      return Topology.parse(TextFiles.decode(bytes).replace('\u00A0', ' '));
    } catch (IllegalArgumentException | IOException e) {
      throw new BadInput(name + ": " + e.getMessage());
    }
  }
}
