package io.gpuusher.cluster.watch;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.informer.ResourceClient;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.cluster.json.Fields;
import io.gpuusher.cluster.object.ClaimDecoder;
import io.gpuusher.cluster.object.NodeDecoder;
import io.gpuusher.cluster.object.NodePoolDecoder;
import io.gpuusher.cluster.object.PodDecoder;
import io.gpuusher.cluster.object.Readers;
import io.gpuusher.cluster.object.ResourceSlice;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.FleetView;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Keeps a snapshot of the cluster current. While the API server is away the last one stays. */
public final class ClusterWatch implements FleetView, AutoCloseable {
  private static final int INFORMERS = 10;
  private static final String POOLS = "apis/karpenter.sh/v1/nodepools";
  private static final String DRA = "apis/resource.k8s.io/v1/";

  /** Bills rest on when pods were last known to exist, which is renewed with each watch. */
  private static final Duration POD_WATCH = Duration.ofSeconds(1);

  private static final Duration OTHER_WATCH = Duration.ofSeconds(10);

  private static final Fields WRITE_TIMES =
      Fields.of().and("metadata", Fields.of().and("managedFields", Fields.of("time")));

  private final SnapshotPublisher publisher = new SnapshotPublisher();
  private final FleetWriter writer;
  private final List<ResourceInformer> informers;

  /**
   * @param client from {@link KubernetesClients#connect}
   * @param namespace where the Leases of the agents and of our scheduler live
   * @param schedulerLease the name of the latter; empty for none
   */
  public ClusterWatch(
      KubernetesClient client,
      Readers readers,
      String namespace,
      String schedulerLease,
      Clock clock) {
    FleetState state =
        new FleetState(new FleetAssembler(readers, schedulerLease), publisher, INFORMERS);
    var renewals = new ObservedRenewals(clock);
    LeaseClock leaseClock = new LeaseClock();
    writer =
        new FleetWriter(
            state, () -> state.reviewLeases(leaseClock.at(clock.instant(), isConnected())));
    InformerSinks sinks = new InformerSinks(readers, writer, publisher::current);
    Runnable listed = () -> writer.submit(fleet -> fleet.informerListed(clock.instant()));
    record Resource(String path, Fields fields, ResourceInformer.Sink sink, Duration watchLength) {}
    informers =
        Stream.of(
                new Resource(
                    "api/v1/namespaces",
                    ResourceClient.METADATA,
                    sinks.byName(FleetAssembler::setNamespace),
                    OTHER_WATCH),
                new Resource(
                    "apis/node.k8s.io/v1/runtimeclasses",
                    ResourceClient.METADATA
                        .and("handler", Fields.ALL)
                        .and("scheduling", Fields.ALL),
                    sinks.byName(FleetAssembler::setRuntimeClass),
                    OTHER_WATCH),
                new Resource(
                    "apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases",
                    ResourceClient.LEASE,
                    sinks.byName(
                        (fleet, name, lease) -> fleet.setLease(name, renewals.dated(name, lease))),
                    OTHER_WATCH),
                new Resource(
                    DRA + "deviceclasses",
                    ResourceClient.METADATA.and("spec", Fields.of("extendedResourceName")),
                    sinks.deviceClasses(),
                    OTHER_WATCH),
                new Resource(
                    DRA + "resourceslices", ResourceSlice.FIELDS, sinks.slices(), OTHER_WATCH),
                new Resource(
                    DRA + "resourceclaimtemplates",
                    ClaimDecoder.FIELDS,
                    sinks.claims(true),
                    OTHER_WATCH),
                new Resource(
                    DRA + "resourceclaims", ClaimDecoder.FIELDS, sinks.claims(false), OTHER_WATCH),
                new Resource(
                    POOLS,
                    NodePoolDecoder.FIELDS,
                    sinks.byName(FleetAssembler::setNodePool),
                    OTHER_WATCH),
                new Resource("api/v1/nodes", NodeDecoder.FIELDS, sinks.nodes(), OTHER_WATCH),
                new Resource(
                    "api/v1/pods", PodDecoder.FIELDS.plus(WRITE_TIMES), sinks.pods(), POD_WATCH))
            .map(
                each ->
                    new ResourceInformer(
                        new ResourceClient(client, each.path(), each.fields()),
                        each.watchLength(),
                        each.path().startsWith(DRA) || each.path().equals(POOLS),
                        each.sink(),
                        listed,
                        clock))
            .toList();
  }

  /** Before {@link #start}. */
  public void addListener(FleetListener listener) {
    publisher.addListener(listener);
  }

  /** Completes with the first snapshot. It never fails: the informers keep trying. */
  public CompletableFuture<Fleet> start() {
    writer.start();
    informers.forEach(ResourceInformer::start);
    return publisher.first().copy();
  }

  @Override
  public Optional<Fleet> current() {
    return publisher.current();
  }

  /** Puts lessons that cannot be stored into the snapshots, until the store next changes. */
  public void setLessons(List<Lesson> lessons) {
    writer.submit(state -> state.update(fleet -> fleet.setLessons(lessons)));
  }

  public boolean isConnected() {
    return informers.stream().allMatch(ResourceInformer::isWatching);
  }

  /** False once the writer has died, after which the snapshot would never change again. */
  public boolean isAlive() {
    return writer.isAlive();
  }

  /** Why a list or watch is failing, if one is. */
  public Optional<String> failure() {
    return informers.stream().flatMap(informer -> informer.failure().stream()).findFirst();
  }

  @Override
  public void close() {
    informers.forEach(ResourceInformer::close);
    writer.close();
  }
}
