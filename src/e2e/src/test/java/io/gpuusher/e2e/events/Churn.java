package io.gpuusher.e2e.events;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Seeded pods that are created, mostly bound, sometimes finished, and deleted. */
final class Churn implements AutoCloseable {
  private final Api api;
  private final String path;
  private final List<String> nodes;
  private final Random random;
  private final ExecutorService pool = Executors.newFixedThreadPool(6);

  /** The steps that remain for each pod that is not deleted yet. */
  private final List<Deque<Runnable>> lives = new ArrayList<>();

  private int created;

  Churn(Api api, String namespace, List<String> nodes, Random random) {
    this.api = api;
    this.path = Api.pods(namespace);
    this.nodes = nodes;
    this.random = random;
  }

  int created() {
    return created;
  }

  /**
   * Adds pods, and advances each pod by up to {@code steps} steps, so that some are created and
   * deleted within one call.
   */
  void advance(int newPods, int steps) {
    for (int i = 0; i < newPods; i++) {
      lives.add(plan("pod-" + created++));
    }
    List<CompletableFuture<Void>> running = new ArrayList<>();
    for (Deque<Runnable> life : lives) {
      int count = Math.min(life.size(), 1 + random.nextInt(steps));
      List<Runnable> due = Stream.generate(life::removeFirst).limit(count).toList();
      running.add(CompletableFuture.runAsync(() -> due.forEach(Runnable::run), pool));
    }
    lives.removeIf(Deque::isEmpty);
    running.forEach(CompletableFuture::join);
  }

  void deleteAll() {
    while (!lives.isEmpty()) {
      advance(0, 4);
    }
  }

  private Deque<Runnable> plan(String name) {
    String node = nodes.get(random.nextInt(nodes.size()));
    PodJson pod = PodJson.of(name, 1 + random.nextInt(4));
    int kind = random.nextInt(10);
    Deque<Runnable> life = new ArrayDeque<>();
    life.add(() -> api.create(path, (kind < 4 ? pod.spec("nodeName: " + node) : pod).json()));
    if (kind >= 4 && kind < 9) {
      life.add(() -> bind(api, path, name, node));
    }
    if (kind == 0 || kind == 4) {
      life.add(() -> api.patch(path + "/" + name + "/status", "status: {phase: Succeeded}"));
    }
    life.add(() -> api.delete(path + "/" + name));
    return life;
  }

  static void bind(Api api, String pods, String name, String node) {
    api.create(
        pods + "/" + name + "/binding",
        Api.yaml("{metadata: {name: %s}, target: {name: %s}}".formatted(name, node)));
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}
