package io.gpuusher.app.defrag;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.explain.ClusterSource;
import io.gpuusher.app.explain.CommandContext;
import io.gpuusher.app.explain.ReportOptions;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Defragmentation;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.defrag.PlanReview;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.defrag.DefragReport;
import io.gpuusher.insight.doctor.Doctor;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher defrag}, which prints the fewest pod moves that let waiting pods in, and
 * with {@code --apply} makes them.
 */
@Command(
    name = "defrag",
    description =
        "Prints the fewest moves that make room for pods that wait because free GPUs are scattered."
            + " It needs nothing installed, and changes nothing without --apply.",
    footer = {
      "",
      "Examples:",
      "  usher defrag",
      "  usher defrag --nodes cluster.yaml -o json",
      "  usher defrag -n ml train --apply",
      "",
      "Exit status: 0 every waiting pod has a plan or needs none, 1 some pod has none, 2 bad",
      "input. If --apply has plans: 0 it carried them all out, 1 it stopped."
    })
public final class DefragCommand implements Callable<Integer> {
  private static final Pattern TIMEOUT = Pattern.compile("([1-9]\\d{0,4})([smh])");
  private static final Duration LONGEST_TIMEOUT = Duration.ofHours(6);

  @Spec private CommandSpec spec;
  @Mixin private ReportOptions options;

  @Parameters(
      arity = "0..1",
      paramLabel = "POD",
      description = "The waiting pod, as NAME or NAMESPACE/NAME. Default: all waiting pods.")
  private @Nullable String pod;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description =
          "Make room only for the pods of this namespace. Pods of any namespace may move.")
  private @Nullable String namespace;

  @Option(names = "--apply", description = "Evict the pods, one at a time, with your own rights.")
  private boolean apply;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description =
          "How long --apply may take for one waiting pod, such as 90s or 1h. Default: 30m.")
  private String timeout = "30m";

  @Option(
      names = "--release",
      description = "Only remove the taints that an --apply has left on nodes.")
  private boolean release;

  @Override
  public Integer call() throws IOException {
    Duration limit = timeout();
    if ((apply || release) && !options.nodeFiles().isEmpty()) {
      throw new BadInput("--apply and --release need a live cluster, and take no --nodes");
    }
    if (release && (apply || pod != null || namespace != null)) {
      throw new BadInput("--release frees every node, and takes no pod, namespace or --apply");
    }
    var notes = new Notes(spec);
    try (CommandContext context = CommandContext.open(options, options.looksUp(), notes, notes)) {
      return release ? release(context) : defragment(context, limit);
    } catch (Stopped e) {
      spec.commandLine()
          .getErr()
          .println("usher: stopped, because " + Text.plain(String.valueOf(e.getMessage()), 1500));
      return Exit.FINDING;
    }
  }

  private int defragment(CommandContext context, Duration limit) throws IOException {
    ClusterSource source = context.clusterSource("");
    Applier applier = apply ? applier(context, source) : null;
    if (applier != null) {
      applier.requireNoOtherRun();
    }
    Fleet fleet = source.fleet(List.of());
    if (source.hasOnlyNodes()) {
      throw new BadInput(
          "the files hold no pods; save them with kubectl get nodes,pods,pdb -A -o yaml");
    }
    List<TrackedPod> waiting = wanted(fleet, source);
    Defragmentation answer = new Defragmentation(List.of(), List.of());
    if (!waiting.isEmpty()) {
      context.lookUp(Doctor.active(fleet).toList(), fleet);
      ClusterDetails details = source.details(fleet, new Notes(spec));
      answer =
          applier == null
              ? new Defragmenter(fleet, context.readers().resolver(), details).plan(waiting)
              : applier.rehearsed(fleet, details, waiting);
    }
    var report = new DefragReport(answer);
    PrintWriter out = spec.commandLine().getOut();
    out.print(options.isJson() ? report.json() + "\n" : report.text(options.detail()));
    out.flush();
    if (!answer.plans().isEmpty() && !options.isJson()) {
      out.println();
      if (applier == null) {
        out.println(
            "Nothing was changed. With --apply, this evicts "
                + Phrases.count(answer.moves(), "pod")
                + ".");
      }
    }
    if (applier != null && !answer.plans().isEmpty()) {
      applier.apply(answer.plans(), limit, clusterOptions());
      // A pod that no move can help must not make a run look as if it had stopped halfway.
      return Exit.FINE;
    }
    return report.placesAll() ? Exit.FINE : Exit.FINDING;
  }

  private int release(CommandContext context) {
    List<String> nodes =
        NodeHolds.releaseAll(new ApiClient(context.client().orElseThrow()), hold -> true);
    progress(nodes.isEmpty() ? "No node is held." : "Released " + String.join(", ", nodes) + ".");
    return Exit.FINE;
  }

  private Applier applier(CommandContext context, ClusterSource source) {
    var api = new ApiClient(context.client().orElseThrow());
    Routing routing = context.settings().admissionSettings().routing();
    return new Applier(
        new Rehearsal(api, context.readers(), routing),
        () -> snapshot(context, source),
        this::progress);
  }

  private static PlanRun.Snapshot snapshot(CommandContext context, ClusterSource source) {
    Fleet fleet = source.fleet(List.of());
    ClusterDetails details = source.details(fleet, note -> {});
    return new PlanRun.Snapshot(
        fleet, new PlanReview(fleet, context.readers().resolver(), details));
  }

  /** With JSON output the progress goes to standard error, which leaves one document to parse. */
  private void progress(String line) {
    PrintWriter writer =
        options.isJson() ? spec.commandLine().getErr() : spec.commandLine().getOut();
    writer.println(Text.plain(line, 1500));
    writer.flush();
  }

  private List<TrackedPod> wanted(Fleet fleet, ClusterSource source) {
    if (pod == null) {
      return fleet.waiting().stream()
          .filter(it -> namespace == null || it.pod().namespace().equals(namespace))
          .toList();
    }
    String name = pod.strip().replaceFirst("^pods?/", "");
    String key =
        name.contains("/") ? name : requireNonNullElse(namespace, source.namespace()) + "/" + name;
    if (namespace != null && !key.startsWith(namespace + "/")) {
      throw new BadInput("the pod " + Text.quote(key) + " is not in the namespace that -n names");
    }
    Optional<TrackedPod> found =
        fleet.pods().stream().filter(it -> it.pod().key().equals(key)).findFirst();
    if (found.isEmpty()) {
      List<String> others = fleet.waiting().stream().map(it -> it.pod().key()).sorted().toList();
      throw new BadInput(
          "there is no GPU pod "
              + Text.quote(key)
              + (others.isEmpty()
                  ? ""
                  : "; these wait: " + Text.plain(Phrases.some(others, 4), 1000)));
    }
    if (!found.get().pod().isWaiting()) {
      new Notes(spec).accept(key + " does not wait for a node");
    }
    return found.filter(it -> it.pod().isWaiting()).stream().toList();
  }

  private Duration timeout() {
    Matcher parts = TIMEOUT.matcher(timeout.strip());
    if (parts.matches()) {
      Duration given = Duration.parse("PT" + parts.group());
      if (given.compareTo(LONGEST_TIMEOUT) <= 0) {
        return given;
      }
    }
    throw new BadInput(
        "--timeout: expected a time such as 90s, 30m or at most 6h, found " + Text.quote(timeout));
  }

  /** Returns the words with which the user chose the cluster, for the {@link Watchdog}. */
  private List<String> clusterOptions() {
    return Stream.of("--kubeconfig", "--context")
        .flatMap(name -> Stream.ofNullable(spec.commandLine().getParseResult().matchedOption(name)))
        .map(option -> option.longestName() + "=" + option.getValue())
        .toList();
  }
}
