package io.gpuusher.cluster.watch;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.FleetView;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Keeps a snapshot of the cluster current. While the API server is away the last one stays. */
public final class ClusterWatch implements FleetView, AutoCloseable {
  private final SnapshotPublisher publisher = new SnapshotPublisher();
  private final FleetWriter writer;
  private final Informers informers;
  private final LeaseClock leaseClock = new LeaseClock();

  /**
   * @param client from {@link KubernetesClients#connect}
   * @param namespace where the Leases of the agents and of our scheduler live
   * @param schedulerLease the name of the latter; empty for none
   */
  public ClusterWatch(
      KubernetesClient client,
      Decoders readers,
      String namespace,
      String schedulerLease,
      Clock clock) {
    var state =
        new FleetState(new FleetAssembler(readers, schedulerLease), publisher, this::areEnough);
    writer = new FleetWriter(state, () -> state.reviewLeases(leaseTime(clock)));
    informers =
        new Informers(
            client,
            new InformerSinks(readers, writer, new BindingGate(publisher::current)),
            kind -> writer.submit(fleet -> fleet.informerListed(kind, clock.instant())),
            namespace,
            clock);
  }

  private boolean areEnough(Set<String> listed) {
    return informers.areEnough(listed);
  }

  /** Only the watch of Leases can hide a renewal, so no other watch stops their clock. */
  private Instant leaseTime(Clock clock) {
    return leaseClock.at(clock.instant(), informers.leasesAreCurrent());
  }

  /** Confirms every second that no change to pods was missed, as bills need. */
  public void paceForBilling() {
    informers.paceForBilling();
  }

  /**
   * How long each watch of pods lasts, and so how often {@link FleetListener#current} is called.
   */
  public Duration podWatchLength() {
    return informers.podPace().watchLength();
  }

  /** Before {@link #start}. */
  public void addListener(FleetListener listener) {
    publisher.addListener(listener);
  }

  /** Completes with the first snapshot. It never fails: the informers keep trying. */
  public CompletableFuture<Fleet> start() {
    writer.start();
    informers.all().forEach(ResourceInformer::start);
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

  /** Whether the watch of every required kind is known to be current. */
  public boolean isConnected() {
    return informers.requiredAreCurrent();
  }

  Stream<ResourceInformer> informers() {
    return informers.all();
  }

  /** False once the writer has died, after which the snapshot would never change again. */
  public boolean isAlive() {
    return writer.isAlive();
  }

  /** Why some kind, optional or not, has not been listed and is missing from the snapshots. */
  public Optional<String> failure() {
    return informers
        .all()
        .filter(informer -> !informer.hasListed())
        .flatMap(
            informer ->
                informer
                    .failure()
                    .or(() -> current().map(fleet -> "no answer to a list of " + informer.name()))
                    .stream())
        .findFirst();
  }

  @Override
  public void close() {
    informers.all().forEach(ResourceInformer::close);
    writer.close();
  }
}
