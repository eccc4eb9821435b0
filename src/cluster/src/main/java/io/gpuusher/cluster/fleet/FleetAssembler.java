package io.gpuusher.cluster.fleet;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.cluster.decode.NodePoolDecoder;
import io.gpuusher.cluster.decode.ResourceSlice;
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

/** Turns objects into snapshots, in whatever order they come. It belongs to one thread. */
public final class FleetAssembler {
  /** {@code before} is null for a new one. */
  public record Change<T>(@Nullable T before, T after) {}

  private final Decoders readers;
  private final Leases leases;
  private final FleetBuilder builder;
  private final Map<String, NodeObject> nodes = new HashMap<>();
  private final SliceIndex slices = new SliceIndex();
  private final PodsWithClaims claimHolders = new PodsWithClaims();
  private ClusterFacts cluster = ClusterFacts.NONE;

  /** With an empty {@code schedulerLease}, the scheduler counts as alive. */
  public FleetAssembler(Decoders readers, String schedulerLease) {
    this.readers = readers;
    this.leases = new Leases(schedulerLease);
    this.builder = new FleetBuilder(readers.catalogue());
  }

  /** Empty for a pod without GPUs. */
  public Optional<Change<TrackedPod>> putPod(Pod read) {
    Pod pod = claimHolders.resolve(read, cluster.claims());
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
    TrackedPod after = readers.tracker().track(pod, cluster);
    return Optional.of(new Change<>(builder.putPod(after), after));
  }

  /** Returns the pod, if it was a GPU pod. */
  public @Nullable TrackedPod removePod(String uid) {
    claimHolders.remove(uid);
    forgetPodWithoutGpus(uid);
    return builder.removePod(uid);
  }

  /** One of {@link Claims#podsWithoutGpus}. */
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
            readers.nodeReader()));
  }

  /** Null removes it, as it does a class. Returns the nodes that this changes. */
  public List<Change<Node>> setSlice(String name, @Nullable ResourceSlice slice) {
    return readAgain(slices.set(name, slice).stream());
  }

  public List<Change<Node>> setDeviceClass(String name, @Nullable Field object) {
    boolean serves =
        object != null
            && readers.resources().deviceClasses().contains(name)
            && object.get("spec").get("extendedResourceName").text().equals(GpuResources.WHOLE);
    return readAgain(slices.setClass(name, serves).stream());
  }

  /** For a change to the claim or template {@code namespace/name}. */
  public void changeClaims(String key, UnaryOperator<Claims> change) {
    changeClaims(key, change, this::putPod);
  }

  /** The same for a caller that itself puts each pod whose claims now say something else. */
  public void changeClaims(String key, UnaryOperator<Claims> change, Consumer<Pod> putAgain) {
    cluster = cluster.withClaims(change.apply(cluster.claims()));
    claimHolders.changedBy(key, cluster.claims()).forEach(putAgain);
  }

  public void claimsListed(boolean templates) {
    cluster = cluster.withClaims(cluster.claims().listed(templates));
  }

  private List<Change<Node>> readAgain(Stream<String> names) {
    return names.flatMap(name -> Stream.ofNullable(nodes.get(name))).map(this::putNode).toList();
  }

  private Change<Node> put(Node read) {
    Node after = readers.nodeReader().withLessons(read, cluster.lessons().on(read));
    return new Change<>(builder.putNode(after), after);
  }

  public @Nullable Node removeNode(String name) {
    nodes.remove(name);
    return builder.removeNode(name);
  }

  /** Null removes it, here and below. */
  public void setRuntimeClass(String name, @Nullable Field object) {
    cluster = cluster.withRuntimeClass(name, object == null ? null : runtimeClass(object));
  }

  public void setNodePool(String name, @Nullable Field object) {
    cluster =
        cluster.withPool(name, object == null ? null : new NodePoolDecoder(readers).decode(object));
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

  /** That of an agent or a scheduler counts from the next {@link #expireLeases}. */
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

  /** For lessons that cannot be stored. */
  public void setLessons(List<Lesson> lessons) {
    setLessons(lessons, cluster.lessons().images(), cluster.lessons().problem());
  }

  private void setLessons(List<Lesson> lessons, InspectedImages images, String problem) {
    Set<String> nodes = new HashSet<>(cluster.lessons().byNode().keySet());
    cluster = cluster.withLessons(Lessons.of(lessons, images, readers.avoidsFailures(), problem));
    nodes.addAll(cluster.lessons().byNode().keySet());
    nodes.forEach(name -> builder.node(name).ifPresent(this::put));
  }

  /**
   * Returns whether any Lease has expired or come back, and reports the nodes which that changes.
   * It also advances the history, and returns true if that may change.
   */
  public boolean expireLeases(Instant now, Consumer<Change<Node>> changed) {
    ClusterFacts before = cluster;
    Set<String> dead = leases.deadAgents(now);
    cluster = cluster.withLeases(leases.schedulerIsAlive(now), dead);
    readAgain(
            Stream.concat(before.deadAgents().stream(), dead.stream())
                .filter(node -> before.deadAgents().contains(node) != dead.contains(node)))
        .forEach(changed);
    boolean historyDue = builder.reviewHistory(now, readers.failures().forgetAfter());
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
