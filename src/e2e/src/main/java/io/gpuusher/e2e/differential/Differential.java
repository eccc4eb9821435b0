package io.gpuusher.e2e.differential;

import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.e2e.differential.PodPlan.Role;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Runs the differential test. It starts one control plane with the stock scheduler and with
 * Usher's, runs batches on it in turn, and checks each by {@link Rules}.
 */
public final class Differential implements AutoCloseable {
  private static final String USHER = "usher";

  /** How much longer than the stock scheduler's slowest pod one of Usher's may wait. */
  private static final long EXTRA_DELAY_MILLIS = 5_000;

  /** How long the pods may take to settle after the last step, which may be Usher's restart. */
  private static final long SETTLING_MILLIS = 30_000;

  private static final long POLL_MILLIS = 100;

  private final Stage stage;
  private final List<ChildProcess> schedulers;
  private boolean nominations = true;

  public Differential() {
    // No controller runs here that would remove the finalizers of claims and volumes.
    stage =
        new Stage(
            new Sandbox(),
            settings(true),
            "--disable-admission-plugins=StorageObjectInUseProtection");
    ChildProcess starting = stage.usher().launch();
    schedulers =
        List.of(
            stage.plane().startScheduler(Schedulers.stock(PodSpec.DEFAULT_SCHEDULER)),
            stage
                .plane()
                .startScheduler(
                    Schedulers.withExtender(USHER, stage.usher().url("extender"), true)));
    createClasses();
    starting.awaitReady(stage.usher()::isReady);
    stage.registerWebhook();
  }

  /**
   * Runs a batch, and checks it for needless evictions, wrong refusals, delays and stale
   * nominations.
   */
  public Outcome run(Batch batch) {
    if (batch.nominations() != nominations) {
      nominations = batch.nominations();
      stage.usher().configure(settings(nominations));
      restartUsher();
    }
    List<Twin> twins =
        batch.pools().stream()
            .flatMap(pool -> Stream.of(new Twin(pool, false), new Twin(pool, true)))
            .toList();
    Outcome outcome;
    try (var history = new History(stage)) {
      Workload.prepare(stage.api(), twins);
      awaitCaches();
      long servedSince = play(batch, twins, history);
      outcome = judge(batch, twins, history, servedSince);
    }
    // The pending pods are deleted first, or they would be bound as the others make room.
    stage
        .api()
        .send("DELETE", Api.PODS + "?gracePeriodSeconds=0&fieldSelector=spec.nodeName%3D", null)
        .orThrow();
    stage.clear();
    stage.api().delete(Workload.CLAIMS);
    stage.api().delete(Workload.VOLUMES);
    return outcome;
  }

  /**
   * Runs one pool alone, and also checks that Usher binds pods at least half as fast as the stock
   * scheduler.
   */
  public Outcome race(Pool pool) {
    Outcome outcome = run(new Batch(List.of(pool), nominations, 0, OptionalLong.empty()));
    List<String> violations = new ArrayList<>(outcome.violations());
    if (outcome.usher().podsPerSecond() < outcome.stock().podsPerSecond() / 2) {
      violations.add(
          "%s: Usher bound %.1f pods a second, and the stock scheduler %.1f"
              .formatted(
                  pool.name(), outcome.usher().podsPerSecond(), outcome.stock().podsPerSecond()));
    }
    return new Outcome(
        violations,
        outcome.stock(),
        outcome.usher(),
        outcome.nominated(),
        outcome.missedPreemptCalls());
  }

  /**
   * Runs the workload until the pods have settled or the time is up. Returns the time since which
   * both sides have been serving without a break.
   */
  private long play(Batch batch, List<Twin> twins, History history) {
    var servedSince = new AtomicLong(History.nowMillis());
    if (batch.backlogMillis() > 0) {
      schedulers.forEach(it -> it.signal("STOP"));
    }
    var workload = new Workload(stage.api(), history);
    batch.pools().forEach(workload::start);
    workload.at(
        batch.backlogMillis(),
        () -> {
          schedulers.forEach(it -> it.signal("CONT"));
          servedSince.accumulateAndGet(History.nowMillis(), Math::max);
        });
    batch
        .deathMillis()
        .ifPresent(
            millis ->
                workload.at(
                    millis,
                    () -> {
                      restartUsher();
                      servedSince.accumulateAndGet(History.nowMillis(), Math::max);
                    }));
    long lastStepMillis = History.nowMillis();
    while (History.nowMillis() < lastStepMillis + SETTLING_MILLIS) {
      Workload.pause(POLL_MILLIS);
      if (!workload.advance()) {
        lastStepMillis = History.nowMillis();
      } else if (twins.stream()
          .map(twin -> new Rules(twin, history))
          .allMatch(it -> it.unsettled().isEmpty() && !it.hasPendingPreemptor())) {
        break;
      }
    }
    return servedSince.get();
  }

  private static Outcome judge(Batch batch, List<Twin> twins, History history, long servedSince) {
    List<String> violations = new ArrayList<>();
    List<Rules> stock = new ArrayList<>();
    List<Rules> usher = new ArrayList<>();
    for (Twin twin : twins) {
      var rules = new Rules(twin, history);
      violations.addAll(rules.wronglyRefused());
      violations.addAll(rules.unsettled());
      (twin.usher() ? usher : stock).add(rules);
    }
    Outcome.Side stockSide = sum(stock, servedSince);
    Outcome.Side usherSide = sum(usher, servedSince);
    // After Usher was killed, the scheduler backs off from its failed calls for up to 10 s.
    long allowed =
        stockSide.longestDelayMillis()
            + (batch.deathMillis().isPresent() ? SETTLING_MILLIS : EXTRA_DELAY_MILLIS);
    if (usherSide.longestDelayMillis() > allowed) {
      violations.add(
          "the batch from %s: a pod waited %d ms for Usher, and none more than %d ms for the stock scheduler"
              .formatted(
                  batch.pools().get(0).name(),
                  usherSide.longestDelayMillis(),
                  stockSide.longestDelayMillis()));
    }
    long nominated =
        usher.stream()
            .mapToLong(
                it -> it.count(Role.GPU, pod -> !pod.isDecided() && !pod.nominated().isEmpty()))
            .sum();
    long missed =
        usher.stream()
            .mapToLong(it -> it.count(Role.GPU, History.Version::missedPreemptCall))
            .sum();
    return new Outcome(violations, stockSide, usherSide, nominated, missed);
  }

  private static Outcome.Side sum(List<Rules> pools, long servedSince) {
    return new Outcome.Side(
        pools.stream().mapToLong(it -> it.count(Role.GPU, pod -> true)).sum(),
        pools.stream().mapToLong(it -> it.count(Role.GPU, pod -> !pod.node().isEmpty())).sum(),
        pools.stream()
            .flatMap(
                it ->
                    Stream.of(Role.values()).map(role -> it.count(role, History.Version::deleted)))
            .reduce(0L, Long::sum),
        pools.stream().mapToLong(it -> it.longestDelayMillis(servedSince)).max().orElse(0),
        pools.get(0).podsPerSecond());
  }

  /**
   * Waits until both schedulers know every node. Watches deliver in order, so a scheduler that
   * binds to the newest node has seen the others.
   */
  private void awaitCaches() {
    stage.addNodes(NodeJson.unlabelled("last", 0).untainted());
    for (String scheduler : List.of(PodSpec.DEFAULT_SCHEDULER, USHER)) {
      stage.submit(
          PodJson.of("probe-" + scheduler, 0)
              .spec(
                  "{schedulerName: %s, nodeSelector: {kubernetes.io/hostname: last}}"
                      .formatted(scheduler)));
      Wait.until(
          scheduler + " has seen every node",
          () -> !Stage.nodeOf(stage.api().get(Api.PODS + "/probe-" + scheduler)).isEmpty());
    }
  }

  private void restartUsher() {
    stage.usher().process().kill();
    stage.usher().start();
  }

  private void createClasses() {
    for (boolean urgent : List.of(false, true)) {
      for (boolean mayPreempt : List.of(false, true)) {
        stage
            .api()
            .create(
                "/apis/scheduling.k8s.io/v1/priorityclasses",
                Api.yaml(
                    "{metadata: {name: %s}, value: %d, preemptionPolicy: %s}"
                        .formatted(
                            Twin.priorityClass(urgent, mayPreempt),
                            urgent ? 100 : 0,
                            mayPreempt ? "PreemptLowerPriority" : "Never")));
      }
    }
    stage
        .api()
        .create(
            "/apis/storage.k8s.io/v1/storageclasses",
            Api.yaml(
                "{metadata: {name: %s}, provisioner: example.test/none, volumeBindingMode: WaitForFirstConsumer}"
                    .formatted(Twin.STORAGE_CLASS)));
  }

  private static String settings(boolean nominations) {
    return "{schedulerName: %s, extender: {alwaysPack: true, maxWaitMillis: 4000, nominationMinNodes: %d}}"
        .formatted(USHER, nominations ? 0 : 100_000);
  }

  @Override
  public void close() {
    stage.close();
  }
}
