package io.gpuusher.app.doctor;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.app.explain.ClusterSource;
import io.gpuusher.app.explain.CommandContext;
import io.gpuusher.app.explain.ReportOptions;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.doctor.AddedNodes;
import io.gpuusher.insight.doctor.Checkup;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.doctor.DormantWorkloads;
import io.gpuusher.insight.doctor.DriverChange;
import io.gpuusher.insight.doctor.Finding;
import io.gpuusher.insight.doctor.UnrequestedGpus;
import io.gpuusher.insight.manifest.Inventory;
import io.gpuusher.insight.report.Detail;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher doctor}, which checks the GPU nodes, the workloads and the installed
 * release, and reports each problem with a fix.
 */
@Command(
    name = "doctor",
    description =
        "Finds problems in the GPU nodes and pods, and shows what enforce would refuse. It"
            + " needs nothing installed, and changes nothing without --probe.",
    footer = {
      "",
      "Examples:",
      "  usher doctor",
      "  usher doctor --nodes cluster.yaml --ignore TaintMissing,DriverDrift",
      "  usher doctor --what-if-driver 570 --on pool=canary",
      "  usher doctor --what-if-nodes 2xp5.48xlarge",
      "  usher doctor --probe --on pool=canary",
      "",
      "Exit status: 0 nothing worse than a note, 1 a warning or an error, 2 bad input."
    })
public final class DoctorCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ReportOptions options;

  @ArgGroup(exclusive = false)
  private @Nullable ProbeOptions probe;

  @Option(
      names = "--what-if-driver",
      paramLabel = "VERSION",
      description = "List only the pods that would stop or start fitting with this driver.")
  private @Nullable String driver;

  @Option(
      names = "--what-if-nodes",
      paramLabel = "COUNTxNAME",
      split = ",",
      description =
          "List only the waiting pods that more copies of a node, or nodes of an instance type, would take.")
  private List<String> addedNodes = new ArrayList<>();

  @Option(
      names = "--on",
      paramLabel = "LABEL=VALUE",
      split = ",",
      description = "Limit --what-if-driver or --probe to the nodes with these labels.")
  private Map<String, String> selector = new LinkedHashMap<>();

  @Option(
      names = "--ignore",
      paramLabel = "CODE",
      split = ",",
      description = "Leave out the findings of these codes.")
  private List<String> ignored = new ArrayList<>();

  @Override
  public Integer call() throws InterruptedException {
    if (!addedNodes.isEmpty() && (probe != null || driver != null)) {
      throw new BadInput("--what-if-nodes takes neither --probe nor --what-if-driver");
    }
    if (probe != null) {
      if (driver != null || !options.nodeFiles().isEmpty()) {
        throw new BadInput(
            "--probe needs a live cluster, and takes neither --nodes nor --what-if-driver");
      }
      return probe.run(options.config(), selector, options.isJson(), spec.commandLine());
    }
    Set<Finding.Code> accepted =
        ignored.stream().map(DoctorCommand::code).collect(Collectors.toSet());
    Optional<DriverChange> change = change();
    Checkup checkup = examine(change).without(accepted);
    spec.commandLine()
        .getOut()
        .print(options.isJson() ? checkup.json(Detail.ALL) + "\n" : checkup.text(options.detail()));
    return checkup.findings().stream().allMatch(it -> it.severity() == Finding.Severity.NOTE)
        ? Exit.FINE
        : Exit.FINDING;
  }

  private Checkup examine(Optional<DriverChange> change) {
    AddedNodes added = AddedNodes.parse(addedNodes);
    try (CommandContext connections =
        CommandContext.open(options, options.looksUp(), this::note, this::note)) {
      Settings settings = connections.settings();
      ClusterSource clusterSource = connections.clusterSource("");
      Fleet fleet = clusterSource.fleet(List.of(settings.admissionSettings().runtimeClass()));
      if (!selector.isEmpty()
          && fleet.gpuNodes().noneMatch(state -> change.orElseThrow().appliesTo(state.node()))) {
        throw new BadInput(
            "--on: no GPU node has the labels " + Text.plain(selector.toString(), 300));
      }
      if (clusterSource.hasOnlyNodes()) {
        note("the files hold only nodes, so no pod or RuntimeClass is checked");
      }
      if (!added.orders().isEmpty()) {
        return added.check(
            fleet, connections.readers(), settings.admissionSettings().tolerations());
      }
      Inventory inventory = clusterSource.inventory(this::note);
      NeedsResolver resolver = connections.readers().resolver();
      var dormant =
          new DormantWorkloads(inventory.dormant(fleet), settings.admission(resolver), fleet);
      connections.lookUp(
          Stream.concat(Doctor.active(fleet), dormant.templates().stream()).toList(), fleet);
      Doctor doctor = new Doctor(resolver, settings.admissionSettings(), connections);
      if (change.isPresent()) {
        return doctor.whatIf(fleet, change.get()).and(dormant.whatIf(change.get(), resolver));
      }
      return doctor
          .examine(fleet, () -> clusterSource.details(fleet, this::note), clusterSource.time())
          .and(dormant.check())
          .and(UnrequestedGpus.check(inventory, fleet, settings.admissionSettings().runtimeClass()))
          .and(
              connections
                  .client()
                  .map(client -> new InstallationChecks(client, settings, this::note).check(fleet))
                  .orElse(List.of()));
    }
  }

  private void note(String text) {
    new Notes(spec).accept(text);
  }

  private Optional<DriverChange> change() {
    if (driver == null) {
      if (!selector.isEmpty()) {
        throw new BadInput("--on can be used only with --what-if-driver or --probe");
      }
      return Optional.empty();
    }
    String given = driver;
    Version version =
        Version.driver(Text.fold(given).replaceFirst("^r", ""))
            .orElseThrow(
                () ->
                    new BadInput(
                        "--what-if-driver: expected a driver version such as 570 or 570.86.15, found "
                            + Text.quote(given)));
    return Optional.of(new DriverChange(version, selector));
  }

  private static Finding.Code code(String word) {
    List<Finding.Code> codes = List.of(Finding.Code.values());
    return codes.stream()
        .filter(code -> code.spelling().equalsIgnoreCase(word.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInput(
                    "--ignore: no finding has the code "
                        + Text.quote(word)
                        + Spelling.hint(
                            word, codes.stream().map(Finding.Code::spelling).toList())));
  }
}
