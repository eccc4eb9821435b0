package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.FleetListener.Watched;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.events.journal.ChangeQueue;
import io.gpuusher.events.journal.Journal;
import io.gpuusher.events.outbox.Outbox;
import io.gpuusher.events.publish.EventSink;
import io.gpuusher.events.publish.Publisher;
import io.gpuusher.events.publish.Sender;
import io.gpuusher.events.publish.StreamEvents;
import io.gpuusher.events.transition.BatchBuilder;
import io.gpuusher.events.transition.PodDetails;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The real journal, outbox, sender and publisher, stepped by hand against a {@link World}. */
final class Replica {
  final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  final Path dataDir;
  long limitBytes = 64 << 20;
  int queue = 10_000;
  boolean watching = true;
  boolean reachesLease = true;
  boolean reachesKafka = true;
  Duration confirmationLag = Duration.ZERO;
  Outbox outbox;
  Journal journal;
  Sender sender;

  private final World world;
  private final String name;
  private ChangeQueue changeQueue;
  private Publisher publisher;
  private FleetBuilder fleet;
  private int heard;
  private Instant lastHeard;

  Replica(World world, String name) {
    this.world = world;
    this.name = name;
    this.dataDir = world.folder.resolve(name);
  }

  boolean isUp() {
    return outbox != null;
  }

  boolean isPublishing() {
    return isUp() && sender.isPublishing();
  }

  Replica start() {
    var metrics = new EventMetrics(meters);
    outbox = new Outbox(dataDir, limitBytes, world, metrics::storeFault);
    changeQueue = new ChangeQueue(world, queue, Duration.ofSeconds(1));
    var options = new BatchBuilder.Options("/clusters/test", new PodDetails(List.of("team")));
    journal = new Journal(changeQueue, outbox, options, (type, json) -> {});
    EventSink sink = world.topic.reachedWhile(() -> reachesKafka);
    sender =
        new Sender(
            outbox,
            sink,
            new StreamEvents(sink, options.source(), journal::running, world, metrics),
            world,
            metrics);
    publisher =
        new Publisher(
            name + outbox.id(), Duration.ofSeconds(10), world.leaseStore(), outbox, sender, world);
    changeQueue.synced(list());
    return this;
  }

  /**
   * Simulates expired watches. The replica lists again, and misses the changes since its last watch
   * event.
   */
  void relist() {
    changeQueue.relisting(Watched.PODS, lastHeard);
    changeQueue.relisting(Watched.NODES, lastHeard);
    list();
  }

  void round() {
    if (!isUp()) {
      return;
    }
    record();
    try {
      if (reachesLease && journal.hasStarted()) {
        publisher.step();
      }
      send();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  void record() {
    while (watching && heard < world.history.size()) {
      hear(world.history.get(heard++));
    }
    if (watching) {
      confirm(world.instant().minus(confirmationLag));
    }
    boolean more = true;
    while (more) {
      more = journal.step();
    }
  }

  void stop() {
    record();
    try {
      send();
      publisher.resign();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    outbox.close();
    outbox = null;
  }

  /** Simulates SIGKILL by leaving the outbox file exactly as it is at this moment. */
  void kill() {
    if (!isUp()) {
      return;
    }
    try {
      byte[] before = Files.exists(file()) ? Files.readAllBytes(file()) : null;
      outbox.close();
      outbox = null;
      if (before != null) {
        Files.write(file(), before);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void killWithDisk() {
    kill();
    try {
      Files.deleteIfExists(file());
      Files.deleteIfExists(dataDir.resolve("outbox.db-journal"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path file() {
    return dataDir.resolve("outbox.db");
  }

  double faults(String cause) {
    return meters.counter("usher.events.store.faults", "cause", cause).count();
  }

  private void send() throws InterruptedException {
    try {
      boolean more = true;
      while (more) {
        more = sender.step();
      }
    } catch (EventSink.Unavailable e) {
      assertThat(e).hasMessageMatching("down|refused|timed out|too large");
    }
  }

  private void confirm(Instant asOf) {
    lastHeard = lastHeard == null || asOf.isAfter(lastHeard) ? asOf : lastHeard;
    changeQueue.current(lastHeard, fleet.snapshot());
  }

  private Fleet list() {
    fleet = new FleetBuilder(Catalogue.BUILT_IN);
    world.nodes.values().forEach(fleet::putNode);
    world.pods.values().forEach(fleet::putPod);
    heard = world.history.size();
    confirm(world.instant());
    watching = true;
    Fleet snapshot = fleet.snapshot();
    changeQueue.listed(Watched.PODS, "" + world.version, snapshot);
    changeQueue.listed(Watched.NODES, "" + world.version, snapshot);
    return snapshot;
  }

  private void hear(World.Happening happening) {
    TrackedPod pod = happening.pod();
    Node node = happening.node();
    if (pod != null && happening.deleted()) {
      fleet.removePod(pod.uid());
      changeQueue.podDeleted(pod, false, fleet.snapshot());
    } else if (pod != null) {
      changeQueue.podChanged(fleet.putPod(pod), pod, fleet.snapshot());
    } else if (happening.deleted()) {
      fleet.removeNode(node.name());
      changeQueue.nodeChanged(node, null, fleet.snapshot());
    } else {
      changeQueue.nodeChanged(fleet.putNode(node), node, fleet.snapshot());
    }
  }
}
