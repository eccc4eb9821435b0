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

/**
 * Lists and watches the cluster, and offers it as an immutable {@link Fleet} snapshot to the rest
 * of the service. While the API server is unreachable, the last snapshot stays available. The
 * package's documentation describes the threads and the guarantees.
 */
public final class ClusterWatch implements FleetView, AutoCloseable {
  private final FleetState state;
  private final FleetWriter writer;
  private final Informers informers;
  private final LeaseClock leaseClock = new LeaseClock();
  private volatile int leastNodesForVolumes = Integer.MAX_VALUE;

  /**
   * Creates a watch that sends no request until {@link #start}.
   *
   * @param client a client from {@link KubernetesClients#connect}
   * @param namespace the namespace that holds the Leases of the agents and of our scheduler
   * @param schedulerLease the name of our scheduler's Lease, or empty if there is none
   */
  public ClusterWatch(
      KubernetesClient client,
      Decoders decoders,
      String namespace,
      String schedulerLease,
      Clock clock) {
    state = new FleetState(new FleetAssembler(decoders, schedulerLease), this::areEnough);
    writer = new FleetWriter(state, () -> tick(clock));
    informers =
        new Informers(
            client,
            new InformerSinks(decoders, writer, new BindingGate(state::current)),
            kind -> writer.submit(fleet -> fleet.informerListed(kind, clock.instant())),
            namespace,
            clock);
  }

  private void tick(Clock clock) {
    state.reviewLeases(leaseTime(clock));
    if (current().filter(fleet -> fleet.nodes().size() >= leastNodesForVolumes).isPresent()) {
      informers.watchVolumes();
    }
  }

  /** Also watches persistent volumes, for nominations, once the cluster has this many nodes. */
  public void watchVolumesFrom(int nodes) {
    leastNodesForVolumes = nodes;
  }

  private boolean areEnough(Set<String> listed) {
    return informers.areEnough(listed);
  }

  /**
   * Returns the time by which Leases expire. Only a failing watch of Leases can hide a renewal, so
   * no other watch stops this clock.
   */
  private Instant leaseTime(Clock clock) {
    return leaseClock.at(clock.instant(), informers.leasesAreCurrent());
  }

  /**
   * Shortens the watches, so that a missed change to a pod is noticed within seconds. Billing from
   * the event stream needs that precision, and it costs more requests.
   */
  public void paceForBilling() {
    informers.paceForBilling();
  }

  /**
   * Returns how long each watch of pods lasts, which is how often {@link FleetListener#current} is
   * called.
   */
  public Duration podWatchLength() {
    return informers.podPace().watchLength();
  }

  /** Adds a listener, which is called on the writer's thread. Call this before {@link #start}. */
  public void addListener(FleetListener listener) {
    state.addListener(listener);
  }

  /**
   * Starts the threads, and returns a future of the first snapshot. The future never fails, because
   * the informers retry for ever.
   */
  public CompletableFuture<Fleet> start() {
    writer.start();
    informers.all().forEach(ResourceInformer::start);
    return state.first();
  }

  @Override
  public Optional<Fleet> current() {
    return state.current();
  }

  /**
   * Replaces the lessons in this replica's snapshots until the store next changes. Lessons normally
   * arrive through the watch of Leases; this is only for a replica that cannot use the store.
   */
  public void useUnstoredLessons(List<Lesson> lessons) {
    writer.submit(it -> it.update(fleet -> fleet.setLessons(lessons)));
  }

  /** Whether the watch of every required kind is known to be current. */
  public boolean isConnected() {
    return informers.requiredAreCurrent();
  }

  Stream<ResourceInformer> informers() {
    return informers.all();
  }

  /**
   * Returns false if the writer's thread has died, after which the snapshot would never change
   * again.
   */
  public boolean isAlive() {
    return writer.isAlive();
  }

  /**
   * Returns why some kind of object, required or optional, has not been listed yet. Returns empty
   * if nothing has gone wrong.
   */
  public Optional<ResourceInformer.Failure> failure() {
    return informers
        .all()
        .filter(informer -> !informer.hasListed())
        .flatMap(informer -> failureOf(informer).stream())
        .findFirst();
  }

  /**
   * Returns the informer's failure. An informer whose first list has merely not been answered also
   * counts as failed, once a snapshot has been published without its kind.
   */
  private Optional<ResourceInformer.Failure> failureOf(ResourceInformer informer) {
    var silence = new ResourceInformer.Failure("no answer to a list of " + informer.name(), false);
    return informer.failure().or(() -> current().map(fleet -> silence));
  }

  @Override
  public void close() {
    informers.close();
    writer.close();
  }
}
