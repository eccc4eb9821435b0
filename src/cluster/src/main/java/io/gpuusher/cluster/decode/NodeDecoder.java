package io.gpuusher.cluster.decode;

import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Decodes a Node. A malformed report of the agent is noted as a problem and ignored, so that the
 * rest of the node can still be used.
 */
public record NodeDecoder(GpuResources resources) {
  public static final Fields FIELDS =
      Fields.of("kind")
          .and(
              "metadata",
              Fields.of(
                  "name", "uid", "resourceVersion", "creationTimestamp", "labels", "annotations"))
          .and("spec", Fields.of("taints", "unschedulable"))
          .and(
              "status",
              Fields.of("allocatable", "capacity")
                  .and("runtimeHandlers", Fields.of("name"))
                  .and("conditions", Fields.of("type", "status"))
                  .and("nodeInfo", Fields.of("bootID", "containerRuntimeVersion")));

  private static final Predicate<String> RANDOM_NUMBER =
      Pattern.compile("\\d{13,19}").asMatchPredicate();
  private static final Predicate<String> GPU_KEY =
      Pattern.compile("^nvidia\\.com/|^gpu-usher\\.io/|accelerator$|gpu-name$").asPredicate();

  /** Decodes the node. Throws {@link BadInput} if a field of Kubernetes' own is malformed. */
  public NodeObject decode(Field node) {
    Field metadata = node.get("metadata");
    Field status = node.get("status");
    var read = new DevicesDecoder.Report(List.of(), "");
    List<String> problems = List.of();
    Field report = metadata.get("annotations").get(NodeObject.DEVICES_ANNOTATION);
    if (report.isPresent()) {
      try {
        read = DevicesDecoder.decode(report.text());
      } catch (BadInput e) {
        problems = List.of(NodeObject.DEVICES_ANNOTATION + " is ignored: " + e.getMessage());
      }
    }
    Resources capacity = allocatable(status.get("capacity"));
    Resources offered =
        status.get("allocatable").isPresent() ? allocatable(status.get("allocatable")) : capacity;
    return new NodeObject(
        SharedValues.of(metadata.get("name").required().text()),
        metadata.get("uid").text(),
        metadata.get("resourceVersion").text(),
        metadata.get("creationTimestamp").instant(),
        labels(metadata.get("labels")),
        SharedValues.textMap(
            metadata.get("annotations"),
            key ->
                key.equals(NodeObject.TOPOLOGY_ANNOTATION)
                    || key.equals(NodeObject.HAMI_ANNOTATION)
                    || key.equals(NodeObject.POOL_HASH_ANNOTATION)
                    || key.startsWith(NodeObject.GKE_DRIVER_PREFIX)),
        SharedValues.of(taints(node)),
        offered,
        Math.max(0, capacity.totalGpus() - offered.totalGpus()),
        Set.copyOf(status.get("runtimeHandlers").map(handler -> handler.get("name").text())),
        SharedValues.of(status.get("nodeInfo").get("containerRuntimeVersion").text()),
        read.devices(),
        status.get("nodeInfo").get("bootID").text(),
        read.bootId(),
        problems);
  }

  /**
   * Karpenter labels a new node with a random number for each unknown key that a pod's affinity
   * names. Such a value says nothing of the node's GPUs, and is read as empty.
   */
  private static Map<String, String> labels(Field given) {
    Map<String, String> labels = SharedValues.textMap(given, key -> true);
    if (labels.values().stream().noneMatch(RANDOM_NUMBER)) {
      return labels;
    }
    Map<String, String> real = new HashMap<>(labels);
    real.replaceAll((key, value) -> GPU_KEY.test(key) && RANDOM_NUMBER.test(value) ? "" : value);
    return Map.copyOf(real);
  }

  /**
   * Returns the node's taints, including those that the node controller is about to add for a
   * cordoned or unready node. The rules then need to look at taints only.
   */
  private static List<Taint> taints(Field node) {
    Set<Taint> taints =
        new LinkedHashSet<>(
            node.get("spec")
                .get("taints")
                .map(
                    taint ->
                        new Taint(
                            taint.get("key").text(),
                            taint.get("value").text(),
                            taint.get("effect").text())));
    if (node.get("spec").get("unschedulable").bool(false)) {
      taints.add(Taint.CORDON);
    }
    for (Field condition : node.get("status").get("conditions").items()) {
      String status = condition.get("status").text();
      if (condition.get("type").text().equals("Ready") && !Text.fold(status).equals("true")) {
        taints.add(status.equals("Unknown") ? Taint.UNREACHABLE : Taint.NOT_READY);
      }
    }
    return List.copyOf(taints);
  }

  private Resources allocatable(Field amounts) {
    Map<String, Long> gpus =
        amounts.keys().stream()
            .filter(resources::includes)
            .collect(Collectors.toUnmodifiableMap(name -> name, name -> amounts.get(name).count()));
    return SharedValues.of(
        new Resources(amounts.get("cpu").millis(), amounts.get("memory").units(), gpus));
  }
}
