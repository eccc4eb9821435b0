package io.gpuusher.e2e.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.admission.affinity.AffinityCase;
import io.gpuusher.core.admission.affinity.DeviceSelectors;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.DraJson.Gpu;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Sandbox;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Generated needs against a grid of cards and drivers, described by labels and by slices. */
class SelectorsIT {
  private static final List<Gpu> GPUS =
      Stream.of(
              "470.82.1 11.4.0",
              "535.104.5 12.2.0",
              "550.54.15 12.4.0",
              "550.120.0 12.4.0",
              "570.86.15 12.8.0",
              "580.65.6 13.0.0")
          .map(it -> it.split(" ", -1))
          .flatMap(
              driver ->
                  Stream.of(
                          "Tesla V100-SXM2-32GB,7.0.0,32768",
                          "Tesla T4,7.5.0,15360",
                          "NVIDIA A100-SXM4-40GB,8.0.0,40537",
                          "NVIDIA GeForce RTX 3090,8.6.0,24576",
                          "NVIDIA L4,8.9.0,23034",
                          "NVIDIA H100 80GB HBM3,9.0.0,81559",
                          "NVIDIA B200,10.0.0,183359",
                          "NVIDIA GeForce RTX 5090,12.0.0,32607",
                          "Next year's \\ card,13.0.0,81920")
                      .map(it -> it.split(",", -1))
                      .map(
                          card ->
                              new Gpu(
                                  card[0], card[1], Long.parseLong(card[2]), driver[0], driver[1])))
          .toList();

  private static final List<String> IMAGES =
      List.of(
          "example.test/app:1",
          "vllm/vllm-openai:v0.11.0",
          "vllm/vllm-openai:v0.8.5",
          "pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime",
          "pytorch/pytorch:2.9.0-cuda13.0-cudnn9-runtime",
          "nvcr.io/nvidia/pytorch:25.01-py3",
          "nvidia/cuda:12.4.1-runtime-ubuntu22.04");

  private final DraFleet world = new DraFleet();

  private static PodJson pod(int seed) {
    AffinityCase needs = AffinityCase.of(seed * 7919L);
    PodJson pod = PodJson.of("p" + seed, 0).image(IMAGES.get(seed % IMAGES.size()));
    needs.annotations().forEach(pod::needs);
    needs.env().forEach(pod::env);
    return seed % 3 == 0 ? pod.args("--model", "meta-llama/Llama-3.1-8B-Instruct") : pod;
  }

  @Test
  void slicesGiveTheSameVerdictsAsLabels() {
    for (int at = 0; at < GPUS.size(); at++) {
      Gpu gpu = GPUS.get(at);
      world
          .node("sliced-" + at, gpu)
          .node(
              NodeJson.of(
                      "labelled-" + at,
                      1,
                      gpu.product().replace(' ', '-'),
                      gpu.capability(),
                      gpu.memoryMiB())
                  .driver(gpu.driver(), gpu.cuda()));
    }
    Set<Effect> effects = EnumSet.noneOf(Effect.class);
    for (int seed = 0; seed < 100; seed++) {
      Function<String, Verdict> withLimit = world.verdicts(pod(seed).limit(GpuResources.WHOLE, 1));
      Function<String, Verdict> withClaim = world.verdicts(pod(seed).claimFrom("one"));
      for (int at = 0; at < GPUS.size(); at++) {
        Verdict byLabels = withLimit.apply("labelled-" + at);
        assertThat(withClaim.apply("sliced-" + at))
            .as("seed %d on %s", seed, GPUS.get(at))
            .isEqualTo(byLabels);
        byLabels.reasons().forEach(it -> effects.add(it.effect()));
      }
    }
    assertThat(effects)
        .contains(Effect.REFUSES, Effect.HIGH_DOUBT, Effect.MEDIUM_DOUBT, Effect.LOW_DOUBT);
  }

  /** A claim for all devices with adminAccess is given exactly those that its selector takes. */
  @Test
  void kubernetesSelectsTheGpusThatTheRulesPass() {
    List<Gpu> gpus = new ArrayList<>(GPUS);
    gpus.addAll(List.of(new Gpu("", "", 0, "", ""), new Gpu("Tesla T4", "", 0, "570.86.15", "")));
    gpus.add(new Gpu("NVIDIA GB10", "12.1.0", 0, "580.65.6", "13.0.0"));
    Fleet empty = world.fleet();
    IntStream.range(0, gpus.size()).forEach(at -> world.node("gpu-" + at, gpus.get(at)));
    try (var sandbox = new Sandbox()) {
      ControlPlane plane = sandbox.startControlPlane();
      Api api = new Api(sandbox, plane);
      DraJson.install(api);
      api.patch(
          Api.NAMESPACES + "/default",
          "metadata: {labels: {resource.kubernetes.io/admin-access: 'true'}}");
      plane.startScheduler(Schedulers.stock(PodSpec.DEFAULT_SCHEDULER));
      // A claim takes at most 32 devices, and one that matches none waits.
      List<List<Integer>> halves =
          List.of(
              IntStream.range(0, 28).boxed().toList(),
              IntStream.range(28, gpus.size()).boxed().toList());
      for (int half = 0; half < 2; half++) {
        api.create(Api.NODES, NodeJson.unlabelled("half-" + half, 0).untainted().json());
        ObjectNode slice =
            DraJson.slice("half-" + half, halves.get(half).stream().map(gpus::get).toList());
        if (half == 1) {
          // The GB10 shares the host's memory, and its driver publishes a capacity of zero.
          int last = halves.get(half).size() - 1;
          slice.withObject("/spec/devices/" + last + "/capacity/memory").put("value", "0");
        }
        api.create(DraJson.SLICES, slice);
      }
      for (int seed = 0; seed < 24; seed++) {
        int half = seed % 2;
        PodJson pod = pod(seed).claimFrom("one");
        Function<String, Verdict> verdicts = world.verdicts(pod);
        List<String> fitting =
            IntStream.range(0, halves.get(half).size())
                .filter(at -> verdicts.apply("gpu-" + halves.get(half).get(at)).fitsNow())
                .mapToObj(at -> "gpu-" + at)
                .toList();

        assertThat(
                selected(
                    api, "seen-" + seed, half, DeviceSelectors.of(world.track(pod), world.fleet())))
            .as("seed %d", seed)
            .containsExactlyInAnyOrderElementsOf(fitting);
        assertThat(
                selected(api, "unseen-" + seed, half, DeviceSelectors.of(world.track(pod), empty)))
            .as("seed %d, before any node", seed)
            .containsAll(fitting);
      }
    }
  }

  private static List<String> selected(Api api, String name, int half, DeviceSelectors selectors) {
    ObjectNode claim =
        DraJson.claim(
            name,
            "{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All, adminAccess: true}}");
    claim
        .withArray("/spec/devices/requests/0/exactly/selectors")
        .addObject()
        .putObject("cel")
        .put("expression", selectors.required().isEmpty() ? "true" : selectors.required());
    api.create(DraJson.CLAIMS, claim);
    api.create(
        Api.PODS,
        PodJson.of(name, 0)
            .claim(name)
            .spec("nodeSelector: {kubernetes.io/hostname: half-%d}".formatted(half))
            .json());
    Wait.until(
        "the scheduler has tried " + name,
        () -> {
          JsonNode pod = api.get(Api.PODS + "/" + name);
          assertThat(pod.path("status").toString()).doesNotContain("SchedulerError");
          return !Stage.nodeOf(pod).isEmpty()
              || pod.path("status").toString().contains("cannot allocate all claims");
        });
    return DraJson.devicesOf(api, name);
  }
}
