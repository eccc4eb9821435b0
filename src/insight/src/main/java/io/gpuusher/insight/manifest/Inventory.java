package io.gpuusher.insight.manifest;

import static java.util.Objects.requireNonNull;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.cluster.workload.KueueWorkload;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The objects that {@code usher doctor} and {@code usher explain} read in addition to the {@link
 * Fleet}: workloads' pod templates, GPU quotas, and pods that may use GPUs without requesting them.
 * The service does not watch these objects.
 */
public final class Inventory {
  private static final Set<String> NO_DEVICES = Set.of("", "void", "none");

  /**
   * A bound pod that requests no GPU but may still see some.
   *
   * @param namesDevices true if the pod sets {@code NVIDIA_VISIBLE_DEVICES} itself, and false if
   *     only its image may set it
   */
  public record PodWithoutRequest(Pod pod, boolean namesDevices) {}

  private final PodDecoder decoder;
  private final List<Pod> templates = new ArrayList<>();
  private final List<PodWithoutRequest> withoutRequest = new ArrayList<>();
  private final List<GpuQuota> quotas = new ArrayList<>();

  public Inventory(PodDecoder decoder) {
    this.decoder = decoder;
  }

  /**
   * Keeps the object if it is of interest, which most are not. Throws {@link BadInput} for a
   * malformed object.
   */
  public void add(String kind, Field object) {
    if (kind.equals("ResourceQuota")) {
      GpuQuota.of(object, "default").forEach(quotas::add);
    } else if (kind.equals("Pod")) {
      addPod(object);
    } else if (BuiltInWorkload.GROUPS.containsKey(kind)) {
      var workload = new BuiltInWorkload(kind, object);
      Pod template = workload.pod(decoder, "default");
      if (template.mayBeGpuPod() && !workload.hasEnded()) {
        templates.add(new KueueWorkload(kind, object).queued(template, workload.replicas()));
      }
    }
  }

  /**
   * Keeps a pod that may see GPUs without requesting any. Pods of DaemonSets are skipped, because
   * the device plugin, the exporters and Usher's agent see every GPU by design.
   */
  private void addPod(Field object) {
    List<Optional<String>> devices =
        object.get("spec").get("containers").map(Inventory::visibleDevices);
    boolean named =
        devices.stream().flatMap(Optional::stream).anyMatch(it -> !NO_DEVICES.contains(it));
    boolean byClass =
        devices.contains(Optional.empty())
            && object.get("spec").get("runtimeClassName").isPresent();
    if ((named || byClass)
        && object.get("metadata").get("ownerReferences").items().stream()
            .noneMatch(it -> it.get("kind").text().equals("DaemonSet"))) {
      Pod pod = decoder.decode(object, "default");
      if (!pod.mayBeGpuPod() && pod.holdsResources()) {
        withoutRequest.add(new PodWithoutRequest(pod, named));
      }
    }
  }

  private static Optional<String> visibleDevices(Field container) {
    return container.get("env").items().stream()
        .filter(
            it ->
                it.get("name").text().equals(Container.VISIBLE_DEVICES)
                    && !it.get("valueFrom").isPresent())
        .map(it -> it.get("value").text())
        .reduce((earlier, later) -> later);
  }

  /**
   * Returns the GPU pod templates of the workloads that have no unfinished pod. Each template is
   * named after its workload.
   */
  public List<Pod> dormant(Fleet fleet) {
    Set<String> owners = new HashSet<>();
    for (TrackedPod tracked : fleet.pods()) {
      Pod.Owner owner = tracked.pod().owner();
      if (owner != null && !tracked.pod().status().finished()) {
        String key = tracked.pod().namespace() + "/" + owner.name();
        owners.add(owner.kind() + " " + key);
        // A Deployment's ReplicaSet and a CronJob's Job are named after their owner plus a suffix,
        // so removing the suffix gives the workload's name.
        owners.add(
            (owner.kind().equals("Job")
                    ? "CronJob "
                    : owner.kind().equals("ReplicaSet") ? "Deployment " : "")
                + key.replaceFirst("-[^-/]*$", ""));
      }
    }
    return templates.stream()
        .map(fleet.cluster().claims()::resolve)
        .filter(it -> it.isGpuPod() && !owners.contains(nameOf(it)))
        .toList();
  }

  /** Returns the name of the template's workload, such as {@code CronJob ml/retrain}. */
  public static String nameOf(Pod template) {
    return requireNonNull(template.owner()).kind() + " " + template.key();
  }

  public List<PodWithoutRequest> podsWithoutRequest() {
    return withoutRequest;
  }

  public List<GpuQuota> quotas() {
    return quotas;
  }
}
