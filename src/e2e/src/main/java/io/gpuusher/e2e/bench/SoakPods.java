package io.gpuusher.e2e.bench;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.AwkwardPods;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.StreamStage;
import io.gpuusher.sandbox.ControlPlane;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Creates and ends the pods of a {@link Soak} run in every way that affects a bill, and records
 * when each really held its GPUs.
 */
final class SoakPods {
  private static final int CONNECTIONS = 6;

  /**
   * The true history of a pod that held GPUs. The pod ended between {@code endedAfter} and {@code
   * endedBefore}.
   */
  record Life(String uid, int gpus, Instant placed, Instant endedAfter, Instant endedBefore) {}

  private enum End {
    DELETED,
    SUCCEEDED,
    NODE_DELETED,
    EVICTED,
    LOST_WITHOUT_A_TIME,
    /**
     * A DRA pod that succeeds and is kept, while its claim is deleted and its template is replaced
     * by one for more GPUs.
     */
    TEMPLATE_REPLACED,
    CANCELLED
  }

  private record Plan(
      String name, int gpus, String node, End end, boolean hugeOwner, Duration length) {}

  private record Running(Plan plan, String uid, Instant placed, Instant due) {}

  private final Api api;
  private final String path;
  private final String claims;
  private final String templates;
  private final Random random;
  private final Queue<Running> running = new ConcurrentLinkedQueue<>();
  private final Queue<Life> lives = new ConcurrentLinkedQueue<>();
  private int planned;

  SoakPods(Api api, String namespace, Random random) {
    this.api = api;
    this.path = Api.pods(namespace);
    this.claims = DraJson.API + "/namespaces/" + namespace + "/resourceclaims";
    this.templates = DraJson.API + "/namespaces/" + namespace + "/resourceclaimtemplates";
    this.random = random;
  }

  synchronized int created() {
    return planned;
  }

  List<Life> lives() {
    return List.copyOf(lives);
  }

  /** Creates {@code count} pods, and ends the pods that are due. */
  synchronized void advance(int count, Instant now) {
    List<Runnable> work = new ArrayList<>();
    running.removeIf(pod -> pod.due().isBefore(now) && work.add(() -> end(pod)));
    Stream.generate(this::plan)
        .limit(count)
        .forEach(plan -> work.add(() -> running.add(create(plan))));
    Rounds.inParallel(CONNECTIONS, work.size(), index -> work.get(index).run());
  }

  /** Runs an outage of the API server, and keeps pods from being created or ended meanwhile. */
  synchronized void pausedFor(Runnable outage) {
    outage.run();
  }

  /**
   * Backs etcd up, creates some pods and restores the backup, so that those pods vanish without a
   * deletion.
   */
  synchronized void undoneBy(ControlPlane plane) {
    Runnable restore = plane.backUp();
    List<Running> undone = Stream.generate(this::plan).limit(30).map(this::create).toList();
    Rounds.pause(Duration.ofSeconds(3));
    Instant before = Instant.now();
    restore.run();
    undone.forEach(pod -> record(pod, before));
  }

  /** Plans the next pod. One pod in twenty may live long enough to outlast several faults. */
  private Plan plan() {
    int longest = random.nextInt(20) == 0 ? 90_000 : 8_000;
    return new Plan(
        "pod-" + planned++,
        1 + random.nextInt(4),
        StreamStage.NODES.get(random.nextInt(StreamStage.NODES.size())),
        End.values()[random.nextInt(End.values().length)],
        planned % 400 == 100,
        Duration.ofMillis(random.nextInt(longest)));
  }

  private Running create(Plan plan) {
    boolean claimed = plan.end() == End.TEMPLATE_REPLACED;
    PodJson pod =
        AwkwardPods.withInit(claimed ? withClaim(plan) : PodJson.of(plan.name(), plan.gpus()));
    if (plan.end() != End.CANCELLED) {
      pod.spec("nodeName: " + plan.node());
    }
    JsonNode made =
        api.create(path, (plan.hugeOwner() ? AwkwardPods.withHugeOwner(pod) : pod).json())
            .get("metadata");
    if (claimed) {
      api.patch(
          path + "/" + plan.name() + "/status",
          "status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: %s}]}"
              .formatted(plan.name()));
    }
    return new Running(
        plan,
        made.get("uid").asString(),
        Instant.parse(made.get("creationTimestamp").asString()),
        Instant.now().plus(plan.length()));
  }

  /** Does the work of the claim controller and the scheduler, which do not run here. */
  private PodJson withClaim(Plan plan) {
    String request = DraJson.request(GpuResources.DRIVER, plan.gpus());
    api.create(templates, DraJson.template(plan.name(), request));
    var claim = (ObjectNode) api.create(claims, DraJson.claim(plan.name(), request));
    List<String> devices = IntStream.range(0, plan.gpus()).mapToObj(i -> "gpu-" + i).toList();
    String status = claims + "/" + plan.name() + "/status";
    api.send("PUT", status, DraJson.allocated(claim, plan.node(), devices)).orThrow();
    return PodJson.of(plan.name(), 0).claimFrom(plan.name());
  }

  private void replaceTemplate(String name) {
    api.delete(claims + "/" + name);
    api.delete(templates + "/" + name);
    api.create(templates, DraJson.template(name, DraJson.request(GpuResources.DRIVER, 8)));
  }

  private void end(Running pod) {
    String own = path + "/" + pod.plan().name();
    Instant before = Instant.now();
    Instant second = before.truncatedTo(ChronoUnit.SECONDS);
    String status =
        switch (pod.plan().end()) {
          case DELETED, CANCELLED -> "";
          case SUCCEEDED, TEMPLATE_REPLACED ->
              "status: {phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {exitCode: 0, finishedAt: '%s'}}}]}"
                  .formatted(second);
          case NODE_DELETED -> AwkwardPods.Loss.NODE_DELETED.status(pod.placed(), second);
          case EVICTED -> AwkwardPods.Loss.EVICTED.status(pod.placed(), second);
          case LOST_WITHOUT_A_TIME -> AwkwardPods.Loss.EVICTED.status(pod.placed(), null);
        };
    if (status.isEmpty()) {
      api.delete(own);
      record(pod, before);
    } else {
      api.patch(own + "/status", status);
      record(pod, before);
      if (pod.plan().end() == End.TEMPLATE_REPLACED) {
        replaceTemplate(pod.plan().name());
      } else {
        api.delete(own);
      }
    }
  }

  private void record(Running pod, Instant endedAfter) {
    if (pod.plan().end() != End.CANCELLED) {
      lives.add(new Life(pod.uid(), pod.plan().gpus(), pod.placed(), endedAfter, Instant.now()));
    }
  }
}
