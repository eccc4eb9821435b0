package io.gpuusher.cluster.decode;

import io.gpuusher.core.fleet.ClusterQueue;
import io.gpuusher.core.fleet.Queues;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The kinds of Kueue that the watch and saved files provide, and how each is decoded. */
public enum KueueKind {
  RESOURCE_FLAVOR("ResourceFlavor"),
  CLUSTER_QUEUE("ClusterQueue"),
  LOCAL_QUEUE("LocalQueue");

  public static final String GROUP = "kueue.x-k8s.io";
  public static final Fields FIELDS =
      Fields.of("spec").and("metadata", Fields.of("namespace", "name", "uid", "resourceVersion"));

  private final String kind;

  KueueKind(String kind) {
    this.kind = kind;
  }

  public static Optional<KueueKind> named(String kind) {
    return Stream.of(values()).filter(it -> it.kind.equals(kind)).findFirst();
  }

  /** Returns the path from which all objects of this kind are listed. */
  public String path() {
    return "apis/" + GROUP + "/v1beta2/" + kind.toLowerCase(Locale.ROOT) + "s";
  }

  /**
   * Returns the queues with an object's new state, which is null once the object is deleted. The
   * {@code key} is {@code namespace/name} for a LocalQueue, and else the name.
   */
  public Queues set(Queues queues, String key, @Nullable Field object, Decoders decoders) {
    Field spec = object == null ? null : object.get("spec");
    return switch (this) {
      case RESOURCE_FLAVOR ->
          queues.withFlavor(key, spec == null ? null : flavor(key, spec, decoders));
      case CLUSTER_QUEUE ->
          queues.withClusterQueue(key, spec == null ? null : clusterQueue(key, spec));
      case LOCAL_QUEUE ->
          queues.withLocalQueue(key, spec == null ? null : spec.get("clusterQueue").text());
    };
  }

  private static ResourceFlavor flavor(String name, Field spec, Decoders decoders) {
    Map<String, String> labels = Map.copyOf(spec.get("nodeLabels").textMap());
    ObjectNode sketch = Json.object();
    labels.forEach(sketch.putObject("metadata").put("name", name).putObject("labels")::put);
    if (spec.get("nodeTaints").isPresent()) {
      sketch.putObject("spec").set("taints", spec.get("nodeTaints").node());
    }
    sketch.withObject("/status/allocatable").put(GpuResources.WHOLE, 8);
    return new ResourceFlavor(
        name,
        labels,
        spec.get("tolerations").map(ConstraintsDecoder::toleration),
        spec.get("topologyName").isPresent(),
        decoders.node(Field.root(sketch)));
  }

  private static ClusterQueue clusterQueue(String name, Field spec) {
    return new ClusterQueue(
        name,
        // A saved file may hold the version v1beta1, whose field has the shorter name.
        spec.get(spec.get("cohort").isPresent() ? "cohort" : "cohortName").text(),
        spec.get("resourceGroups").items().stream()
            .flatMap(group -> group.get("flavors").items().stream())
            .map(KueueKind::quotas)
            .toList());
  }

  private static ClusterQueue.FlavorQuotas quotas(Field flavor) {
    Map<String, ClusterQueue.Quota> byResource = new HashMap<>();
    for (Field quota : flavor.get("resources").items()) {
      String resource = quota.get("name").text();
      ToLongFunction<Field> amount = resource.equals("cpu") ? Field::millis : Field::units;
      ToLongFunction<Field> limit = it -> it.isPresent() ? amount.applyAsLong(it) : Long.MAX_VALUE;
      byResource.put(
          resource,
          new ClusterQueue.Quota(
              amount.applyAsLong(quota.get("nominalQuota")),
              limit.applyAsLong(quota.get("borrowingLimit")),
              limit.applyAsLong(quota.get("lendingLimit"))));
    }
    return new ClusterQueue.FlavorQuotas(flavor.get("name").text(), Map.copyOf(byResource));
  }
}
