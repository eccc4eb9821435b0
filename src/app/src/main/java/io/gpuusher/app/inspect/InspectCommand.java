package io.gpuusher.app.inspect;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Progress;
import io.gpuusher.app.config.Settings;
import io.gpuusher.app.explain.CommandContext;
import io.gpuusher.app.explain.ReportOptions;
import io.gpuusher.cluster.client.NoCluster;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.inspect.InspectionReport;
import io.gpuusher.registry.image.ImagePull;
import io.gpuusher.registry.inspect.ImageSelector;
import io.gpuusher.registry.inspect.Inspector;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher inspect}, which reads the CUDA kernels in an image or in local files and
 * reports which GPUs can run them.
 */
@Command(
    name = "inspect",
    description = "Reads an image's binaries, and says which GPUs can run its CUDA kernels.",
    footer = {
      "",
      "Examples:",
      "  usher inspect registry.corp.example/ml/train:1.4",
      "  usher inspect saved.tar --nodes nodes.yaml -o json",
      "  usher inspect .venv",
      "",
      "Exit status: 0 fine, 1 the image runs on no GPU node, 2 bad input."
    })
public final class InspectCommand implements Callable<Integer> {
  /**
   * Matches targets that look like file paths, so that a mistyped path is not sent to a registry as
   * an image name.
   */
  private static final Pattern PATH =
      Pattern.compile("[./~].*|.*/|[^:]*\\.(tar|tgz|gz|zst|whl|so(\\.\\d+)*)");

  @Spec private CommandSpec spec;
  @Mixin private ReportOptions options;

  @Parameters(
      arity = "1..*",
      paramLabel = "IMAGE|PATH",
      description =
          "An image in a registry, an OCI layout, a docker save archive, a folder or one file."
              + " A layer that several images share is read once.")
  private List<String> targets = new ArrayList<>();

  @Option(
      names = "--arch",
      paramLabel = "NAME",
      description = "The platform to read, such as arm64. Default: amd64, or the only one.")
  private String architecture = "";

  @Option(
      names = "--tag",
      paramLabel = "NAME",
      description = "The image to read, if a layout or an archive holds several.")
  private String tag = "";

  @Option(
      names = "--max-layer-gib",
      paramLabel = "N",
      description = "Refuse a layer that unpacks to more GiB than this. Default: ${DEFAULT-VALUE}.")
  private int maxLayerGiB = Inspector.MAX_LAYER_GIB;

  @Override
  public Integer call() {
    if (maxLayerGiB < 1) {
      throw new ParameterException(spec.commandLine(), "--max-layer-gib must be at least 1");
    }
    Settings settings = options.config().settings();
    var inspector = new Inspector(maxLayerGiB);
    int status = Exit.FINE;
    try (CommandContext connections = new CommandContext(settings, false, this::note)) {
      List<Node> nodes = gpuNodes();
      PrintWriter out = spec.commandLine().getOut();
      for (String target : targets) {
        var report =
            new InspectionReport(
                target,
                inspect(target, inspector, connections),
                connections.readers().nodeReader().catalogue(),
                nodes);
        out.print(options.isJson() ? report.json() + "\n" : report.text(options.detail()));
        out.flush();
        status = report.failsEverywhere() ? Exit.FINDING : status;
      }
    }
    return status;
  }

  /**
   * Returns the cluster's GPU nodes, or none if no cluster can be read, since the report is useful
   * without them.
   */
  private List<Node> gpuNodes() {
    try (CommandContext connections =
        CommandContext.open(options, false, this::note, origin -> {})) {
      return connections
          .clusterSource("")
          .fleet(List.of())
          .gpuNodes()
          .map(NodeState::node)
          .toList();
    } catch (BadInput e) {
      if (!options.nodeFiles().isEmpty()) {
        throw e;
      }
      if (!(e instanceof NoCluster)) {
        note("going without a fleet: " + e.getMessage());
      }
      return List.of();
    }
  }

  private Inspector.Result inspect(String target, Inspector inspector, CommandContext connections) {
    var choice = new ImageSelector(architecture, tag);
    try (var progress = new Progress(spec.commandLine().getErr(), "reading")) {
      if (!target.isEmpty() && Files.exists(Path.of(target), LinkOption.NOFOLLOW_LINKS)) {
        return inspector.inspect(Path.of(target), choice, progress);
      }
      ImageRef image =
          ImageRef.parse(target)
              .filter(any -> options.looksUp() && !PATH.matcher(target).matches())
              .orElseThrow(
                  () ->
                      new BadInput(
                          Text.plain(target, 300)
                              + ": no such file or folder"
                              + (options.looksUp() ? ", and no image's name" : "")));
      try (ImagePull pull = connections.pull(image)) {
        return inspector.inspect(pull, choice, progress);
      }
    }
  }

  private void note(String text) {
    spec.commandLine().getErr().println("usher: note: " + Text.plain(text, 1000));
  }
}
