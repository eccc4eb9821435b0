package io.gpuusher.e2e.chart;

import io.gpuusher.e2e.stage.Api;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for Kueue on a real API server. It creates Kueue's objects, and chooses a flavor by the
 * rule of Kueue's {@code flavorSelector}, without using any of the product's code.
 */
final class KueueStandIn {
  static final String API = "/apis/kueue.x-k8s.io/v1beta2";
  static final String JOB_SETS = "/apis/jobset.x-k8s.io/v1alpha2/namespaces/ml/jobsets";
  private static final String TERMS =
      "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

  private final Api api;
  private final Map<String, JsonNode> labelsByFlavor = new LinkedHashMap<>();

  KueueStandIn(Api api) {
    this.api = api;
    define("kueue.x-k8s.io", "v1beta2", "ResourceFlavor", "resourceflavors", "Cluster");
    define("kueue.x-k8s.io", "v1beta2", "ClusterQueue", "clusterqueues", "Cluster");
    define("kueue.x-k8s.io", "v1beta2", "LocalQueue", "localqueues", "Namespaced");
    define("jobset.x-k8s.io", "v1alpha2", "JobSet", "jobsets", "Namespaced");
  }

  void addFlavor(String name, String spec) {
    ObjectNode flavor = object("ResourceFlavor", name, spec);
    api.create(API + "/resourceflavors", flavor);
    labelsByFlavor.put(name, flavor.at("/spec/nodeLabels"));
  }

  /** Creates a ClusterQueue with four GPUs of each flavor, and a LocalQueue of the same name. */
  void addQueue(String name, String... flavors) {
    ObjectNode queue = object("ClusterQueue", name, "{resourceGroups: [{flavors: []}]}");
    for (String flavor : flavors) {
      String quota = "{name: %s, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}";
      queue.withArray("/spec/resourceGroups/0/flavors").add(Api.yaml(quota.formatted(flavor)));
    }
    api.create(API + "/clusterqueues", queue);
    api.create(
        API + "/namespaces/ml/localqueues",
        object("LocalQueue", name, "{clusterQueue: " + name + "}"));
  }

  /** Returns the first of these flavors that Kueue would accept for a template, or "none". */
  String firstOf(JsonNode template, String... flavors) {
    return List.of(flavors).stream()
        .filter(name -> passes(template, labelsByFlavor.get(name)))
        .findFirst()
        .orElse("none");
  }

  /** Returns the nodes to which topology-aware scheduling may pin a pod of the template. */
  List<String> nodesFor(JsonNode template) {
    return api.list(Api.NODES).stream()
        .filter(node -> passes(template, node.at("/metadata/labels")))
        .map(node -> node.at("/metadata/name").asString())
        .toList();
  }

  /** Kueue drops the expressions on keys that the flavor lacks. A node passes such a NotIn too. */
  private static boolean passes(JsonNode template, JsonNode labels) {
    JsonNode terms = template.at(TERMS);
    return terms.isEmpty()
        || terms
            .valueStream()
            .anyMatch(
                term ->
                    term.path("matchExpressions")
                        .valueStream()
                        .filter(it -> labels.has(it.path("key").asString()))
                        .allMatch(it -> matches(it, labels.get(it.path("key").asString()))));
  }

  private static boolean matches(JsonNode expression, JsonNode label) {
    boolean listed = expression.path("values").valueStream().anyMatch(label::equals);
    return switch (expression.path("operator").asString()) {
      case "In" -> listed;
      case "NotIn" -> !listed;
      case "Exists" -> true;
      default -> throw new IllegalArgumentException("no rule for " + expression);
    };
  }

  private static ObjectNode object(String kind, String name, String spec) {
    return Api.yaml(
        "{apiVersion: kueue.x-k8s.io/v1beta2, kind: %s, metadata: {name: %s}, spec: %s}"
            .formatted(kind, name, spec));
  }

  private void define(String group, String version, String kind, String plural, String scope) {
    ObjectNode definition = Api.definition(group, kind, plural);
    definition.withObject("/spec").put("scope", scope);
    definition.withObject("/spec/versions/0").put("name", version);
    if (group.endsWith("k8s.io")) {
      definition
          .withObject("/metadata/annotations")
          .put("api-approved.kubernetes.io", "unapproved, for tests");
    }
    api.create(Api.DEFINITIONS, definition);
  }
}
