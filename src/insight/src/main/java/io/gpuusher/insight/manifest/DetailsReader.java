package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.decode.FootprintDecoder;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.ClusterDetails.Footprint;
import io.gpuusher.core.defrag.ClusterDetails.Volume;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Collects the {@link ClusterDetails} that a plan of moves needs, from the objects of a live or
 * saved cluster. The objects may come in any order.
 */
public final class DetailsReader {
  /** The API path under which each kind that is read can be listed. */
  public static final Map<String, String> COLLECTIONS =
      Map.of(
          "Node", "/api/v1/nodes",
          "Pod", "/api/v1/pods",
          "PersistentVolume", "/api/v1/persistentvolumes",
          "PersistentVolumeClaim", "/api/v1/persistentvolumeclaims",
          "ResourceQuota", "/api/v1/resourcequotas",
          "PodDisruptionBudget", "/apis/policy/v1/poddisruptionbudgets",
          "CSINode", "/apis/storage.k8s.io/v1/csinodes");

  private record Budget(String name, List<Requirement> selector, long disruptionsAllowed) {}

  private final FootprintDecoder decoder;
  private final Map<String, Footprint> pods = new HashMap<>();
  private final Map<String, Map<String, Long>> allocatable = new HashMap<>();
  private final Map<String, String> volumeNames = new HashMap<>();
  private final Map<String, Volume> volumes = new HashMap<>();
  private final Map<String, List<Budget>> budgets = new HashMap<>();
  private final Map<String, List<GpuQuota>> quotas = new HashMap<>();

  public DetailsReader(GpuResources gpus) {
    this.decoder = new FootprintDecoder(gpus);
  }

  /**
   * Reads an object, unless its kind is of no interest. Throws {@link BadInput} if it is malformed.
   */
  public void add(String kind, Field object) {
    if (!COLLECTIONS.containsKey(kind)) {
      return;
    }
    String name = object.get("metadata").get("name").text();
    String given = object.get("metadata").get("namespace").text();
    String namespace = given.isEmpty() ? "default" : given;
    Field spec = object.get("spec");
    switch (kind) {
      case "Node" -> allocatableOf(name).putAll(decoder.node(object));
      case "CSINode" -> allocatableOf(name).putAll(FootprintDecoder.csiNode(object));
      case "Pod" -> addPod(namespace, name, object);
      case "PersistentVolume" ->
          FootprintDecoder.volume(object).ifPresent(volume -> volumes.put(name, volume));
      case "PersistentVolumeClaim" ->
          volumeNames.put(namespace + "/" + name, spec.get("volumeName").text());
      case "PodDisruptionBudget" -> addBudget(namespace, name, object);
      default ->
          GpuQuota.of(object, namespace)
              .forEach(quotas.computeIfAbsent(namespace, it -> new ArrayList<>())::add);
    }
  }

  /** Returns the details, in which a budget or a full quota pins pods of this fleet. */
  public ClusterDetails details(Fleet fleet) {
    Map<String, Volume> byClaim = new HashMap<>();
    volumeNames.forEach(
        (claim, name) ->
            Optional.ofNullable(volumes.get(name)).ifPresent(it -> byClaim.put(claim, it)));
    Map<String, String> pinned = new HashMap<>();
    for (TrackedPod tracked : fleet.pods()) {
      Pod pod = tracked.pod();
      ofBudgets(pod).or(() -> ofQuotas(pod)).ifPresent(why -> pinned.put(pod.key(), why));
    }
    return new ClusterDetails(pods, allocatable, byClaim, pinned);
  }

  /** One allowed disruption is enough, because each move waits until the one before is ready. */
  private Optional<String> ofBudgets(Pod pod) {
    List<Budget> covering =
        budgets.getOrDefault(pod.namespace(), List.of()).stream()
            .filter(budget -> Requirement.allMatch(budget.selector(), pod.labels()))
            .toList();
    if (covering.size() > 1) {
      return Optional.of(
          "several disruption budgets cover it, so the API server refuses to evict it");
    }
    return covering.stream()
        .filter(budget -> budget.disruptionsAllowed() < 1)
        .map(
            budget ->
                "the disruption budget "
                    + Text.plain(budget.name(), 253)
                    + " allows no eviction now")
        .findFirst();
  }

  /** A terminating pod still counts, and afterwards any other pod could take its share. */
  private Optional<String> ofQuotas(Pod pod) {
    return quotas.getOrDefault(pod.namespace(), List.of()).stream()
        .filter(quota -> quota.appliesTo(pod) && quota.allows(pod) < 1)
        .map(quota -> "its successor might not be admitted: " + quota.describe())
        .findFirst();
  }

  /** A budget without a selector covers no pod, and one with an empty selector covers all. */
  private void addBudget(String namespace, String name, Field budget) {
    Field selector = budget.get("spec").get("selector");
    if (selector.isPresent()) {
      budgets
          .computeIfAbsent(namespace, it -> new ArrayList<>())
          .add(
              new Budget(
                  name,
                  ConstraintsDecoder.labelSelector(selector),
                  budget.get("status").get("disruptionsAllowed").integer(0)));
    }
  }

  private Map<String, Long> allocatableOf(String node) {
    return allocatable.computeIfAbsent(node, it -> new HashMap<>());
  }

  private void addPod(String namespace, String name, Field pod) {
    String phase = pod.get("status").get("phase").text();
    if (phase.equals("Succeeded") || phase.equals("Failed")) {
      return;
    }
    pods.put(namespace + "/" + name, decoder.pod(pod, namespace));
  }
}
