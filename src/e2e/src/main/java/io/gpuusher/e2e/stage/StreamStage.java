package io.gpuusher.e2e.stage;

import static java.util.Objects.requireNonNull;

import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * The setting of the event stream's tests: a control plane with three GPU nodes, Kafka, and two
 * replicas that are not started yet. Each replica connects to both servers through its own {@link
 * Relay}s, so that a test can cut off one replica alone.
 */
public final class StreamStage implements AutoCloseable {
  public static final List<String> NODES = List.of("t4", "a100", "h100");

  /** A replica, and the relays through which it connects to the API server and to Kafka. */
  public record Replica(Usher usher, Relay toApi, Relay toKafka) {
    public boolean isPublishing() {
      return usher.process().isAlive() && usher.metric("usher_events_publisher") == 1;
    }

    /**
     * Makes all of the replica's writes to files fail, or work again. This needs Linux's prlimit.
     */
    public void failWrites(boolean failing) {
      Command.of(
              "prlimit",
              "--pid",
              usher.process().pid(),
              failing ? "--fsize=0:" : "--fsize=unlimited:")
          .run(Duration.ofMinutes(1))
          .orThrow();
    }
  }

  public final Sandbox sandbox = new Sandbox();
  public final ControlPlane plane;
  public final Api api;
  public final Kafka kafka;
  public final List<Replica> replicas;

  public StreamStage() {
    List<Integer> ports = List.of(Loopback.freePort(), Loopback.freePort());
    List<Relay> toKafka = ports.stream().map(Relay::new).toList();
    CompletableFuture<Kafka> starting =
        CompletableFuture.supplyAsync(
            () ->
                sandbox.startKafka(
                    broker -> {
                      for (int i = 0; i < ports.size(); i++) {
                        Kafka.addListener(
                            broker,
                            "RELAYED" + i,
                            "PLAINTEXT",
                            ports.get(i),
                            toKafka.get(i).address());
                      }
                    }));
    plane = sandbox.startControlPlane();
    api = new Api(sandbox, plane);
    Stream.of(NodeJson.t4("t4", 8), NodeJson.a100("a100", 8), NodeJson.h100("h100", 8))
        .forEach(node -> api.create(Api.NODES, node.json()));
    kafka = starting.join();
    replicas = toKafka.stream().map(this::replica).toList();
  }

  /** Starts replicas with a namespace, a Lease, a topic and an outbox of the given name. */
  public void start(String name, List<Replica> which) {
    api.send("POST", Api.NAMESPACES, Api.yaml("metadata: {name: " + name + "}"));
    which.forEach(replica -> configure(replica, name).launch());
    which.forEach(replica -> replica.usher().process().awaitReady(replica.usher()::isReady));
    publisher(which);
  }

  public Usher configure(Replica replica, String name) {
    Usher usher = replica.usher();
    usher.configure(
        "{namespace: %s, events: {topic: %<s, dataDir: '%s', leaseSeconds: 3, kafka: {bootstrap.servers: '%s'}}}"
            .formatted(name, usher.dataDir().resolve(name), replica.toKafka().address()));
    return usher;
  }

  public SecondApiServer secondApiServer() {
    return new SecondApiServer(plane);
  }

  /** Waits until one of the replicas is the publisher, and returns that replica. */
  public Replica publisher(List<Replica> among) {
    var found = new AtomicReference<Replica>(among.get(0));
    Wait.until(
        "a replica publishes",
        () -> {
          Optional<Replica> publishing = among.stream().filter(Replica::isPublishing).findFirst();
          publishing.ifPresent(found::set);
          return publishing.isPresent();
        });
    return requireNonNull(found.get());
  }

  @Override
  public void close() {
    sandbox.close();
    replicas.forEach(replica -> List.of(replica.toApi(), replica.toKafka()).forEach(Relay::close));
  }

  private Replica replica(Relay toKafka) {
    var toApi = new Relay(URI.create(plane.url()).getPort());
    Path kubeconfig = plane.kubeconfig(plane.adminToken(), "https://" + toApi.address());
    return new Replica(new Usher(sandbox, kubeconfig, ""), toApi, toKafka);
  }
}
