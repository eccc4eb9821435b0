package io.gpuusher.cluster.watch;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.KueueKind;
import io.gpuusher.cluster.decode.NodeDecoder;
import io.gpuusher.cluster.decode.NodePoolDecoder;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.decode.VolumeDecoder;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.informer.Pace;
import io.gpuusher.cluster.informer.ResourceClient;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.format.json.Fields;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The informer of each kind of object. Some kinds are required. The others belong to APIs that a
 * cluster may lack, DRA, Karpenter and Kueue, and the service works on while any of those fails.
 */
final class Informers {
  private static final String DRA = "apis/resource.k8s.io/v1/";
  private static final Fields WRITE_TIMES =
      Fields.of().and("metadata", Fields.of().and("managedFields", Fields.of("time")));

  /**
   * If a pod's end is missed, the pod is billed until the watch was last known to be current. So
   * with billing on, that is confirmed every second.
   */
  private static final Pace BILLED_PODS = Pace.every(1);

  private static final Pace PODS = Pace.every(10);

  /** A stale watch must be noticed before the scheduler's Lease of 15 s seems to expire. */
  private static final Pace LEASES = Pace.every(5);

  /**
   * With billing on, these watches must not lag either: a pod's events name its node, devices and
   * namespace labels as they were when it was bound.
   */
  private static final Pace BILLED_OTHERS =
      new Pace(Duration.ofSeconds(10), Duration.ofSeconds(25));

  private static final Pace OTHERS = Pace.every(30);

  /** How long the first snapshot waits for an optional kind that delivers nothing. */
  private static final Duration OPTIONAL_WAIT = Duration.ofSeconds(5);

  private final KubernetesClient client;
  private final Consumer<String> onFirstList;
  private final Clock clock;
  private final ResourceInformer leases;
  private final List<ResourceInformer> required;
  private final List<ResourceInformer> optional;
  private final List<ResourceInformer> volumes;
  private boolean watchesVolumes;
  private volatile boolean billing;
  private long requiredMissingAt = System.nanoTime();

  Informers(
      KubernetesClient client,
      InformerSinks sinks,
      Consumer<String> onFirstList,
      String namespace,
      Clock clock) {
    this.onFirstList = onFirstList;
    this.client = client;
    this.clock = clock;
    var renewals = new ObservedRenewals(clock);
    leases =
        required(
            "apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases",
            ResourceClient.LEASE,
            sinks.byName((fleet, name, lease) -> fleet.setLease(name, renewals.dated(name, lease))),
            () -> LEASES);
    required =
        List.of(
            leases,
            required(
                "api/v1/namespaces",
                ResourceClient.METADATA,
                sinks.byName(FleetAssembler::setNamespace),
                this::otherPace),
            required(
                "apis/node.k8s.io/v1/runtimeclasses",
                ResourceClient.METADATA.and("handler", Fields.ALL).and("scheduling", Fields.ALL),
                sinks.byName(FleetAssembler::setRuntimeClass),
                () -> OTHERS),
            required("api/v1/nodes", NodeDecoder.FIELDS, sinks.nodes(), this::otherPace),
            required(
                "api/v1/pods", PodDecoder.FIELDS.plus(WRITE_TIMES), sinks.pods(), this::podPace));
    optional =
        List.of(
            optional(
                DRA + "deviceclasses",
                ResourceClient.METADATA.and("spec", Fields.of("extendedResourceName")),
                sinks.deviceClasses(),
                () -> OTHERS),
            optional(DRA + "resourceslices", ResourceSlice.FIELDS, sinks.slices(), this::otherPace),
            optional(
                DRA + "resourceclaimtemplates",
                ClaimDecoder.FIELDS,
                sinks.claims(true),
                this::otherPace),
            optional(
                DRA + "resourceclaims", ClaimDecoder.FIELDS, sinks.claims(false), this::otherPace),
            optional(
                "apis/karpenter.sh/v1/nodepools",
                NodePoolDecoder.FIELDS,
                sinks.byName(FleetAssembler::setNodePool),
                () -> OTHERS),
            kueue(KueueKind.RESOURCE_FLAVOR, sinks),
            kueue(KueueKind.CLUSTER_QUEUE, sinks),
            kueue(KueueKind.LOCAL_QUEUE, sinks));
    volumes =
        List.of(
            optional(
                "api/v1/persistentvolumeclaims",
                VolumeDecoder.CLAIM_FIELDS,
                sinks.byKey(FleetAssembler::setVolumeClaim),
                () -> OTHERS),
            optional(
                "api/v1/persistentvolumes",
                VolumeDecoder.VOLUME_FIELDS,
                sinks.byKey(FleetAssembler::setVolume),
                () -> OTHERS));
  }

  /**
   * Starts to watch volumes and their claims, unless that has been done. No snapshot waits for
   * them, because an unknown volume only costs its pod a nomination.
   */
  void watchVolumes() {
    if (!watchesVolumes) {
      watchesVolumes = true;
      volumes.forEach(ResourceInformer::start);
    }
  }

  void close() {
    Stream.concat(all(), volumes.stream()).forEach(ResourceInformer::close);
  }

  private ResourceInformer kueue(KueueKind kind, InformerSinks sinks) {
    return optional(
        kind.path(),
        KueueKind.FIELDS,
        sinks.byKey((fleet, key, object) -> fleet.setKueueObject(kind, key, object)),
        () -> OTHERS);
  }

  void paceForBilling() {
    billing = true;
  }

  Pace podPace() {
    return billing ? BILLED_PODS : PODS;
  }

  /** Returns the informers that run from the start. */
  Stream<ResourceInformer> all() {
    return Stream.concat(required.stream(), optional.stream());
  }

  boolean requiredAreCurrent() {
    return required.stream().allMatch(ResourceInformer::isCurrent);
  }

  boolean leasesAreCurrent() {
    return leases.isCurrent();
  }

  /**
   * Returns whether the first snapshot may be published, given the kinds whose first list is
   * complete. An optional kind is awaited while its objects keep arriving, but not if its list
   * fails, is throttled or hangs. The writer's thread asks at least twice a second.
   */
  boolean areEnough(Set<String> listed) {
    if (!required.stream().allMatch(it -> listed.contains(it.name()))) {
      requiredMissingAt = System.nanoTime();
      return false;
    }
    boolean waited = System.nanoTime() - requiredMissingAt > OPTIONAL_WAIT.toNanos();
    return optional.stream()
        .allMatch(
            it ->
                listed.contains(it.name())
                    || (waited && it.idleFor().compareTo(OPTIONAL_WAIT) > 0));
  }

  private Pace otherPace() {
    return billing ? BILLED_OTHERS : OTHERS;
  }

  private ResourceInformer required(
      String path, Fields fields, ResourceInformer.Sink sink, Supplier<Pace> pace) {
    return informer(new ResourceClient(client, path, fields), false, sink, pace);
  }

  private ResourceInformer optional(
      String path, Fields fields, ResourceInformer.Sink sink, Supplier<Pace> pace) {
    return informer(new ResourceClient(client, path, fields), true, sink, pace);
  }

  private ResourceInformer informer(
      ResourceClient source, boolean isOptional, ResourceInformer.Sink sink, Supplier<Pace> pace) {
    return new ResourceInformer(
        source, pace, isOptional, sink, () -> onFirstList.accept(source.name()), clock);
  }
}
