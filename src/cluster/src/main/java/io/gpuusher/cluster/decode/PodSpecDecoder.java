package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.EffectiveRequest;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Decodes a pod's spec for {@link PodDecoder}. An instance accumulates state, so it serves one pod.
 */
final class PodSpecDecoder {
  private static final Fields CONTAINER =
      Fields.of("name", "image", "command", "args", "restartPolicy", "resources", "envFrom")
          .and("env", Fields.of("name", "value", "valueFrom"));
  static final Fields FIELDS =
      Fields.of(
              "nodeName",
              "schedulerName",
              "runtimeClassName",
              "priority",
              "nodeSelector",
              "affinity",
              "topologySpreadConstraints",
              "tolerations",
              "overhead",
              "resources",
              "resourceClaims",
              "schedulingGroup",
              "workloadRef")
          .and("volumes", Fields.of("name", "emptyDir", "hostPath", "ephemeral"))
          .and("schedulingGates", Fields.of("name"))
          .and("ephemeralContainers", Fields.of("name").and("env", Fields.of("name")))
          .and("containers", CONTAINER)
          .and("initContainers", CONTAINER);

  /** Kubeflow's training operator sets this variable to the number of pods in a job. */
  private static final String GROUP_SIZE = "PET_NNODES";

  private static final int MAX_VARIABLES = 32;
  private static final List<String> NO_DEVICES = List.of("void", "none");

  private final GpuResources resources;
  private final boolean stored;
  private final DeviceClassRequests byClass;
  private final List<Container> containers = new ArrayList<>();
  private final EffectiveRequest cpu = new EffectiveRequest();
  private final EffectiveRequest memory = new EffectiveRequest();
  private final Map<String, Field> statuses = new HashMap<>();
  private boolean resizeInfeasible;
  private String modelSource = "";

  /**
   * Creates a decoder for one pod.
   *
   * @param stored whether the API server has stored the pod. The watch keeps such a pod, so its
   *     values are shared with equal pods to save memory. A pod under admission is dropped at once.
   */
  PodSpecDecoder(GpuResources resources, boolean stored) {
    this.resources = resources;
    this.stored = stored;
    this.byClass = new DeviceClassRequests(resources);
  }

  PodSpec decode(Field spec, Field status) {
    for (String list : List.of("initContainerStatuses", "containerStatuses")) {
      status.get(list).items().forEach(it -> statuses.put(it.get("name").text(), it));
    }
    for (Field condition : status.get("conditions").items()) {
      resizeInfeasible |= condition.get("reason").text().equals("Infeasible");
    }
    List<Field> inits = spec.get("initContainers").items();
    List<Field> apps = spec.get("containers").items();
    inits.forEach(this::noteModelSource);
    apps.forEach(this::noteModelSource);
    for (int i = 0; i < inits.size(); i++) {
      add(
          inits.get(i),
          inits.get(i).get("restartPolicy").text().equals("Always")
              ? Container.Kind.SIDECAR
              : Container.Kind.INIT,
          i);
    }
    for (int i = 0; i < apps.size(); i++) {
      add(apps.get(i), Container.Kind.APP, i);
    }
    Field own = spec.get("resources").get("requests");
    Field overhead = spec.get("overhead");
    GpuDemand demand = byClass.mark(GpuDemand.of(containers));
    List<PodClaim> claims = PodClaimsDecoder.decode(spec, status);
    boolean gpuPod = demand.total() > 0 || !claims.isEmpty();
    String nodeName = spec.get("nodeName").text();
    return new PodSpec(
        gpuPod ? shared(List.copyOf(containers)) : List.of(),
        shared(demand),
        (own.get("cpu").isPresent() ? own.get("cpu").millis() : cpu.total())
            + overhead.get("cpu").millis(),
        (own.get("memory").isPresent() ? own.get("memory").units() : memory.total())
            + overhead.get("memory").units(),
        (int) spec.get("priority").integer(0),
        shared(nodeName),
        shared(spec.get("schedulerName").text()),
        shared(spec.get("runtimeClassName").text()),
        gpuPod || nodeName.isEmpty() || ConstraintsDecoder.hasRequiredAntiAffinity(spec)
            ? shared(ConstraintsDecoder.decode(spec, resources))
            : NodeConstraints.NONE,
        !spec.get("schedulingGates").items().isEmpty(),
        podGroup(spec),
        claims,
        gpuPod ? shared(localVolumes(spec)) : List.of());
  }

  private <T> T shared(T value) {
    return stored ? SharedValues.of(value) : value;
  }

  /**
   * Returns the name of the pod's gang. Kubernetes 1.35 has it in {@code workloadRef}, and later
   * versions in {@code schedulingGroup}.
   */
  private static String podGroup(Field spec) {
    Field workload = spec.get("workloadRef");
    return workload.isPresent()
        ? String.join(
            "/",
            workload.get("name").text(),
            workload.get("podGroup").text(),
            workload.get("podGroupReplicaKey").text())
        : spec.get("schedulingGroup").get("podGroupName").text();
  }

  /**
   * Returns the names of the volumes that stay on the node or end with the pod. An emptyDir in
   * memory, which most GPU pods mount at /dev/shm, holds no more than the pod's own memory does.
   */
  private static List<String> localVolumes(Field spec) {
    List<String> names = new ArrayList<>();
    for (Field volume : spec.get("volumes").items()) {
      Field emptyDir = volume.get("emptyDir");
      if (volume.get("hostPath").isPresent()
          || volume.get("ephemeral").isPresent()
          || (emptyDir.isPresent() && !emptyDir.get("medium").text().equals("Memory"))) {
        names.add(volume.get("name").text());
      }
    }
    return List.copyOf(names);
  }

  private void add(Field container, Container.Kind kind, int index) {
    Field requests = container.get("resources").get("requests");
    Field limits = container.get("resources").get("limits");
    // The API server defaults a pod's missing requests to its limits, but not those of a template.
    Function<String, Field> requested =
        name -> requests.get(name).isPresent() ? requests.get(name) : limits.get(name);
    cpu.add(kind, held(container, "cpu", requested, Field::millis));
    memory.add(kind, held(container, "memory", requested, Field::units));

    Map<String, Long> gpus = new HashMap<>();
    for (Field amounts : List.of(requests, limits)) {
      for (String name : amounts.keys()) {
        if (resources.includes(name)) {
          gpus.computeIfAbsent(name, gpu -> requested.apply(gpu).units());
        }
      }
    }
    gpus.values().removeIf(amount -> amount == 0);
    byClass.rename(kind, gpus);

    boolean mayUseGpus = !gpus.isEmpty() || container.get("resources").get("claims").isPresent();
    Map<String, String> env = new HashMap<>();
    // Most CUDA images set NVIDIA_VISIBLE_DEVICES=all. The device plugin overrides that only for a
    // container that requests GPUs. The last entry of `env` overrides the image, the plugin and
    // `envFrom`.
    boolean mayExceedAllocation = gpus.isEmpty();
    for (Field variable : container.get("env").items()) {
      String name = variable.get("name").text();
      if (name.equals(Container.VISIBLE_DEVICES)) {
        mayExceedAllocation = !NO_DEVICES.contains(variable.get("value").text());
      }
      if (mayUseGpus
          && env.size() < MAX_VARIABLES
          && (CudaVariables.isRead(name) || name.equals(GROUP_SIZE))) {
        env.put(name, variable.get("value").text());
      }
    }

    containers.add(
        new Container(
            container.get("name").text(),
            kind,
            index,
            container.get("image").text(),
            Map.copyOf(gpus),
            Map.copyOf(env),
            mayUseGpus ? launch(container) : Launch.NONE,
            mayExceedAllocation,
            mayUseGpus ? ContainerDigest.of(container, gpus) : "",
            mayUseGpus ? ContainerDigest.ofCommand(container) : ""));
  }

  /**
   * Returns the amount of a resource that kube-scheduler counts for the container. During an
   * in-place resize that is the larger of the old and new amounts, or the old one if the resize is
   * infeasible.
   */
  private long held(
      Field container,
      String resource,
      Function<String, Field> requested,
      ToLongFunction<Field> amount) {
    long wanted = amount.applyAsLong(requested.apply(resource));
    Field status = statuses.get(container.get("name").text());
    if (status == null || !status.get("resources").isPresent()) {
      return wanted;
    }
    long actual =
        Math.max(
            amount.applyAsLong(status.get("resources").get("requests").get(resource)),
            amount.applyAsLong(status.get("allocatedResources").get(resource)));
    return resizeInfeasible ? actual : Math.max(wanted, actual);
  }

  /** KServe fetches a model by an init container, or keeps it in a sidecar's image, a modelcar. */
  private void noteModelSource(Field container) {
    String name = container.get("name").text();
    if (name.equals("storage-initializer")) {
      modelSource = container.get("args").item(0).text();
    } else if (name.equals("modelcar")) {
      modelSource = "oci://" + container.get("image").text();
    }
  }

  private Launch launch(Field container) {
    Launch launch =
        Launch.of(
            container.get("command").map(Field::text),
            container.get("args").map(Field::text),
            container
                .get("env")
                .map(
                    it ->
                        new Launch.Variable(
                            it.get("name").text(),
                            it.get("valueFrom").isPresent() ? null : it.get("value").text())));
    return modelSource.isEmpty() ? launch : launch.withModelSource(modelSource);
  }
}
