package io.gpuusher.cluster.fleet;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.KueueKind;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.cluster.decode.NodePoolDecoder;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.decode.VolumeDecoder;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.history.History;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.needs.ModeLabel;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds {@link Fleet} snapshots from Kubernetes objects, which may arrive in any order. The watch
 * feeds it from the API server, and the commands from files or lists.
 *
 * <p>When one object affects another, as a ResourceSlice does its node or a claim its pod, this
 * class derives the other again. It is not thread-safe.
 */
public final class FleetAssembler {
  /** The state of an object before and after an update. {@code before} is null for a new object. */
  public record Change<T>(@Nullable T before, T after) {}

  private final Decoders decoders;
  private final Leases leases;
  private final FleetBuilder builder;
  private final Map<String, NodeObject> nodes = new HashMap<>();
  private final SliceIndex slices = new SliceIndex();
  private final PodsWithClaims podsWithClaims = new PodsWithClaims();
  private ClusterFacts cluster = ClusterFacts.NONE;

  /**
   * Creates an empty fleet. If {@code schedulerLease} is empty, the scheduler always counts as
   * alive.
   */
  public FleetAssembler(Decoders decoders, String schedulerLease) {
    this.decoders = decoders;
    this.leases = new Leases(schedulerLease);
    this.builder = new FleetBuilder(decoders.catalogue());
  }

  /**
   * Adds or updates a pod, and returns the change if it is a GPU pod. Of any other pod, only the
   * CPU and memory that it takes on its node are counted.
   */
  public Optional<Change<TrackedPod>> putPod(Pod read) {
    Pod pod = podsWithClaims.resolve(read, cluster.claims());
    if (!pod.isGpuPod()) {
      if (!pod.spec().claims().isEmpty()) {
        // The pod may have been given another kind of device in place of a GPU.
        builder.removePod(pod.uid());
        cluster = cluster.withClaims(cluster.claims().withPodWithoutGpus(pod.uid(), pod));
      }
      builder.book(pod);
      return Optional.empty();
    }
    forgetPodWithoutGpus(pod.uid());
    TrackedPod after = decoders.tracker().track(pod, cluster);
    return Optional.of(new Change<>(builder.putPod(after), after));
  }

  /** Removes a pod, and returns its last state if it was a GPU pod. */
  public @Nullable TrackedPod removePod(String uid) {
    podsWithClaims.remove(uid);
    forgetPodWithoutGpus(uid);
    return builder.removePod(uid);
  }

  /**
   * Returns the pod with this UID if it has claims but none for a GPU; see {@link
   * Claims#podsWithoutGpus}.
   */
  public Optional<Pod> podWithoutGpus(String uid) {
    return Optional.ofNullable(cluster.claims().podsWithoutGpus().get(uid));
  }

  private void forgetPodWithoutGpus(String uid) {
    if (podWithoutGpus(uid).isPresent()) {
      cluster = cluster.withClaims(cluster.claims().withPodWithoutGpus(uid, null));
    }
  }

  public Change<Node> putNode(NodeObject given) {
    NodeObject object = given.following(nodes.get(given.name()));
    nodes.put(object.name(), object);
    return put(
        slices.read(
            cluster.deadAgents().contains(object.name()) ? object.withDeadAgent() : object,
            decoders.nodeReader()));
  }

  /** Sets a ResourceSlice, or removes it if it is null. Returns the resulting changes to nodes. */
  public List<Change<Node>> setSlice(String name, @Nullable ResourceSlice slice) {
    return readAgain(slices.set(name, slice).stream());
  }

  public List<Change<Node>> setDeviceClass(String name, @Nullable Field object) {
    boolean serves =
        object != null
            && decoders.resources().deviceClasses().contains(name)
            && object.get("spec").get("extendedResourceName").text().equals(GpuResources.WHOLE);
    return readAgain(slices.setClass(name, serves).stream());
  }

  /**
   * Applies a change to the claim or template whose {@code namespace/name} is {@code key}, and
   * updates the pods that use it.
   */
  public void changeClaims(String key, UnaryOperator<Claims> change) {
    changeClaims(key, change, this::putPod);
  }

  /**
   * Applies such a change, but leaves it to {@code putAgain} to update each affected pod. The watch
   * uses this to notify its listeners of those pods.
   */
  public void changeClaims(String key, UnaryOperator<Claims> change, Consumer<Pod> putAgain) {
    cluster = cluster.withClaims(change.apply(cluster.claims()));
    builder.setClaim(key, cluster.claims().claims().get(key));
    podsWithClaims.changedBy(key, cluster.claims()).forEach(putAgain);
  }

  public void claimsListed(boolean templates) {
    cluster = cluster.withClaims(cluster.claims().listed(templates));
  }

  private List<Change<Node>> readAgain(Stream<String> names) {
    return names.flatMap(name -> Stream.ofNullable(nodes.get(name))).map(this::putNode).toList();
  }

  private Change<Node> put(Node read) {
    Node after = decoders.nodeReader().withLessons(read, cluster.lessons().on(read));
    return new Change<>(builder.putNode(after), after);
  }

  public @Nullable Node removeNode(String name) {
    nodes.remove(name);
    return builder.removeNode(name);
  }

  /** Sets a RuntimeClass. As in the other setters, a null object has been deleted. */
  public void setRuntimeClass(String name, @Nullable Field object) {
    cluster = cluster.withRuntimeClass(name, object == null ? null : runtimeClass(object));
  }

  public void setNodePool(String name, @Nullable Field object) {
    cluster =
        cluster.withPool(
            name, object == null ? null : new NodePoolDecoder(decoders).decode(object));
  }

  /**
   * Sets an object of Kueue, or removes it if null. A LocalQueue's key is {@code namespace/name}.
   */
  public void setKueueObject(KueueKind kind, String key, @Nullable Field object) {
    cluster = cluster.withQueues(kind.set(cluster.queues(), key, object, decoders));
  }

  /** Sets a PersistentVolumeClaim, whose key is {@code namespace/name}. */
  public void setVolumeClaim(String key, @Nullable Field object) {
    builder.changeVolumes(all -> all.withClaim(key, VolumeDecoder.volumeOf(object)));
  }

  public void setVolume(String name, @Nullable Field object) {
    builder.changeVolumes(all -> all.withVolume(name, VolumeDecoder.affinityOf(object)));
  }

  public void setNamespace(String name, @Nullable Field object) {
    ModeLabel before = cluster.modeLabelOf(name);
    cluster =
        cluster.withNamespace(
            name, object == null ? null : object.get("metadata").get("labels").textMap());
    if (!before.equals(cluster.modeLabelOf(name))) {
      snapshot().pods().stream()
          .map(TrackedPod::pod)
          .filter(pod -> pod.namespace().equals(name))
          .forEach(this::putPod);
    }
  }

  /**
   * Sets or removes a Lease. The Lease that stores the lessons takes effect at once; if it is
   * unreadable, the earlier lessons stay. The Lease of an agent or a scheduler takes effect at the
   * next {@link #expireLeases}.
   */
  public void setLease(String name, @Nullable Field object) {
    if (name.equals(LessonsJson.LEASE)) {
      try {
        StoredLessons stored =
            object == null
                ? StoredLessons.NONE
                : LessonsJson.read(
                    object.get("metadata").get("annotations").get(LessonsJson.ANNOTATION).text());
        setLessons(stored.lessons(), stored.images(), "");
        builder.restoreHistory(stored.history());
      } catch (BadInput e) {
        setLessons(
            cluster.lessons().all(), cluster.lessons().images(), String.valueOf(e.getMessage()));
      }
    } else if (object == null) {
      leases.remove(name);
    } else {
      leases.put(object);
    }
  }

  /**
   * Replaces the lessons by ones that could not be stored, until the store's Lease next changes.
   */
  public void setLessons(List<Lesson> lessons) {
    setLessons(lessons, cluster.lessons().images(), cluster.lessons().problem());
  }

  private void setLessons(List<Lesson> lessons, InspectedImages images, String problem) {
    Set<String> nodes = new HashSet<>(cluster.lessons().byNode().keySet());
    cluster = cluster.withLessons(Lessons.of(lessons, images, decoders.avoidsFailures(), problem));
    nodes.addAll(cluster.lessons().byNode().keySet());
    nodes.forEach(name -> builder.node(name).ifPresent(this::put));
  }

  /**
   * Applies the passing of time: Leases expire or come back, and the history of good runs advances.
   * Each node whose agent died or came back is given to {@code changed}.
   *
   * @return whether a new snapshot may differ from the last
   */
  public boolean expireLeases(Instant now, Consumer<Change<Node>> changed) {
    ClusterFacts before = cluster;
    Set<String> dead = leases.deadAgents(now);
    cluster = cluster.withLeases(leases.schedulerIsAlive(now), dead);
    readAgain(
            Stream.concat(before.deadAgents().stream(), dead.stream())
                .filter(node -> before.deadAgents().contains(node) != dead.contains(node)))
        .forEach(changed);
    boolean historyDue = builder.reviewHistory(now, decoders.failures().forgetAfter());
    return historyDue || !cluster.equals(before);
  }

  public Fleet snapshot() {
    History before = cluster.history();
    cluster = cluster.withHistory(builder.history());
    builder.podsAffectedBy(before, cluster.history()).forEach(this::putPod);
    builder.setCluster(cluster);
    return builder.snapshot();
  }

  private static RuntimeClass runtimeClass(Field object) {
    Field scheduling = object.get("scheduling");
    return new RuntimeClass(
        object.get("handler").text(),
        scheduling.get("nodeSelector").textMap(),
        scheduling.get("tolerations").map(ConstraintsDecoder::toleration));
  }
}
