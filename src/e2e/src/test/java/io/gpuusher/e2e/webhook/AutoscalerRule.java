package io.gpuusher.e2e.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The rule by which Karpenter and the cluster autoscaler choose a node, applied to pods and nodes
 * as the API server has them. It shares no code with the product.
 */
enum AutoscalerRule {
  /** Karpenter first treats the heaviest preferred term as required. */
  KARPENTER,
  /** The cluster autoscaler reads only required affinity. */
  CLUSTER_AUTOSCALER;

  private static final String AFFINITY = "/spec/affinity/nodeAffinity/";

  /**
   * Returns the name of the node on which the autoscaler expects the pod, or an empty string.
   *
   * @param nodes the idle nodes, followed by the nodes on offer from the cheapest
   */
  String choose(JsonNode pod, NodeJson... nodes) {
    JsonNode terms =
        pod.at(AFFINITY + "requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
    List<JsonNode> required =
        terms.isEmpty() ? List.of(Json.object()) : terms.valueStream().toList();
    List<List<JsonNode>> attempts = new ArrayList<>();
    if (this == KARPENTER) {
      assertThat(terms.toString())
          .as("Karpenter ignores a pod that names nodes")
          .doesNotContain("matchFields", "kubernetes.io/hostname");
      List<JsonNode> preferred =
          Stream.concat(
                  pod.at(AFFINITY + "preferredDuringSchedulingIgnoredDuringExecution")
                      .valueStream()
                      .sorted(Comparator.comparingInt(it -> -it.path("weight").asInt()))
                      .map(it -> it.path("preference")),
                  Stream.of(Json.object()))
              .toList();
      // It drops the required terms from the first, and only then the preferred ones.
      required.forEach(term -> attempts.add(List.of(term, preferred.get(0))));
      preferred.forEach(term -> attempts.add(List.of(required.get(required.size() - 1), term)));
      return attempts.stream()
          .flatMap(
              both ->
                  Stream.of(nodes).filter(node -> both.stream().allMatch(it -> matches(it, node))))
          .map(AutoscalerRule::nameOf)
          .findFirst()
          .orElse("");
    }
    return Stream.of(nodes)
        .filter(node -> required.stream().anyMatch(term -> matches(term, node)))
        .map(AutoscalerRule::nameOf)
        .findFirst()
        .orElse("");
  }

  private static String nameOf(NodeJson node) {
    return node.json().at("/metadata/name").asString();
  }

  private static boolean matches(JsonNode term, NodeJson node) {
    return term.path("matchExpressions")
        .valueStream()
        .allMatch(
            expression -> {
              JsonNode label =
                  node.json().at("/metadata/labels").path(expression.path("key").asString());
              boolean listed = expression.path("values").valueStream().anyMatch(label::equals);
              return switch (expression.path("operator").asString()) {
                case "In" -> listed;
                case "NotIn" -> !listed;
                case "Exists" -> !label.isMissingNode();
                case "Gt" ->
                    !label.isMissingNode()
                        && Long.parseLong(label.asString())
                            > Long.parseLong(expression.at("/values/0").asString());
                case "DoesNotExist" -> label.isMissingNode();
                default -> throw new AssertionError("unexpected " + expression);
              };
            });
  }
}
