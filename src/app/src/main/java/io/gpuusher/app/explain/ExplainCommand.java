package io.gpuusher.app.explain;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.LiveFleet;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.Progress;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.KubernetesNames;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.explain.Explanation;
import io.gpuusher.insight.explain.RenderedReport;
import io.gpuusher.insight.manifest.Definitions;
import io.gpuusher.insight.report.Detail;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

/**
 * Implements {@code usher explain}, which reports what a manifest or an existing pod needs, what
 * the webhook would add, and which nodes fit.
 */
@Command(
    name = "explain",
    description = "Says whether a workload fits your nodes and, if not, why and what to change.",
    footer = {
      "",
      "Examples:",
      "  usher explain -f job.yaml",
      "  helm template chart | usher explain -f - --nodes nodes.yaml -o json",
      "  usher explain -f manifests/ --ignore-busy",
      "  usher explain train-0 -n ml",
      "",
      "Exit status: 0 all fit; 1 a workload fits nowhere, fits in part, or is likely to",
      "fail on every node that it fits; 2 bad input."
    })
public final class ExplainCommand implements Callable<Integer> {

  @Spec private CommandSpec spec;
  @Mixin private ReportOptions options;

  @Parameters(arity = "0..1", paramLabel = "POD", description = "The name of a pod in the cluster.")
  private @Nullable String pod;

  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      description =
          "A manifest in YAML or JSON, a folder of them, or - for standard input. May be repeated.")
  private List<String> files = new ArrayList<>();

  @Option(
      names = "--ignore-busy",
      description = "Judge the nodes and quotas as if no other pod were running.")
  private boolean ignoreBusy;

  @Option(
      names = "--ignore-doubts",
      description = "Exit 0 for a workload that fits, even where it is likely to fail.")
  private boolean ignoreDoubts;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description =
          "The pod's namespace, or the one for objects that name none. Default: the kubeconfig's.")
  private @Nullable String namespace;

  @Option(
      names = "--with-affinity",
      description =
          "Print the manifest with the affinity and tolerations in its templates, for Kueue.")
  private boolean withAffinity;

  @Option(
      names = "--inspect",
      description = "Download each image's layers, and read its kernels from its binaries.")
  private boolean inspect;

  /**
   * Notes that say where the settings came from. They are held back until the cluster has been
   * read, because they do not apply if the installed service answers instead.
   */
  private final List<String> origin = new ArrayList<>();

  @Override
  public Integer call() {
    checkArguments();
    try (CommandContext connections =
        CommandContext.open(options, options.looksUp(), this::note, origin::add)) {
      Settings settings = connections.settings();
      Decoders readers = connections.readers();
      Explainer explainer =
          new Explainer(
              readers, settings.admission(readers.resolver()), settings.extender().placement());
      return pod == null
          ? explainFiles(connections, explainer)
          : print(explainPod(pod.replaceFirst("^pods?/", ""), connections, explainer));
    }
  }

  private void checkArguments() {
    if ((pod == null) == files.isEmpty()) {
      throw misuse("give either a pod's name or -f FILE");
    }
    if (pod != null && InputFile.MANIFEST.matcher(pod).matches()) {
      throw misuse("to explain a file, put -f before its name");
    }
    if (inspect && !options.looksUp()) {
      throw misuse(
          "--inspect reads images from their registries, so it cannot be used with --no-lookups");
    }
    if (withAffinity && (files.isEmpty() || options.isJson())) {
      throw misuse(
          "--with-affinity prints the manifest of -f in its own format, so it needs -f and cannot be used with -o");
    }
    if (Collections.frequency(files, InputFile.STANDARD)
            + Collections.frequency(options.nodeFiles(), InputFile.STANDARD)
        > 1) {
      throw misuse("only one file can be standard input");
    }
  }

  private int explainFiles(CommandContext connections, Explainer explainer) {
    List<InputFile> inputs =
        files.stream().map(InputFile::new).flatMap(InputFile::expanded).distinct().toList();
    if (withAffinity && inputs.size() > 1) {
      throw misuse("--with-affinity prints one manifest; run it for each file");
    }
    Settings settings = connections.settings();
    ClusterSource cluster = connections.clusterSource("");
    Manifests manifests =
        Manifests.read(
            inputs,
            settings.resources(),
            requireNonNullElse(namespace, cluster.namespace()),
            new Definitions(settings.readConfigMaps() ? cluster::referenced : null));
    manifests
        .byFile()
        .forEach(
            (input, manifest) ->
                manifest.notes().forEach(note -> note(input.name() + ": " + note)));
    Set<String> classes = new HashSet<>(Set.of(settings.admissionSettings().runtimeClass()));
    manifests.pods().forEach(it -> classes.add(it.spec().runtimeClassName()));
    Fleet fleet;
    try {
      fleet = fleetOf(cluster, classes);
    } catch (BadInput e) {
      ServiceQuestions service = service(connections, e);
      return print(
          manifests.explain(
              cluster, ignoreBusy, (manifest, questions) -> service.explain(questions)));
    }
    List<Pod> pods = manifests.podsIn(fleet);
    pods.stream()
        .filter(it -> !it.isGpuPod())
        .forEach(
            it ->
                note(
                    it.key()
                        + (it.mayBeGpuPod()
                            ? " names a claim or template that is not known, so it is not judged"
                            : " claims no GPU, and is left untouched")));
    lookUp(pods, fleet, connections);
    if (withAffinity) {
      manifests
          .byFile()
          .forEach(
              (input, manifest) ->
                  spec.commandLine()
                      .getOut()
                      .print(
                          input.withFileName(
                              () -> explainer.rewrite(manifest.withoutAddedAffinity(), fleet))));
      return Exit.FINE;
    }
    return print(
        manifests.explain(
            cluster,
            ignoreBusy,
            (manifest, questions) ->
                printed(explainer.explain(manifest, questions, fleet, cluster.time()))));
  }

  private Fleet fleetOf(ClusterSource cluster, Collection<String> assumedClasses) {
    Fleet fleet = cluster.fleet(assumedClasses);
    origin.forEach(this::note);
    return fleet;
  }

  /**
   * Falls back to asking the installed service when the user may not list the cluster. Rethrows
   * {@code failure} if it has another cause, or if the options need local work.
   */
  private ServiceQuestions service(CommandContext connections, BadInput failure) {
    if (!(failure instanceof LiveFleet.Forbidden) || withAffinity || inspect) {
      throw failure;
    }
    note(
        "you may not read the whole cluster, so the installed service answers with its own settings");
    return new ServiceQuestions(
        new ApiClient(connections.client().orElseThrow()), options, ignoreBusy, failure);
  }

  private RenderedReport explainPod(String name, CommandContext connections, Explainer explainer) {
    ClusterSource clusterSource = connections.clusterSource(name);
    String home = requireNonNullElse(namespace, clusterSource.namespace());
    if (!KubernetesNames.isObjectName(name) || !KubernetesNames.isObjectName(home)) {
      throw new BadInput(
          Text.quote(home + "/" + name) + " is not a valid pod name; use POD -n NAMESPACE");
    }
    JsonNode json = clusterSource.pod(home, name);
    Pod read = connections.readers().pods().decode(Field.root(json), home);
    if (!read.mayBeGpuPod()) {
      return untouched(read);
    }
    Fleet fleet;
    try {
      fleet = fleetOf(clusterSource, List.of());
    } catch (BadInput e) {
      return service(connections, e).explain(read);
    }
    Explainer.refuseMissingClaims(read, fleet);
    if (fleet.pod(read.uid()).isEmpty() && !fleet.cluster().claims().resolve(read).isGpuPod()) {
      if (!fleet.cluster().claims().watched()) {
        throw new BadInput(
            "the pod "
                + read.key()
                + " names a claim or template, and none was read; create it, or let this command"
                + " read resourceclaims and resourceclaimtemplates");
      }
      return untouched(read);
    }
    TrackedPod tracked =
        fleet.pods().stream()
            .filter(known -> known.pod().key().equals(read.key()))
            .findFirst()
            .orElseThrow(() -> new BadInput("the pod " + read.key() + " has just been deleted"));
    if (tracked.mutated() && inspect) {
      note("the pod's needs were recorded when it was admitted; --inspect changes none of them");
    } else if (!tracked.mutated()) {
      lookUp(List.of(tracked.pod()), fleet, connections);
    }
    return printed(explainer.explain(tracked, json, ignoreBusy, fleet, clusterSource.time()));
  }

  private RenderedReport untouched(Pod read) {
    note("the pod " + read.key() + " asks for no GPU, and is left untouched");
    return RenderedReport.join(List.of());
  }

  private void lookUp(List<Pod> pods, Fleet fleet, CommandContext connections) {
    connections.lookUp(pods, fleet);
    pods.stream()
        .flatMap(each -> NeedsResolver.imagesOf(each).stream())
        .distinct()
        .forEach(
            image -> {
              if (inspect) {
                try (var progress = new Progress(spec.commandLine().getErr(), "reading layers")) {
                  connections.inspect(image, progress);
                }
              }
              connections
                  .failure(image)
                  .ifPresent(why -> note("using only the tag of " + image + ": " + why));
              connections
                  .missingSettings(image)
                  .filter(
                      values -> connections.readers().resolver().images().known(image).isPresent())
                  .ifPresent(
                      values ->
                          note(
                              image
                                  + " was read by your Docker login; the service needs "
                                  + values));
            });
  }

  private RenderedReport printed(Explanation explanation) {
    return RenderedReport.of(explanation, options.isJson(), options.detail(), Integer.MAX_VALUE);
  }

  private int print(RenderedReport answer) {
    PrintWriter out = spec.commandLine().getOut();
    out.print(options.isJson() ? answer.json() : answer.text());
    if (!options.isJson() && options.detail().equals(Detail.BRIEF) && !answer.parts().isEmpty()) {
      out.print("\nAdd --all to see each need's source, every node, and the webhook's patch.\n");
    }
    return answer.fits() && (ignoreDoubts || !answer.doubted()) ? Exit.FINE : Exit.FINDING;
  }

  private void note(String text) {
    new Notes(spec).accept(text);
  }

  private ParameterException misuse(String message) {
    return new ParameterException(spec.commandLine(), message);
  }
}
