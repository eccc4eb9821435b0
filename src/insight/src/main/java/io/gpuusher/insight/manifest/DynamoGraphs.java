package io.gpuusher.insight.manifest;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds a pod template for each service of an NVIDIA DynamoGraphDeployment. A service requests
 * GPUs in a field named {@code gpu}, and has its container under {@code
 * extraPodSpec.mainContainer}.
 */
final class DynamoGraphs {
  private DynamoGraphs() {}

  /**
   * Returns whether the object is a graph with {@code spec.services}. Later versions of the API
   * have whole pod templates, which {@link Templates} finds without help.
   */
  static boolean isGraph(SavedObject object) {
    return object.kind().equals("DynamoGraphDeployment")
        && object.isOf("nvidia.com")
        && object.place().node().at("/spec/services").isObject();
  }

  static List<Template> templates(SavedObject graph) {
    LocatedValue spec = graph.place().get("spec");
    return spec.get("services").children().stream()
        .map(service -> template(spec, service))
        .toList();
  }

  private static Template template(LocatedValue spec, LocatedValue service) {
    LocatedValue pod = service.get("extraPodSpec");
    ObjectNode container = Template.container(pod.get("mainContainer"), "resources");
    ArrayNode env = Json.array();
    Stream.of(spec.node().path("envs"), service.node().path("envs"), container.path("env"))
        .forEach(list -> env.addAll(list.values()));
    container.set("env", env);
    if (service.node().hasNonNull("resources")) {
      container.set("resources", resources(service.get("resources")));
    }
    Template template =
        Template.assemble(
            service,
            List.of(service, service.get("extraPodMetadata")),
            List.of(pod),
            List.of(container),
            PodSpecLocation.NONE,
            "Dynamo's operator creates the pod, and may add to what is checked here");
    long nodes = service.field().get("multinode").get("nodeCount").integer(1);
    return template.withReplicas(
        OptionalInt.of(
            (int)
                Math.min(
                    Integer.MAX_VALUE,
                    Math.max(0, service.field().get("replicas").integer(1) * nodes))));
  }

  /**
   * Converts a service's resources to a container's. Kubernetes requires a limit for GPUs, so a GPU
   * request of the service becomes a limit too.
   */
  private static ObjectNode resources(LocatedValue given) {
    ObjectNode resources = Json.object();
    for (String part : List.of("requests", "limits")) {
      Field amounts = given.field().get(part);
      for (String name : List.of("cpu", "memory")) {
        if (amounts.get(name).isPresent()) {
          resources.withObjectProperty(part).set(name, amounts.get(name).node());
        }
      }
      if (amounts.get("gpu").isPresent()) {
        String type = amounts.get("gpuType").text();
        resources
            .withObjectProperty("limits")
            .put(type.isEmpty() ? GpuResources.WHOLE : type, amounts.get("gpu").count());
      }
      amounts.get("custom").textMap().forEach(resources.withObjectProperty(part)::put);
    }
    return resources;
  }
}
