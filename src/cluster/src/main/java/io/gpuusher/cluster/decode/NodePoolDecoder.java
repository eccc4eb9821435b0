package io.gpuusher.cluster.decode;

import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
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
          .and("metadata", Fields.of("name", "uid", "resourceVersion"))
          .and("status", Fields.of("resources"));

  /**
   * The CPU and memory of a sample node. The catalogue does not know the real amounts, so this is
   * large enough for any pod.
   */
  private static final String PLENTY = "1P";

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
    long gpusLeft = gpusLeft(pool);
    return new NodePool(
        name,
        Set.copyOf(keys),
        Stream.concat(keys.stream(), taints.items().stream().map(it -> it.get("key").text()))
            .anyMatch(key -> key.contains("gpu")),
        requirements,
        InstanceType.of(provider(template, keys), decoders.catalogue()).stream()
            .filter(type -> type.gpus() <= gpusLeft && allows(requirements, type))
            .map(type -> node(type, labels, taints))
            .toList());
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
    return requirements.stream()
        .filter(it -> type.labels().containsKey(it.key()) || it.key().endsWith("gpu-name"))
        .allMatch(it -> it.matches(type.labels()));
  }

  /**
   * Returns the API group of the pool's node class, which identifies the cloud. If a hand-written
   * pool has no {@code nodeClassRef}, the cloud is guessed from its label keys.
   */
  private static String provider(Field template, Set<String> keys) {
    String group = template.get("spec").get("nodeClassRef").get("group").text();
    return !group.isEmpty()
        ? group
        : Stream.of("karpenter.azure.com", "eks.amazonaws.com")
            .filter(domain -> keys.stream().anyMatch(key -> key.startsWith(domain)))
            .findFirst()
            .orElse("karpenter.k8s.aws");
  }

  /**
   * Returns how many more GPUs the pool may add. That is zero if the pool has a fixed number of
   * replicas, or has reached any of its limits.
   */
  private static long gpusLeft(Field pool) {
    Field limits = pool.get("spec").get("limits");
    Field used = pool.get("status").get("resources");
    if (pool.get("spec").get("replicas").isPresent()
        || limits.keys().stream().anyMatch(it -> used.get(it).units() >= limits.get(it).units())) {
      return 0;
    }
    Field gpus = limits.get(GpuResources.WHOLE);
    return gpus.isPresent() ? gpus.units() - used.get(GpuResources.WHOLE).units() : Long.MAX_VALUE;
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
        .put("cpu", PLENTY)
        .put("memory", PLENTY)
        .put(GpuResources.WHOLE, type.gpus());
    return decoders.node(Field.root(node));
  }
}
