package io.gpuusher.cluster.decode;

import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Decodes a Karpenter NodePool. For each GPU instance type that the pool may launch, it builds a
 * sample node, so that the usual rules can judge nodes that do not exist yet.
 */
public record NodePoolDecoder(Decoders decoders) {
  public static final Fields FIELDS =
      Fields.of("spec")
          .and("metadata", Fields.of("name", "uid", "resourceVersion", "annotations"))
          .and("status", Fields.of("resources"));

  /** The memory of a sample node, and its CPU where that is unknown. It is enough for any pod. */
  private static final String PLENTY = "1P";

  /** Every node takes some of these, in an amount that the catalogue does not know. */
  private static final Set<String> TAKEN_BY_ANY_NODE =
      Set.of("cpu", "memory", "ephemeral-storage", "pods", "nodes");

  private static final String AZURE_SERIES = "karpenter.azure.com/sku-series";

  public NodePool decode(Field pool) {
    String name = pool.get("metadata").get("name").text();
    Field template = pool.get("spec").get("template");
    List<Requirement> requirements =
        template.get("spec").get("requirements").map(NodePoolDecoder::requirement);
    Map<String, String> labels = new HashMap<>();
    requirements.stream()
        .filter(it -> it.operator().equals("In") && it.values().size() == 1)
        .forEach(it -> labels.put(it.key(), it.values().get(0)));
    labels.putAll(template.get("metadata").get("labels").textMap());
    labels.put(NodePool.LABEL, name);
    Set<String> keys = new HashSet<>(labels.keySet());
    requirements.stream().filter(it -> !it.matches(Map.of())).forEach(it -> keys.add(it.key()));
    Field taints = template.get("spec").get("taints");

    return new NodePool(
        name,
        Map.copyOf(labels),
        Set.copyOf(keys),
        Stream.concat(keys.stream(), taints.items().stream().map(it -> it.get("key").text()))
            .anyMatch(key -> key.contains("gpu")),
        requirements,
        InstanceType.of(provider(template, keys), decoders.catalogue()).stream()
            .filter(type -> isWithinLimits(type, pool) && allows(requirements, type))
            .map(type -> node(type, labels, taints))
            .toList(),
        pool.get("metadata").get("annotations").get(NodeObject.POOL_HASH_ANNOTATION).text());
  }

  /** Decodes a requirement, and rewrites Karpenter's own operators Gte and Lte as Gt and Lt. */
  private static Requirement requirement(Field field) {
    Requirement read = ConstraintsDecoder.requirement(field);
    return switch (read.operator()) {
      case "Gte" -> shifted(read.key(), "Gt", field, -1);
      case "Lte" -> shifted(read.key(), "Lt", field, 1);
      default -> read;
    };
  }

  private static Requirement shifted(String key, String operator, Field field, int by) {
    return new Requirement(
        key, operator, field.get("values").map(it -> String.valueOf(it.units() + by)));
  }

  private static boolean allows(List<Requirement> requirements, InstanceType type) {
    return requirements.stream().allMatch(it -> allows(it, type));
  }

  private static boolean allows(Requirement requirement, InstanceType type) {
    String key = requirement.key();
    if (key.equals(AZURE_SERIES) && requirement.operator().equals("In")) {
      // A series begins with the capital letters of its sizes, as NCads_v4 and NC24ads_A100_v4 do.
      String letters =
          type.labels().getOrDefault(InstanceType.LABEL, "").replaceAll("^Standard_|\\d.*", "");
      return requirement.values().stream().anyMatch(series -> series.startsWith(letters));
    }
    boolean known = type.labels().containsKey(key) || key.endsWith("gpu-name");
    return !known || requirement.matches(type.labels());
  }

  /**
   * Returns the API group that identifies the pool's cloud. That is the group of its node class. If
   * Usher does not know that group, or a hand-written pool has none, the label keys decide.
   */
  private static String provider(Field template, Set<String> keys) {
    String group = template.get("spec").get("nodeClassRef").get("group").text();
    if (InstanceType.PROVIDERS.contains(group)) {
      return group;
    }
    return InstanceType.PROVIDERS.stream()
        .filter(domain -> keys.stream().anyMatch(key -> key.startsWith(domain)))
        .findFirst()
        .orElse(group.isEmpty() ? "karpenter.k8s.aws" : group);
  }

  /**
   * Returns whether the pool may add one more node of this type. As in Karpenter, a limit rules out
   * only the types that would exceed it, and a pool with a fixed number of replicas adds none.
   */
  private static boolean isWithinLimits(InstanceType type, Field pool) {
    Field limits = pool.get("spec").get("limits");
    Field used = pool.get("status").get("resources");
    return !pool.get("spec").get("replicas").isPresent()
        && limits.keys().stream()
            .allMatch(
                name ->
                    leastTaken(type, name) <= limits.get(name).units() - used.get(name).units());
  }

  private static long leastTaken(InstanceType type, String resource) {
    if (resource.equals(GpuResources.WHOLE)) {
      return type.gpus();
    }
    if (resource.equals("cpu") && type.cpus() > 0) {
      return type.cpus();
    }
    return TAKEN_BY_ANY_NODE.contains(resource) ? 1 : 0;
  }

  private Node node(InstanceType type, Map<String, String> poolLabels, Field taints) {
    ObjectNode node = Json.object();
    ObjectNode labels = node.putObject("metadata").put("name", "new").putObject("labels");
    poolLabels.forEach(labels::put);
    type.labels().forEach(labels::put);
    if (taints.isPresent()) {
      node.putObject("spec").set("taints", taints.node());
    }
    node.withObject("/status/allocatable")
        .put("cpu", type.cpus() == 0 ? PLENTY : String.valueOf(type.cpus()))
        .put("memory", PLENTY)
        .put(GpuResources.WHOLE, type.gpus());
    return decoders.node(Field.root(node));
  }
}
