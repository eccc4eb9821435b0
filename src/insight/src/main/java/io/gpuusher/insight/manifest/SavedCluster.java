package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.KueueKind;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.io.BufferedReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A cluster that is read from files, such as the output of {@code kubectl get
 * nodes,pods,runtimeclasses,namespaces,leases -A -o yaml}. The commands use it to build the same
 * {@link Fleet} that the service builds from its watches.
 */
public final class SavedCluster {
  private static final String DRA = "resource.k8s.io";
  private static final Map<String, String> GROUPS =
      Map.of(
          "RuntimeClass",
          "node.k8s.io",
          "Lease",
          "coordination.k8s.io",
          "NodePool",
          "karpenter.sh",
          "PodDisruptionBudget",
          "policy",
          "CSINode",
          "storage.k8s.io",
          "ResourceSlice",
          DRA,
          "DeviceClass",
          DRA,
          ClaimDecoder.CLAIM,
          DRA,
          ClaimDecoder.TEMPLATE,
          DRA);
  private static final String KUBELET_LEASES = "kube-node-lease";

  /**
   * The CPU and memory of a node that states none. Real nodes always state both, so such a node is
   * a hand-written sketch and should not refuse pods for lack of them.
   */
  private static final long PLENTY = 1L << 46;

  private final Decoders readers;
  private final String podName;
  private final Inventory inventory;
  private final DetailsReader details;
  private final Map<String, NodeObject> nodes = new LinkedHashMap<>();
  private final Map<String, Pod> pods = new LinkedHashMap<>();
  private final Map<String, JsonNode> gpuPodJson = new HashMap<>();
  private final Map<String, JsonNode> referable = new HashMap<>();
  private final List<Consumer<FleetAssembler>> others = new ArrayList<>();
  private @Nullable Instant lastHeartbeat;
  private boolean onlyNodes = true;
  private boolean knowsLeases;

  /**
   * Creates an empty cluster. To save memory, it keeps the JSON only of pods named {@code podName},
   * so {@link #gpuPod} finds no others.
   */
  public SavedCluster(Decoders readers, String podName) {
    this.readers = readers;
    this.podName = podName;
    this.inventory = new Inventory(readers.pods());
    this.details = new DetailsReader(readers.resources());
  }

  /**
   * Adds a file's objects, which replace earlier objects of the same name. Throws {@link BadInput}
   * for a malformed file.
   */
  public void add(BufferedReader text) {
    SavedObject.refuseRepeated("kind", SavedObject.read(text, this::add));
  }

  private void add(SavedObject object) {
    Field field = object.field();
    Reference.Kind kind = Reference.Kind.named(object.kind()).orElse(null);
    if (kind != null) {
      referable.put(
          new Reference(kind, object.name()).pathIn(object.namespace("default")), field.node());
      return;
    }
    Optional<KueueKind> ofKueue = KueueKind.named(object.kind());
    if (ofKueue.isPresent() && object.isOf(KueueKind.GROUP)) {
      String key =
          ofKueue.get() == KueueKind.LOCAL_QUEUE
              ? object.namespace("default") + "/" + object.name()
              : object.name();
      others.add(fleet -> fleet.setKueueObject(ofKueue.get(), key, field));
      return;
    }
    // DRA objects, and workloads or quotas that follow nodes, do not show that the user also saved
    // pods and RuntimeClasses. So the files still count as holding only nodes.
    onlyNodes &=
        object.kind().equals("Node")
            || DRA.equals(GROUPS.get(object.kind()))
            || (!nodes.isEmpty()
                && (object.kind().equals("ResourceQuota")
                    || BuiltInWorkload.GROUPS.containsKey(object.kind())));
    if (!object.isOf(
        GROUPS.getOrDefault(
            object.kind(), BuiltInWorkload.GROUPS.getOrDefault(object.kind(), "")))) {
      return;
    }
    inventory.add(object.kind(), field);
    details.add(object.kind(), field);
    switch (object.kind()) {
      case "Node" ->
          nodes.put(object.name(), withDefaultCpuAndMemory(readers.nodes().decode(field)));
      case "Pod" -> addPod(field);
      case "RuntimeClass" -> others.add(fleet -> fleet.setRuntimeClass(object.name(), field));
      case "Namespace" -> others.add(fleet -> fleet.setNamespace(object.name(), field));
      case "Lease" -> addLease(object);
      case "NodePool" -> others.add(fleet -> fleet.setNodePool(object.name(), field));
      case "ResourceSlice" ->
          ResourceSlice.decode(field, readers.catalogue())
              .ifPresent(slice -> others.add(fleet -> fleet.setSlice(object.name(), slice)));
      case "DeviceClass" -> others.add(fleet -> fleet.setDeviceClass(object.name(), field));
      case ClaimDecoder.CLAIM, ClaimDecoder.TEMPLATE -> {
        String key = object.namespace("default") + "/" + object.name();
        ResourceClaim claim = readers.claims().decode(field);
        others.add(
            fleet ->
                fleet.changeClaims(key, all -> all.with(key, claim).listed(true).listed(false)));
      }
      default -> {}
    }
  }

  private void addPod(Field field) {
    Pod read = readers.pods().decode(field, "default");
    field.get("metadata").get("name").required();
    pods.put(read.key(), read.uid().isEmpty() ? read.withUid(read.key()) : read);
    if (read.mayBeGpuPod() && read.name().equals(podName)) {
      gpuPodJson.put(read.key(), field.node());
    }
  }

  private void addLease(SavedObject lease) {
    Instant renewed = lease.field().get("spec").get("renewTime").instant();
    knowsLeases = true;
    if (!lease.namespace("").equals(KUBELET_LEASES)) {
      others.add(fleet -> fleet.setLease(lease.name(), lease.field()));
    } else if (renewed != null && (lastHeartbeat == null || renewed.isAfter(lastHeartbeat))) {
      lastHeartbeat = renewed;
    }
  }

  public Optional<JsonNode> referenced(String namespace, Reference reference) {
    return Optional.ofNullable(referable.get(reference.pathIn(namespace)));
  }

  /**
   * Returns false if the files hold other objects but no nodes, which suggests the wrong file. An
   * empty list is accepted as a cluster without nodes.
   */
  public boolean listsNodes() {
    return (onlyNodes && others.isEmpty() && referable.isEmpty()) || !nodes.isEmpty();
  }

  /**
   * Returns whether the files describe only nodes, in which case nothing is known about the
   * cluster's RuntimeClasses.
   */
  public boolean hasOnlyNodes() {
    return onlyNodes;
  }

  /** Returns when the cluster was saved, estimated from the latest renewal of a kubelet's Lease. */
  public Optional<Instant> time() {
    return Optional.ofNullable(lastHeartbeat);
  }

  public ClusterDetails details(Fleet fleet) {
    return details.details(fleet);
  }

  public Inventory inventory() {
    return inventory;
  }

  public Optional<JsonNode> gpuPod(String namespace, String name) {
    return Optional.ofNullable(gpuPodJson.get(namespace + "/" + name));
  }

  /**
   * Returns the fleet as the service would have seen it at {@code now}.
   *
   * @param assumedClasses the RuntimeClasses that are assumed to exist if the files hold only
   *     nodes, each with a handler of the same name
   * @param schedulerLease the name of the scheduler's Lease, which is checked only if the files
   *     hold any Lease
   */
  public Fleet fleet(Collection<String> assumedClasses, String schedulerLease, Instant now) {
    var fleet = new FleetAssembler(readers, knowsLeases ? schedulerLease : "");
    others.forEach(object -> object.accept(fleet));
    assumedClasses.stream()
        .filter(name -> onlyNodes && !name.isEmpty())
        .forEach(
            name -> fleet.setRuntimeClass(name, Field.root(Json.object().put("handler", name))));
    fleet.expireLeases(now, change -> {});
    nodes.values().forEach(fleet::putNode);
    pods.values().forEach(fleet::putPod);
    return fleet.snapshot();
  }

  private static NodeObject withDefaultCpuAndMemory(NodeObject node) {
    Resources stated = node.allocatable();
    return node.withAllocatable(
        new Resources(
            stated.cpuMilli() == 0 ? PLENTY : stated.cpuMilli(),
            stated.memoryBytes() == 0 ? PLENTY : stated.memoryBytes(),
            stated.gpus()));
  }
}
