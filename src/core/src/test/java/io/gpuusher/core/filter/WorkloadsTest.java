package io.gpuusher.core.filter;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.core.workload.model.Models;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checks realistic pods without annotations against GPUs on both sides of each pod's requirements.
 */
class WorkloadsTest {
  private static final String CUDA_12_8 =
      "cuda>=12.8 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536";
  private static final Map<String, String> PRODUCTS =
      Map.of(
          "p40",
          "Tesla-P40",
          "v100",
          "Tesla-V100-SXM2-16GB",
          "t4",
          "Tesla-T4",
          "l4",
          "NVIDIA-L4",
          "a100",
          "NVIDIA-A100-SXM4-80GB",
          "h100",
          "NVIDIA-H100-80GB-HBM3",
          "b200",
          "NVIDIA-B200",
          "4090",
          "NVIDIA-GeForce-RTX-4090");

  /** Returns a node for a key such as {@code t4}, or {@code t4@535} for another driver than 580. */
  private static NodeBuilder gpu(String key) {
    String[] parts = (key + "@580").split("@", -1);
    return node(key).gpus(8).product(PRODUCTS.get(parts[0])).driver(parts[1] + ".1.1");
  }

  private static String verdict(
      NeedsResolver resolver, PodBuilder pod, NodeBuilder node, TrackedPod... others) {
    Fleet fleet = Fixtures.fleet(List.of(node.build()), others);
    var tracked =
        new TrackedPod(
            pod.build(),
            resolver.resolve(pod.build(), null, fleet.historyOf(pod.build())).needs(),
            true);
    return new NodeFilter()
        .check(PodInfo.of(fleet, tracked), fleet.nodes().get(0), fleet).reasons().stream()
            .max(Comparator.comparing(Reason::effect))
            .map(
                it ->
                    (it.effect().isDoubt() ? Words.of(it.effect()).replace("-doubt", " ") : "")
                        + it.code())
            .orElse("fits");
  }

  private static String verdict(PodBuilder pod, NodeBuilder node, TrackedPod... others) {
    return verdict(NeedsResolver.DEFAULT, pod, node, others);
  }

  private static NeedsResolver reading(Map<String, String> env, String... history) {
    return NeedsResolver.DEFAULT.withImages(
        image ->
            Optional.of(
                new ImageConfig(Map.of("amd64", env), List.of(), List.of(), List.of(history))));
  }

  @ParameterizedTest(name = "{0} {1} on {3}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime | | 1 | b200 | NoKernelImage
      hub.test/cache/pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime | | 1 | p40 | NoKernelImage
      pytorch/pytorch:2.0.0-cuda11.7-cudnn8-runtime | | 1 | b200 | low NoKernelImage
      lmsysorg/sglang:v0.4.6-cu124 | | 1 | b200 | NoKernelImage
      lmsysorg/sglang:v0.5.2-cu129 | | 1 | b200 | fits
      a.test/b | vllm serve openai/gpt-oss-20b | 1 | v100 | ComputeCapabilityTooLow
      a.test/b | vllm serve Qwen/Qwen3-32B -tp $(nproc) | 2 | l4 | high GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B -tp $(nproc) | 4 | l4 | low GpuMemoryTooSmall
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime | pip install -U torch | 1 | b200 | medium NoKernelImage
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime | pip install -r r.txt | 1 | b200 | high NoKernelImage
      pytorch/pytorch:2.6.0-cuda12.6-cudnn9-runtime | | 1 | 4090@535 | low DriverTooOld
      pytorch/pytorch:2.6.0-cuda12.6-cudnn9-runtime | | 1 | a100@470 | DriverTooOld
      python:3 | pip install torch==2.12.0 | 1 | h100@570 | DriverTooOld
      python:3 | pip install torch==2.40.0 | 1 | v100 | high NoKernelImage
      nvidia/cuda:12.2.0-base | | 1 | a100@525 | DriverTooOld
      nvcr.io/nvidia/pytorch:25.09-py3 | | 1 | h100@570 | low DriverTooOld
      nvcr.io/nvidia/pytorch:25.09-py3 | | 1 | 4090@570 | DriverTooOld
      ghcr.io/huggingface/text-embeddings-inference:86-1.7 | | 1 | a100 | NoKernelImage
      ghcr.io/huggingface/text-embeddings-inference:cpu-1.7 | | 1 | h100 | fits
      vllm/vllm-openai:v0.6.6 | vllm serve Qwen/Qwen2.5-3B-Instruct | 1 | t4 | ComputeCapabilityTooLow
      vllm/vllm-openai:v0.6.6 | vllm serve Qwen/Qwen2.5-3B-Instruct --dtype half | 1 | t4 | fits
      vllm/vllm-openai:v0.11.0 | vllm serve Qwen/Qwen2.5-3B-Instruct | 1 | t4 | high ComputeCapabilityTooLow
      lmsysorg/sglang:v0.5.2 | sglang serve --model a/b --dtype bfloat16 | 1 | t4 | high ComputeCapabilityTooLow
      a.test/b | vllm serve Qwen/Qwen3-32B | 1 | l4 | GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B -tp 4 | 4 | l4 | low GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B | 4 | l4 | high GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B-AWQ | 1 | l4 | high GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B-AWQ --max-model-len 100 | 1 | 4090 | low GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-14B -q fp8 --max-model-len 2k | 1 | l4 | fits
      a.test/b | vllm serve Qwen/Qwen3-32B --cpu-offload-gb 50 --max-model-len 8k | 1 | l4 | fits
      a.test/b | vllm serve Qwen/Qwen3-32B --config c.yaml | 1 | l4 | high GpuMemoryTooSmall
      a.test/b | vllm serve Qwen/Qwen3-32B -tp many | 1 | l4 | low GpuMemoryTooSmall
      a.test/b | vllm serve someone/tuned-32B | 1 | l4 | high GpuMemoryTooSmall
      a.test/b | vllm serve someone/tuned-70B | 1 | l4 | GpuMemoryTooSmall
      a.test/b | vllm serve someone/tuned-70B-GGUF | 1 | l4 | low GpuMemoryTooSmall
      a.test/b | vllm serve /models/tuned-70B | 1 | l4 | high GpuMemoryTooSmall
      a.test/b | llama-server --model Qwen/Qwen3-32B | 1 | l4 | low GpuMemoryTooSmall
      a.test/b | python -m huggingfaceserver --model_id Qwen/Qwen3-32B --backend=huggingface | 1 | l4 | fits
      a.test/b | torchrun t.py --bf16 | 1 | t4 | high ComputeCapabilityTooLow
      a.test/b | torchrun t.py --tf32 true | 1 | t4 | ComputeCapabilityTooLow
      a.test/b | ffmpeg -c:v hevc_nvenc | 1 | h100 | NoVideoEncoder
      a.test/b | ffmpeg -c:v hevc_nvenc | 1 | t4 | fits
      a.test/b | ffmpeg -c:v av1_nvenc | 1 | t4 | ComputeCapabilityTooLow
      a.test/b | x h264_nvenc; x libx264 | 1 | a100 | high NoVideoEncoder
      a.test/b:cu129 | vllm serve Qwen/Qwen3-8B | 1 | h100@570 | medium DriverTooOld
      a.test/b:cu130 | vllm serve Qwen/Qwen3-8B | 1 | h100@570 | DriverTooOld
      nvidia/cuda:12.9.0-base | | 1 | h100@570 | DriverTooOld
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime | uv run x.py | 1 | b200 | high NoKernelImage
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime | . /w/.venv/bin/activate; x | 1 | b200 | high NoKernelImage
      python:3 | if x; then pip install torch==2.4.0; fi | 1 | b200 | high NoKernelImage
      a.test/b | if x; then ffmpeg -c:v hevc_nvenc; fi | 1 | h100 | high NoVideoEncoder
      a.test/b | echo ffmpeg -c:v hevc_nvenc | 1 | h100 | fits
      lmcache/vllm-openai:v0.3.7 | vllm serve Qwen/Qwen3-0.6B | 1 | b200 | medium NoKernelImage
      a.test/denim/app:1 | | 1 | p40 | medium NoKernelImage
      vllm/vllm-openai:v0.10.0 | vllm serve Qwen/Qwen3-0.6B-FP8 --dtype half | 1 | t4 | ComputeCapabilityTooLow
      vllm/vllm-openai:v0.14.0 | vllm serve Qwen/Qwen3-0.6B-FP8 --dtype half | 1 | t4 | fits
      vllm/vllm-openai:v0.27.1 | | 1 | v100 | NoKernelImage
      ollama/ollama:0.32.1 | | 1 | p40@535 | high DriverTooOld
      ollama/ollama:0.32.1 | | 1 | p40 | low NoKernelImage
      a.test/b | | 1 | v100 | medium NoKernelImage
      a.test/b | | 1 | b200 | medium NoKernelImage
      """)
  void judgesByNameAndCommand(String image, String script, int gpus, String node, String expected) {
    PodBuilder pod = pod("p").image(image).gpus(gpus);

    assertThat(verdict(script == null ? pod : pod.command("sh", "-c", script), gpu(node)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "a100@535,low DriverTooOld",
    "a100@550,DriverTooOld",
    "4090@535,DriverTooOld",
    "h100@570,fits",
    "p40,NoKernelImage"
  })
  void aRenamedCopyIsKnownByItsVariablesAndKeepsToItsOwnBranches(String node, String expected) {
    NeedsResolver image =
        reading(
            Map.of(
                "CUDA_VERSION",
                "12.8.1",
                "NVIDIA_REQUIRE_CUDA",
                CUDA_12_8,
                "VLLM_USAGE_SOURCE",
                "docker"));

    assertThat(verdict(image, pod("p").image("corp.test/serving:7"), gpu(node)))
        .isEqualTo(expected);
  }

  @Test
  void theLastWheelInTheHistoryCountsAndLeavesTheBasesExpressionOn() {
    NeedsResolver image =
        reading(
            Map.of("CUDA_VERSION", "12.8.1", "NVIDIA_REQUIRE_CUDA", CUDA_12_8),
            "RUN /bin/sh -c pip install torch==2.8.0",
            "RUN /bin/sh -c pip install torch==2.3.1");

    assertThat(
            Stream.of("b200", "4090@550", "p40").map(node -> verdict(image, pod("p"), gpu(node))))
        .containsExactly("NoKernelImage", "DriverTooOld", "fits");
  }

  @Test
  void noMessageRecommendsRelaxedWhereTheImageShutsTheNodeOut() {
    Needs needs =
        reading(Map.of("NVIDIA_REQUIRE_CUDA", CUDA_12_8)).resolve(pod("p").build(), null).needs();

    assertThat(
            Rules.judge(
                    new PodRequirements(needs, pod("p").build().demand(), ""),
                    gpu("4090@550").build().facts())
                .objections())
        .singleElement()
        .asString()
        .doesNotContain("relaxed");
  }

  @Test
  void refusesAnImageThatHasNoBuildForTheNodesCpu() {
    NeedsResolver amd64Only =
        NeedsResolver.DEFAULT.withImages(
            image -> Optional.of(new ImageConfig(Map.of()).builtFor(Set.of("amd64"))));

    assertThat(
            Stream.of("arm64", "amd64")
                .map(
                    cpu ->
                        verdict(amd64Only, pod("p"), gpu("h100").label("kubernetes.io/arch", cpu))))
        .containsExactly("ImageArchitectureMismatch", "fits");
    assertThat(verdict(amd64Only, pod("p"), gpu("h100"))).isEqualTo("fits");
  }

  @Test
  void refusesAVideoEncoderASliceWithoutMediaEngines() {
    assertThat(
            Stream.of("nvidia.com/mig-1g.24gb-me", "nvidia.com/mig-1g.24gb")
                .map(
                    slice ->
                        verdict(
                            pod("p").gpus(0).gpus(slice, 1).command("ffmpeg", "-c:v", "h264_nvenc"),
                            gpu("l4").gpus(slice, 4))))
        .containsExactly("NoVideoEncoder", "fits");
  }

  @Test
  void enginesThatKeepToSharesOfOneCardRunSideBySide() {
    PodBuilder engine =
        pod("p")
            .command(
                "vllm",
                "serve",
                "Qwen/Qwen3-14B",
                "--gpu-memory-utilization=0.48",
                "--max-model-len=4096");
    TrackedPod first =
        pod("first")
            .command(
                "vllm",
                "serve",
                "Qwen/Qwen3-14B",
                "--gpu-memory-utilization=0.48",
                "--max-model-len=4096")
            .on("h100")
            .tracked();

    assertThat(verdict(engine, gpu("h100").gpus(4).label("nvidia.com/gpu.replicas", "4"), first))
        .isEqualTo("fits");
  }

  @Test
  void aRuleOutranksTheHubAndTheHubTheName() {
    ModelHub hub = model -> Optional.of(new ModelFiles(60L << 30, "f16", ""));
    var ruled =
        new NeedsResolver(
            Mode.ENFORCE,
            CudaCompatibility.AUTO,
            List.of(),
            ImageConfigs.NONE,
            new Models(List.of(new Models.Rule(new Glob("acme/*"), MemorySize.parse("4G"))), hub));
    PodBuilder pod = pod("p").command("vllm", "serve", "acme/small-1b");

    assertThat(
            Stream.of(NeedsResolver.DEFAULT, NeedsResolver.DEFAULT.withModels(hub), ruled)
                .map(it -> verdict(it, pod, gpu("l4"))))
        .containsExactly("fits", "GpuMemoryTooSmall", "fits");
    assertThat(ruled.modelsOf(pod.build())).containsExactly(new ModelRef("acme/small-1b", ""));
    assertThat(ruled.modelsOf(pod.env("HF_HUB_OFFLINE", "1").build())).isEmpty();
  }

  @Test
  void showsTheArithmeticAndTheWayOutAndWhatIsNotKnown() {
    PodBuilder pod = pod("p").image("vllm/vllm-openai:v0.10.0").args("--model", "Qwen/Qwen3-14B");

    assertThat(
            Rules.judge(
                    new PodRequirements(pod.tracked().needs(), pod.build().demand(), ""),
                    gpu("l4").build().facts())
                .objections())
        .singleElement()
        .asString()
        .contains("(weights and KV cache of Qwen3-14B)", "spread the model over more GPUs");
    assertThat(pod.tracked().needs().all())
        .map(need -> need.source().detail())
        .contains(
            "Qwen3-14B as published: at least 23.4 GiB of weights, 6.3 GiB of KV cache for 40960 tokens, in 0.92 of a GPU");
    assertThat(
            NeedsResolver.DEFAULT
                .resolve(pod.args("--model", "Qwen/Qwen3-14B", "-tp", "two").build(), null)
                .notes())
        .anyMatch(note -> note.contains("\"two\" is not a valid number"))
        .anyMatch(note -> note.contains("was not read"));
  }

  static Stream<Arguments> sharedAndFaultyCards() {
    Supplier<NodeBuilder> mig = () -> gpu("a100").product("NVIDIA-A100-SXM4-80GB-MIG-1g.10gb");
    IntFunction<NodeBuilder> gke =
        units ->
            node("n")
                .gpus(units)
                .label("cloud.google.com/gke-gpu-sharing-strategy", "mps")
                .label("cloud.google.com/gke-max-shared-clients-per-gpu", "4");
    Supplier<NodeBuilder> faulty =
        () ->
            gpu("t4")
                .gpus(2)
                .devices(
                    new Device(0, "", "", "", false, false, "ECC", null, StatedFacts.NONE),
                    new Device(1, "", "", "", true, false, "", null, StatedFacts.NONE));
    Supplier<NodeBuilder> units =
        () -> gpu("t4").gpus(1000).label("nvidia.com/gpu.replicas", "1000");
    return Stream.of(
        argumentSet(
            "slices for one job",
            pod("p").gpus(2).command("torchrun", "--nproc-per-node", "2"),
            mig.get(),
            "SharedGpu"),
        argumentSet("slices for who knows what", pod("p").gpus(2), mig.get(), "medium SharedGpu"),
        argumentSet("a slice for an unknown pod", pod("p"), mig.get(), "medium GpuMemoryTooSmall"),
        argumentSet("GKE's MPS on one card", pod("p").gpus(2), gke.apply(4), "fits"),
        argumentSet("GKE's MPS on two", pod("p").gpus(2), gke.apply(8), "SharedGpu"),
        argumentSet("time-slices as units", pod("p").gpus(250), units.get(), "fits"),
        argumentSet(
            "but not as cards",
            pod("p").gpus(2).command("vllm", "serve", "-tp", "2"),
            units.get(),
            "SharedGpu"),
        argumentSet("a faulty card on offer", pod("p"), faulty.get(), "GpuUnhealthy"),
        argumentSet(
            "a faulty card withdrawn",
            pod("p"),
            faulty.get().gpus(1).withdrawn(1),
            "medium GpuUnhealthy"));
  }

  @ParameterizedTest
  @MethodSource
  void sharedAndFaultyCards(PodBuilder pod, NodeBuilder node, String expected) {
    assertThat(verdict(pod, node)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"4,10G,GpuMemoryInUse", "4,5G,fits", "8,10G,fits"})
  void theMemoryOfPodsOnSharedCardsAddsUp(int units, String memory, String expected) {
    assertThat(
            verdict(
                pod("p").needs("min-gpu-memory", memory),
                gpu("t4").gpus(units).label("nvidia.com/gpu.replicas", "4"),
                pod("first").needs("min-gpu-memory", "10G").on("t4").tracked()))
        .isEqualTo(expected);
  }
}
