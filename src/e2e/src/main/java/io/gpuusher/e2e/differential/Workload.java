package io.gpuusher.e2e.differential;

import io.gpuusher.e2e.differential.PodPlan.Role;
import io.gpuusher.e2e.differential.PodPlan.Volume;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Wait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Acts as the users, the controllers and the kubelets of a batch's pools, on both sides at once.
 */
final class Workload {
  static final String CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
  static final String VOLUMES = "/api/v1/persistentvolumes";

  private static final Executor THREADS = task -> new Thread(task, "workload").start();
  private static final long ANNOTATION_MILLIS = 300;

  private final Api api;
  private final History history;
  private final long startMillis = History.nowMillis();
  private final Queue<CompletableFuture<Void>> steps = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> starts = new ConcurrentLinkedQueue<>();

  Workload(Api api, History history) {
    this.api = api;
    this.history = history;
  }

  /** Creates the volumes, the nodes and the running pods. */
  static void prepare(Api api, List<Twin> twins) {
    List<JsonNode> volumes = new ArrayList<>();
    List<JsonNode> claims = new ArrayList<>();
    List<JsonNode> nodes = new ArrayList<>();
    List<JsonNode> running = new ArrayList<>();
    for (Twin twin : twins) {
      for (PodPlan pod : twin.pods(Role.GPU)) {
        if (pod.volume == Volume.LOCAL) {
          volumes.add(twin.volume(pod));
        }
        if (pod.volume == Volume.LOCAL || pod.volume == Volume.FAILING) {
          claims.add(twin.claim(pod));
        }
      }
      twin.pool().nodes().forEach(node -> nodes.add(twin.node(node).json()));
      twin.pods(Role.RUNNING).forEach(pod -> running.add(twin.pod(pod)));
    }
    api.createAll(VOLUMES, volumes);
    api.createAll(CLAIMS, claims);
    api.createAll(Api.NODES, nodes);
    api.createAll(Api.PODS, running);
  }

  /** Starts to create the pool's pods. Its GPU pods are created one after the other, in order. */
  void start(Pool pool) {
    createInOrder(pool, pod -> pod.role == Role.GPU);
    createInOrder(pool, pod -> pod.role == Role.CPU || pod.role == Role.STUCK);
  }

  /** Runs a step at this time from the start, on a thread of its own. */
  void at(long millis, Runnable step) {
    after(startMillis + millis - History.nowMillis(), step);
  }

  /** Starts the pods that have been bound, and returns whether every step so far has finished. */
  boolean advance() {
    for (int count = starts.size(); count > 0; count--) {
      starts.remove().run();
    }
    // A step may add further steps before it ends, so the queue is taken from its head.
    while (!steps.isEmpty() && steps.element().isDone()) {
      steps.remove().join();
    }
    return steps.isEmpty();
  }

  private void after(long millis, Runnable step) {
    steps.add(
        CompletableFuture.runAsync(
            step, CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, THREADS)));
  }

  private void createInOrder(Pool pool, Predicate<PodPlan> which) {
    List<PodPlan> pods =
        pool.pods().stream()
            .filter(which)
            .sorted(Comparator.comparingLong(it -> it.createdMillis))
            .toList();
    at(
        0,
        () -> {
          for (PodPlan pod : pods) {
            sleepUntil(startMillis + pod.createdMillis);
            create(new Twin(pool, true), pod);
            create(new Twin(pool, false), pod);
          }
        });
  }

  private void create(Twin twin, PodPlan pod) {
    String name = twin.nameOf(pod);
    JsonNode json = twin.pod(pod);
    // The webhook fails closed while Usher is dead, and a controller would try again.
    Wait.until(
        name + " is admitted",
        () -> {
          Api.Answer answer = api.send("POST", Api.PODS, json);
          return !answer.message().contains("failed calling webhook")
              && !answer.orThrow().isEmpty();
        });
    if (pod.gatedMillis > 0) {
      after(pod.gatedMillis, () -> patch(name, "spec: {schedulingGates: null}"));
    }
    if (pod.annotatedLater) {
      after(
          ANNOTATION_MILLIS,
          () -> patch(name, "metadata: {annotations: {example.test/seen: 'yes'}}"));
    }
    if (pod.volume == Volume.FAILING) {
      after(pod.pendingMillis, () -> api.delete(CLAIMS + "/" + name));
    } else if (pod.linked) {
      starts.add(() -> startOnceBound(name, pod.pendingMillis));
    }
  }

  private void startOnceBound(String name, long millis) {
    if (history.of(name).stream().anyMatch(it -> !it.node().isEmpty())) {
      after(millis, () -> patch(name + "/status", "status: {phase: Running}"));
    } else {
      starts.add(() -> startOnceBound(name, millis));
    }
  }

  /** Patches a pod, and ignores a 404 because the pod may have been evicted meanwhile. */
  private void patch(String path, String yaml) {
    Api.Answer answer = api.send("PATCH", Api.PODS + "/" + path, Api.yaml(yaml));
    if (answer.status() != 404) {
      answer.orThrow();
    }
  }

  private static void sleepUntil(long millis) {
    while (History.nowMillis() < millis) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis - History.nowMillis()));
    }
  }

  static void pause(long millis) {
    sleepUntil(History.nowMillis() + millis);
  }
}
