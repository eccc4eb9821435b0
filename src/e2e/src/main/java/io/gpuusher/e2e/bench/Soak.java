package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.AwkwardPods;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.Relay;
import io.gpuusher.e2e.stage.SecondApiServer;
import io.gpuusher.e2e.stage.StreamStage;
import io.gpuusher.e2e.stage.StreamStage.Replica;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A soak test of the event stream. It runs pods past two replicas while it injects faults into the
 * replicas, Kafka and the control plane, and then has {@link Audit} check the billed GPU time.
 */
final class Soak {
  private static final String NAME = "soak";
  private static final Duration TICK = Duration.ofMillis(250);

  private record Fault(String name, Consumer<Random> strike) {}

  private final StreamStage stage;
  private final Sizes sizes;
  private final SoakPods pods;
  private final AtomicInteger struck = new AtomicInteger();
  private volatile boolean loading = true;

  /** The result of a run. {@code violations} is empty if the audit found nothing wrong. */
  record Result(Report report, List<String> violations) {}

  private Soak(StreamStage stage, Sizes sizes) {
    this.stage = stage;
    this.sizes = sizes;
    pods = new SoakPods(stage.api, NAME, new Random(sizes.seed));
  }

  static Result run(Sizes sizes) {
    try (var stage = new StreamStage()) {
      return new Soak(stage, sizes).run();
    }
  }

  private Result run() {
    stage.start(NAME, stage.replicas);
    stage.api.create(Api.pods(NAME), PodJson.of("deep", 0).json());
    stage.api.patchText(Api.pods(NAME) + "/deep", AwkwardPods.deepManagedFields());
    List<Runnable> parts =
        List.of(this::load, () -> strike(replicaFaults(), 1), () -> strike(serverFaults(), 2));
    Rounds.inParallel(
        parts.size(),
        parts.size(),
        index -> {
          try {
            parts.get(index).run();
          } finally {
            loading = false;
          }
        });
    pods.advance(0, Instant.MAX);
    awaitAllSent();
    return audit();
  }

  private void load() {
    int each = (int) Math.max(1, sizes.soakRate * TICK.toMillis() / 1000);
    while (loading && pods.created() < sizes.soakPods) {
      Instant began = Instant.now();
      pods.advance(each, began);
      LockSupport.parkNanos(Duration.between(Instant.now(), began.plus(TICK)).toNanos());
    }
  }

  /** Injects each fault once in a seeded order, and repeats that until the load ends. */
  private void strike(List<Fault> faults, int lane) {
    var random = new Random(sizes.seed * 31 + lane);
    List<Fault> due = new ArrayList<>();
    while (loading) {
      if (due.isEmpty()) {
        due.addAll(faults);
      }
      Fault fault = due.remove(random.nextInt(due.size()));
      Rounds.progress("%,d pods: %s".formatted(pods.created(), fault.name()));
      fault.strike().accept(random);
      struck.incrementAndGet();
      pause(random, 6 * lane * lane);
    }
  }

  private List<Fault> replicaFaults() {
    return List.of(
        new Fault("the publisher is killed", random -> restart(List.of(publisher()), random)),
        new Fault("both are killed", random -> restart(stage.replicas, random)),
        new Fault(
            "the publisher alone loses Kafka",
            random -> {
              Relay relay = publisher().toKafka();
              relay.cut();
              Rounds.pause(Duration.ofSeconds(12));
              relay.mend();
            }),
        new Fault(
            "the connections to the API server go silent",
            random -> {
              stage.replicas.forEach(replica -> replica.toApi().silence());
              Rounds.pause(Duration.ofSeconds(12));
            }),
        new Fault(
            "the publisher's disk takes no write, and it is killed",
            random -> {
              Replica replica = publisher();
              replica.failWrites(true);
              pause(random, 6);
              restart(List.of(replica), random);
            }));
  }

  private List<Fault> serverFaults() {
    return List.of(
        new Fault(
            "the broker is killed",
            random -> {
              stage.kafka.stop();
              pause(random, 15);
              stage.kafka.start();
            }),
        new Fault(
            "the API server is killed",
            random ->
                pods.pausedFor(
                    () -> {
                      stage.plane.stopApiServer();
                      stage.plane.startApiServer();
                    })),
        new Fault("the replicas' API server loses etcd", random -> lagBehind()),
        new Fault("etcd is restored", random -> pods.undoneBy(stage.plane)));
  }

  /**
   * Moves the replicas to a second API server and cuts it off from etcd, while pods go on changing
   * through the first.
   */
  private void lagBehind() {
    try (SecondApiServer server = stage.secondApiServer()) {
      server.serve(stage.replicas);
      pause(Duration.ofSeconds(6));
      server.loseEtcd();
      server.takeNoNewConnections();
      pause(Duration.ofSeconds(15));
    }
  }

  /**
   * Returns the publishing replica, or the first replica if none publishes, as while the API server
   * is down.
   */
  private Replica publisher() {
    return stage.replicas.stream()
        .filter(Replica::isPublishing)
        .findFirst()
        .orElse(stage.replicas.get(0));
  }

  private void restart(List<Replica> replicas, Random random) {
    replicas.forEach(replica -> replica.usher().process().kill());
    pause(random, 5);
    replicas.forEach(replica -> replica.usher().launch());
    replicas.forEach(replica -> replica.usher().process().awaitReady(replica.usher()::isReady));
  }

  /**
   * Waits until Kafka has every event. Watches deliver in order, so a replica that has seen one
   * final pod has recorded everything before it.
   */
  private void awaitAllSent() {
    String last =
        stage
            .api
            .create(Api.pods(NAME), PodJson.of("last", 1).json())
            .at("/metadata/uid")
            .asString();
    for (Replica replica : stage.replicas) {
      Usher usher = replica.usher();
      Wait.until(
          "each has seen the end",
          () ->
              usher.metric("usher_pods", "waiting") == 1
                  && usher.metric("usher_pods", "placed") == 0);
    }
    Wait.until(
        "the last pod is told",
        () -> events("--no-follow", "-o", "json", "--type", "observed").contains(last));
    Wait.until(
        "all is sent",
        () ->
            stage.replicas.stream()
                .allMatch(replica -> replica.usher().metric("usher_events_outbox_depth") == 0));
  }

  private Result audit() {
    var audit = new Audit(new Records(stage.kafka, NAME).events().stream(), pods.lives());
    List<String> violations = new ArrayList<>(audit.violations());
    long summed =
        Json.MAPPER
            .readTree(events("--usage", "-o", "json"))
            .get("usage")
            .valueStream()
            .mapToLong(line -> line.get("gpuSeconds").asLong())
            .sum();
    if (summed != audit.billedSeconds()) {
      violations.add(
          "--usage sums %d GPU seconds, and the events %d"
              .formatted(summed, audit.billedSeconds()));
    }
    Report report =
        new Report("Soak, seed " + sizes.seed)
            .row("pod lifetimes", pods.created())
            .row("faults", struck.get());
    return new Result(audit.addTo(report), violations);
  }

  private String events(String... arguments) {
    Usher usher = stage.replicas.get(0).usher();
    return usher
        .command("events", "--config", usher.configFile())
        .withAll(List.of(arguments))
        .run(Duration.ofMinutes(2))
        .orThrow();
  }

  private void pause(Random random, int mostSeconds) {
    pause(Duration.ofMillis(random.nextInt(mostSeconds * 1000)));
  }

  /** Sleeps for this long, or until the load ends. */
  private void pause(Duration length) {
    long end = System.nanoTime() + length.toNanos();
    while (loading && System.nanoTime() - end < 0) {
      Rounds.pause(TICK);
    }
  }
}
