package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Finds the pod templates in a Kubernetes object of any kind. Most kinds need no code of their own,
 * because the search recognises a pod spec or a container by its shape. A kind that describes its
 * pods in another way has its own class, which {@link #of} calls.
 */
final class Templates {
  private static final List<String> RESOURCE_KEYS = List.of("resources", "computeResources");

  private Templates() {}

  static List<Template> of(SavedObject object, Definitions definitions) {
    if (object.kind().equals("InferenceService") && object.isOf(InferenceServices.GROUP)) {
      return InferenceServices.templates(object, definitions);
    }
    if (object.kind().equals("TrainJob") && object.isOf(TrainJobs.GROUP)) {
      return TrainJobs.templates(object, definitions);
    }
    if (DynamoGraphs.isGraph(object)) {
      return DynamoGraphs.templates(object);
    }
    if (KubeAiModels.isModel(object)) {
      return KubeAiModels.templates(object);
    }
    refuseKaitoPreset(object);
    List<Template> found = new ArrayList<>();
    if (object.kind().endsWith("SparkApplication") && object.isOf(SparkApplications.GROUP)) {
      found.addAll(SparkApplications.templates(object));
    }
    if (!object.kind().equals("CustomResourceDefinition")) {
      search(object.place(), object.place(), OptionalInt.empty(), found);
    }
    return found;
  }

  /**
   * Throws {@link BadInput} for a KAITO preset, whose pods cannot be derived from the manifest.
   * Skipping the workload silently would tell a CI pipeline that it fits.
   */
  private static void refuseKaitoPreset(SavedObject object) {
    boolean isKaito = object.field().get("apiVersion").text().startsWith("kaito.sh/");
    if (isKaito && object.place().node().findValue("preset") != null) {
      throw new BadInput(
          "%scannot judge %s %s: for a preset, KAITO chooses the image, the GPUs and the number of nodes itself; apply it, and run usher explain on its pod"
              .formatted(object.metadata().linePrefix(), object.kind(), Text.quote(object.name())));
    }
  }

  /**
   * Returns whether the value is a pod spec. A map of containers by name does not count. Helm
   * values, as in a Flux HelmRelease, often have that form, and the search reads each entry as a
   * lone container.
   */
  private static boolean listsContainers(JsonNode node) {
    JsonNode containers = node.path("containers");
    return node.has("containers")
        && !(containers.isObject() && containers.valueStream().allMatch(JsonNode::isObject));
  }

  @SuppressWarnings("ReferenceEquality")
  private static void search(
      LocatedValue place, LocatedValue parent, OptionalInt replicas, List<Template> found) {
    JsonNode node = place.node();
    Optional<String> resources =
        RESOURCE_KEYS.stream().filter(key -> hasAmounts(node.path(key))).findFirst();
    if (node.path("spec").has("containers")) {
      found.add(
          new Template(
              place,
              place.field(),
              List.of(place.get("metadata")),
              PodSpecLocation.at(place.get("spec")),
              "",
              replicas));
    } else if (listsContainers(node)) {
      ObjectNode pod = Json.object().set("spec", node);
      found.add(
          new Template(place, Field.root(pod), List.of(), PodSpecLocation.at(place), "", replicas));
    } else {
      resources.ifPresent(
          key ->
              found.add(
                  loneContainer(place, parent, key)
                      .withReplicas(times(replicas, factor(node, place)))));
      place.children().stream()
          .filter(
              child -> child.node() != node.get("status") && child.node() != node.get("metadata"))
          .forEach(child -> search(child, place, times(replicas, factor(node, child)), found));
    }
  }

  /** Returns how many copies of {@code child} the enclosing object asks for, if it says. */
  private static OptionalInt factor(JsonNode around, LocatedValue child) {
    JsonNode size = around.path("size");
    if (around.has("workerTemplate") && size.canConvertToInt()) {
      // A LeaderWorkerSet's size includes the leader.
      boolean workers = child.field().path().endsWith("workerTemplate");
      return OptionalInt.of(
          workers ? Math.max(0, size.intValue() - (around.has("leaderTemplate") ? 1 : 0)) : 1);
    }
    // In an object without a template, such as an Argo Workflow, {@code parallelism} is only an
    // upper limit and not a number of pods.
    return around.has("template") || around.has("replicas")
        ? BuiltInWorkload.replicasIn(around)
        : OptionalInt.empty();
  }

  private static OptionalInt times(OptionalInt a, OptionalInt b) {
    return b.isEmpty()
        ? a
        : OptionalInt.of((int) Math.min(Integer.MAX_VALUE, (long) a.orElse(1) * b.getAsInt()));
  }

  private static Template loneContainer(
      LocatedValue place, LocatedValue parent, String resourcesKey) {
    return Template.assemble(
        place,
        List.of(),
        List.of(parent, place),
        List.of(Template.container(place, resourcesKey)),
        PodSpecLocation.NONE,
        "this is not a pod template, so it was read as one container, and its controller may add more");
  }

  private static boolean hasAmounts(JsonNode resources) {
    return resources.has("limits") || resources.has("requests");
  }
}
