package io.gpuusher.insight.inspect;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.inference.InspectedNeeds;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.workload.image.Inspection;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.core.workload.image.Library;
import io.gpuusher.core.workload.image.Role;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import io.gpuusher.registry.inspect.Image;
import io.gpuusher.registry.inspect.Inspector.Result;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Formats the output of {@code usher inspect}: the kernels that were found, the GPU models and
 * nodes that can run them, and the image label or rule that gives this knowledge to the webhook.
 */
public final class InspectionReport {
  private static final int LIBRARIES_SHOWN = 12;

  /**
   * The key of one row of the fleet table: nodes with the same GPU model and the same verdict on
   * the image.
   */
  private record Nodes(String model, String verdict, String why) {}

  private final String target;
  private final Result result;
  private final Inspection inspection;
  private final Optional<KernelLabel> label;
  private final Map<Capability, Set<String>> models = new TreeMap<>();
  private final Map<Nodes, List<String>> nodes = new LinkedHashMap<>();

  /** Builds the report. {@code gpuNodes} is empty if the command was given no cluster. */
  public InspectionReport(String target, Result result, Catalogue catalogue, List<Node> gpuNodes) {
    this.target = target;
    this.result = result;
    this.inspection = result.inspection();
    this.label = inspection.result();
    for (GpuModel model : catalogue.models()) {
      models.computeIfAbsent(model.capability(), any -> new LinkedHashSet<>()).add(model.name());
    }
    label.ifPresent(
        found -> {
          List<Need> needs =
              InspectedNeeds.of(found, List.of(), new Source(Source.Kind.IMAGE, target));
          gpuNodes.forEach(
              node ->
                  nodes
                      .computeIfAbsent(judge(node, needs), any -> new ArrayList<>())
                      .add(node.name()));
        });
  }

  private Nodes judge(Node node, List<Need> needs) {
    String model = Phrases.orUnknown(node.facts().model());
    String built = result.image().architecture();
    String has = node.labels().getOrDefault("kubernetes.io/arch", built);
    if (!built.isEmpty() && !has.equals(built)) {
      return new Nodes(model, "unknown", "the architecture " + has + "; see --arch");
    }
    return needs.stream()
        .flatMap(need -> need.check(GpuDemand.NONE, node.facts()).stream())
        .max(Comparator.comparing(Reason::effect))
        .map(it -> new Nodes(model, verdict(it.effect()), it.found()))
        .orElse(new Nodes(model, "runs", ""));
  }

  private static String verdict(Effect effect) {
    return switch (effect) {
      case REFUSES -> "fails";
      case LOW_DOUBT -> "runs";
      default -> "unknown";
    };
  }

  /** Returns whether the report has GPU nodes, and the image would fail on all of them. */
  public boolean failsEverywhere() {
    return !nodes.isEmpty() && nodes.keySet().stream().allMatch(it -> it.verdict().equals("fails"));
  }

  private List<String> modelsWhere(Predicate<Capability> test) {
    return models.entrySet().stream()
        .filter(entry -> test.test(entry.getKey()))
        .flatMap(entry -> entry.getValue().stream())
        .toList();
  }

  private List<String> modelsThatRun(boolean run) {
    return label
        .map(KernelLabel::kernels)
        .map(it -> modelsWhere(gpu -> it.runOn(gpu) == run))
        .orElse(List.of());
  }

  /**
   * Returns, for each add-on library such as a Python extension, the GPU models that can run the
   * image but for which that library has no kernel.
   */
  private Map<String, List<String>> doubts() {
    Map<String, List<String>> doubts = new LinkedHashMap<>();
    label
        .map(KernelLabel::kernels)
        .ifPresent(
            kernels -> {
              for (Library addOn : inspection.addOns()) {
                CudaArchs own = addOn.kernels();
                doubts.put(addOn.path(), modelsWhere(gpu -> kernels.runOn(gpu) && !own.runOn(gpu)));
              }
            });
    doubts.values().removeIf(List::isEmpty);
    return doubts;
  }

  /**
   * Returns the entry for {@code images.rules}. A declared {@code min-cuda} overrides the image's
   * {@code CUDA_VERSION}, so it is left out unless it is stricter than that variable.
   */
  private ObjectNode rule(KernelLabel found) {
    Image image = result.image();
    ObjectNode rule = Json.object().put("match", image.name().isEmpty() ? "IMAGE" : image.name());
    ObjectNode needs =
        rule.putObject("needs").put("cuda-archs", String.join(";", found.cudaArchs()));
    Integer major = found.cudaMajor();
    if (major != null
        && Version.cuda(image.cudaVersion()).filter(it -> it.major() >= major).isEmpty()) {
      needs.put("min-cuda", major + ".0");
    }
    return rule;
  }

  private String label(KernelLabel found) {
    return KernelLabel.KEY + "=" + found.value(result.image().topLayer());
  }

  /** Returns the report as one line of JSON. */
  public String json() {
    ObjectNode json = Json.object().put("target", target);
    json.put("cudaMajor", label.map(KernelLabel::cudaMajor).orElse(null));
    texts(json, "cudaArchs", label.map(KernelLabel::cudaArchs).orElse(List.of()));
    ArrayNode libraries = json.putArray("libraries");
    Set<Library> deciding = Set.copyOf(inspection.deciding());
    Map<String, List<String>> doubts = doubts();
    for (Library library : inspection.libraries()) {
      ObjectNode item = libraries.addObject().put("path", library.path());
      texts(item, "cudaArchs", library.cudaArchs());
      item.put("decides", deciding.contains(library)).put("containers", library.containers());
      ObjectNode targets = item.putObject("targets");
      library.targets().keySet().stream()
          .sorted(Library.TARGET_ORDER)
          .forEach(name -> targets.put(name, library.targets().get(name)));
      texts(item, "doubts", doubts.getOrDefault(library.path(), List.of()));
    }
    texts(json, "runsOn", modelsThatRun(true));
    texts(json, "failsOn", modelsThatRun(false));
    ArrayNode fleet = json.putArray("nodes");
    nodes.forEach(
        (kind, names) ->
            texts(
                fleet
                    .addObject()
                    .put("model", kind.model())
                    .put("verdict", kind.verdict())
                    .put("found", kind.why()),
                "names",
                names));
    json.put("label", label.map(this::label).orElse(null));
    json.set("rule", label.map(this::rule).orElse(null));
    return json.put("layers", result.layers()).put("layersRead", result.layersRead()).toString();
  }

  private static void texts(ObjectNode parent, String key, List<String> values) {
    values.forEach(parent.putArray(key)::add);
  }

  public String text(Detail detail) {
    var page = new Page();
    page.heading(target);
    libraries(page, detail.equals(Detail.ALL) ? Integer.MAX_VALUE : LIBRARIES_SHOWN);
    if (label.isEmpty()) {
      page.heading("No need follows: " + whyNothing());
      return page.toString();
    }
    KernelLabel found = label.get();
    ObjectNode rule = rule(found);
    page.heading("To have the webhook know it, give the image this label:");
    page.line(2, label(found));
    page.heading("or add this to images.rules:");
    page.line(2, "- match: " + rule.get("match"));
    page.line(
        4, "needs: " + rule.get("needs").toString().replace("\":", "\": ").replace("\",", "\", "));
    page.heading(
        "CUDA "
            + Phrases.orUnknown(found.cudaMajor())
            + ", kernels for "
            + String.join(" ", found.cudaArchs()));
    page.line(
        2,
        "decided by: "
            + Phrases.some(inspection.deciding().stream().map(Library::path).toList(), 4));
    page.line(2, "runs on:    " + listed(modelsThatRun(true)));
    page.line(2, "fails on:   " + listed(modelsThatRun(false)));
    doubts()
        .forEach(
            (path, gpus) ->
                page.line(
                    2, "doubt:      " + path + " has no kernel for " + Phrases.some(gpus, 6)));
    fleet(page);
    return page.toString();
  }

  private static String listed(List<String> names) {
    return names.isEmpty() ? "no known model" : String.join(", ", names);
  }

  private String whyNothing() {
    if (inspection.compiles()) {
      return "it compiles its kernels at run time.";
    }
    return inspection.libraries().isEmpty()
        ? "no CUDA kernels were found."
        : "only NVIDIA's and other supporting libraries hold kernels.";
  }

  private void libraries(Page page, int limit) {
    Set<Library> deciding = Set.copyOf(inspection.deciding());
    List<List<String>> rows =
        inspection.libraries().stream()
            .sorted(
                Comparator.comparing((Library it) -> !deciding.contains(it))
                    .thenComparing(it -> it.role() == Role.SUPPORT))
            .limit(limit)
            .map(
                it ->
                    List.of(
                        it.path(),
                        String.valueOf(it.containers()),
                        String.join(" ", it.cudaArchs())))
            .toList();
    if (!rows.isEmpty()) {
      page.table(2, List.of("LIBRARY", "CONTAINERS", "MOST HOLD"), rows);
    }
    if (rows.size() < inspection.libraries().size()) {
      page.line(
          2, "and " + (inspection.libraries().size() - rows.size()) + " more; --all shows them");
    }
  }

  private void fleet(Page page) {
    if (!nodes.isEmpty()) {
      page.heading("On this fleet");
      page.table(
          2,
          List.of("MODEL", "NODES", "VERDICT", "THEY HAVE"),
          nodes.entrySet().stream()
              .map(
                  it ->
                      List.of(
                          it.getKey().model(),
                          String.valueOf(it.getValue().size()),
                          it.getKey().verdict(),
                          it.getKey().why()))
              .toList());
    }
  }
}
