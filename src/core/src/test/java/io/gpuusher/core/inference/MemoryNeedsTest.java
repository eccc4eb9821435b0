package io.gpuusher.core.inference;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.needs.CpuArchitectures;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.workload.model.Weights;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The memory that a serving or training pod is taken to need, and what follows for a GPU. */
class MemoryNeedsTest {
  private static final String LLAMA = "vllm serve meta-llama/Llama-3.1-8B-Instruct";

  private static PodBuilder running(String script, int gpus) {
    return pod("p").image("a.test/b").gpus(gpus).command("sh", "-c", script);
  }

  private static Needs needsOf(PodBuilder pod, PodHistory history) {
    return NeedsResolver.DEFAULT.resolve(pod.build(), null, history).needs();
  }

  private static GpuFacts card(long memoryMiB) {
    return node("n")
        .gpus(8)
        .product("NVIDIA-L40S")
        .driver("580.1.1")
        .label("nvidia.com/gpu.memory", String.valueOf(memoryMiB))
        .build()
        .facts();
  }

  private static List<Reason> reasons(PodBuilder pod, Needs needs, GpuFacts card) {
    return new NodeFilter()
        .checkFacts(new PodRequirements(needs, pod.build().demand(), ""), card)
        .reasons();
  }

  private static String worst(PodBuilder pod, PodHistory history, GpuFacts card) {
    return reasons(pod, needsOf(pod, history), card).stream()
        .map(Reason::effect)
        .max(Comparator.naturalOrder())
        .map(Words::of)
        .orElse("fits");
  }

  @ParameterizedTest(name = "{0} on {1} x {2} GiB")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      @                                                        | 1 | 24  | refuses
      @                                                        | 1 | 34  | high-doubt
      @                                                        | 1 | 38  | low-doubt
      @                                                        | 1 | 45  | fits
      @ --max-model-len 8192                                   | 1 | 24  | fits
      @ --max-model-len 128K --kv-cache-dtype fp8              | 1 | 32  | fits
      @ --max-model-len auto                                   | 1 | 24  | low-doubt
      @ --max-model-len -1                                     | 1 | 24  | low-doubt
      @ --max-model-len $UNSET                                 | 1 | 24  | low-doubt
      @ $MORE_FLAGS                                            | 1 | 24  | low-doubt
      @ -tp 2                                                  | 2 | 24  | fits
      @ -pp 2                                                  | 2 | 24  | fits
      @ --gpu-memory-utilization 0.3 --kv-cache-memory-bytes 2G | 1 | 24 | fits
      @ --gpu-memory-utilization 0.01 --mm-encoder-only        | 1 | 24  | fits
      vllm serve acme/Llama-3.1-8B-tuned                       | 1 | 24  | high-doubt
      vllm serve /models/llama3_1_8b/checkpoint-5              | 1 | 24  | high-doubt
      vllm serve /c/models--Qwen--Qwen3-32B/snapshots/0a1b2c   | 1 | 45  | high-doubt
      vllm serve /mnt/models --served-model-name qwen3-32b     | 1 | 45  | high-doubt
      python -m dynamo.vllm --model Qwen/Qwen3-32B             | 1 | 45  | refuses
      python -m sglang.launch_server --model meta-llama/Llama-3.1-8B | 1 | 24 | low-doubt
      vllm serve Qwen/Qwen3-32B -dp 4 --max-model-len 4k       | 4 | 24  | high-doubt
      vllm serve Qwen/Qwen3-30B-A3B -dp 4 --max-model-len 4k   | 4 | 32  | fits
      vllm serve google/gemma-3-12b-it                         | 1 | 45  | fits
      vllm serve google/gemma-3-12b-it --disable-hybrid-kv-cache-manager | 1 | 45 | high-doubt
      vllm serve Qwen/Qwen3.5-9B                               | 1 | 36  | fits
      vllm serve deepseek-ai/DeepSeek-V2-Lite -tp 8            | 8 | 8   | refuses
      vllm serve zai-org/GLM-5.3 -tp 8                         | 8 | 140 | fits
      vllm serve zai-org/GLM-5.9 -tp 8                         | 8 | 140 | fits
      vllm serve zai-org/GLM-5-Mini                            | 1 | 80  | fits
      vllm serve zai-org/GLM-5-0101 -tp 8                      | 8 | 140 | high-doubt
      vllm serve microsoft/Phi-4-multimodal-instruct           | 1 | 22  | fits
      vllm serve acme/Lite-460M-1T                             | 1 | 8   | fits
      vllm serve acme/gpt-fineweb-100B                         | 1 | 24  | high-doubt
      vllm serve deepseek-ai/DeepSeek-V3 --hf-overrides.num_hidden_layers 4 | 1 | 80 | fits
      sglang serve --model Qwen/Qwen2.5-32B --torchao-config int4wo-128 | 1 | 24 | low-doubt
      vllm serve /mnt/models                                   | 1 | 45  | low-doubt
      vllm serve /mnt/models                                   | 1 | 80  | fits
      torchrun train.py                                        | 1 | 45  | low-doubt
      trl sft --model_name_or_path Qwen/Qwen3-8B               | 1 | 45  | high-doubt
      trl sft --model_name_or_path Qwen/Qwen3-8B --use_peft    | 1 | 15  | high-doubt
      trl sft --model_name_or_path Qwen/Qwen3-8B --use_peft    | 1 | 32  | fits
      python sft.py --model_name_or_path Qwen/Qwen3-8B --load_in_4bit | 1 | 15 | fits
      trl sft --model_name_or_path Qwen/Qwen3-8B --fsdp full_shard | 8 | 24 | fits
      ffmpeg -i in.mkv out.mkv                                 | 1 | 4   | fits
      text-embeddings-router --model-id acme/embed             | 1 | 4   | fits
      """)
  void judgesAGpuByItsMemory(String script, int gpus, long gib, String expected) {
    assertThat(worst(running(script.replace("@", LLAMA), gpus), PodHistory.NONE, card(gib * 1024)))
        .isEqualTo(expected);
  }

  /** The figures that vLLM printed for these models in public reports. */
  @ParameterizedTest
  @CsvSource({
    "Qwen/Qwen3-Coder-480B-A35B-Instruct -dp 8, 62.0 GiB of KV cache for 262144 tokens",
    "mistralai/Mistral-Small-4-119B-2603 -tp 2, 22.5 GiB of KV cache for 1048576 tokens",
    "openai/gpt-oss-120b, 4.5 GiB of KV cache for 131072 tokens"
  })
  void computesTheCacheAsVllmDoes(String arguments, String expected) {
    assertThat(needsOf(running("vllm serve " + arguments, 1), PodHistory.NONE).all())
        .anyMatch(need -> need.source().detail().contains(expected));
  }

  @Test
  void saysThatUnknownMemoryIsUnknownUnlessItIsDeclared() {
    PodBuilder pod = running("vllm serve /mnt/models", 1);

    assertThat(NeedsResolver.DEFAULT.resolve(pod.build(), null).notes())
        .anyMatch(note -> note.contains("memory need is not known"));
    assertThat(worst(pod.needs("min-gpu-memory", "8G"), PodHistory.NONE, card(15360)))
        .isEqualTo("fits");
  }

  @Test
  void aWorkloadKeepsToTheSizeOnWhichItRanWell() {
    var onLargeGpu = new PodHistory(81559, Map.of());
    var onSmallGpu = new PodHistory(15360, Map.of());

    assertThat(worst(running("app", 1), onLargeGpu, card(46068))).isEqualTo("medium-doubt");
    assertThat(worst(running("app", 1), onLargeGpu, card(81079))).isEqualTo("fits");
    assertThat(worst(running("app", 1).needs("min-gpu-memory", "8G"), onLargeGpu, card(15360)))
        .isEqualTo("fits");
    assertThat(worst(running("torchrun t.py", 1), onSmallGpu, card(15360))).isEqualTo("fits");
    assertThat(needsOf(running("app", 1), onLargeGpu).all())
        .singleElement()
        .extracting(need -> need.source().toString())
        .isEqualTo("history");
  }

  @Test
  void noInferredNeedRefusesTheGpuOnWhichTheContainerRanWell() {
    GpuFacts card = card(23034);
    var history = new PodHistory(23034, Map.of(card.modelAndBranch(), 23034L));

    assertThat(worst(running(LLAMA, 1), history, card)).isEqualTo("fits");
    assertThat(worst(running(LLAMA, 1), history, card.withDriver(Version.of(570, 1))))
        .isEqualTo("refuses");
    assertThat(worst(running(LLAMA, 1).needs("min-gpu-memory", "40G"), history, card))
        .isEqualTo("refuses");
  }

  /** On GKE, a node of MIG slices has the same model and resource name as a node of whole cards. */
  @Test
  void aGoodRunOnAWholeCardSaysNothingAboutAPartOfIt() {
    var history = new PodHistory(46068, Map.of(card(46068).modelAndBranch(), 46068L));

    assertThat(worst(running(LLAMA, 1), history, card(45500))).isEqualTo("fits");
    assertThat(worst(running(LLAMA, 1), history, card(5120))).isEqualTo("refuses");
    assertThat(worst(running("app", 1), history, card(5120))).isEqualTo("medium-doubt");
  }

  @Test
  void aPodOfUnknownMemoryIsDoubtedOnASliceUnlessItRanWellOnOne() {
    GpuFacts slices =
        node("n")
            .gpus(7)
            .product("A100")
            .driver("580.1.1")
            .label("cloud.google.com/gke-gpu-partition-size", "1g.5gb")
            .label("nvidia.com/gpu.memory", "4864")
            .build()
            .facts();
    var onWholeCard = new PodHistory(0, Map.of(slices.modelAndBranch(), 40960L));
    var onSlice = new PodHistory(0, Map.of(slices.modelAndBranch(), 4864L));

    assertThat(worst(running("app", 1), onWholeCard, slices)).isEqualTo("medium-doubt");
    assertThat(worst(running("app", 1), onSlice, slices)).isEqualTo("fits");
  }

  @Test
  void aGoodRunSaysNothingAboutAnotherCpuArchitecture() {
    GpuFacts arm =
        node("n")
            .gpus(1)
            .product("NVIDIA-L40S")
            .driver("580.1.1")
            .label("kubernetes.io/arch", "arm64")
            .build()
            .facts();
    Need amd64 =
        Need.of(new CpuArchitectures(List.of("amd64")), new Source(Source.Kind.IMAGE, "app"));
    var needs = new Needs(List.of(amd64), Mode.ENFORCE, "", Map.of(arm.modelAndBranch(), 46068L));

    assertThat(reasons(running("app", 1), needs, arm))
        .extracting(Reason::code)
        .containsExactly(ReasonCode.IMAGE_ARCHITECTURE_MISMATCH);
  }

  @Test
  void warnsOfMoreTensorRanksThanGpusUnlessOtherPodsMayLendTheirs() {
    assertThat(
            Stream.of(
                    running(LLAMA + " -tp 4", 2),
                    running(LLAMA + " -tp 2", 2),
                    running("ray start --head; " + LLAMA + " -tp 4", 2),
                    running(LLAMA + " -tp 4 --nnodes 2", 2),
                    running(LLAMA + " -tp 4", 2).label("leaderworkerset.sigs.k8s.io/name", "x"))
                .map(pod -> NeedsResolver.DEFAULT.resolve(pod.build(), null).warnings().size()))
        .containsExactly(1, 0, 0, 0, 0);
  }

  /** Over every model of the table, with generated flags and cards. */
  @Test
  void theBoundLiesBelowTheLikelySizeAndTheAdvisedLengthFits() {
    var random = new Random(25);
    Pattern advice = Pattern.compile("set (--max-model-len=\\d+)");
    int advised = 0;
    for (List<String> row : DataFile.rows(Weights.class, "models.txt")) {
      String suffix = DataFile.words(row.get(2)).get(0);
      String model =
          row.get(0)
              + "/"
              + DataFile.words(row.get(1)).get(0)
              + (suffix.equals("-") ? "" : "-" + suffix);
      for (int round = 0; round < 12; round++) {
        int gpus = 1 << random.nextInt(4);
        String script =
            "vllm serve %s %s %d --kv-cache-dtype %s"
                .formatted(
                    model,
                    List.of("-tp", "-pp", "-dp").get(random.nextInt(3)),
                    gpus,
                    random.nextBoolean() ? "auto" : "fp8");
        PodBuilder pod = running(script, gpus);
        Needs needs = needsOf(pod, PodHistory.NONE);
        GpuFacts card = card(8192 + random.nextInt(180_000));

        assertThat(needs.of(MinMemory.class).stream().map(it -> it.size().mib()))
            .as(script)
            .isNotEmpty()
            .isSorted();
        for (Reason reason : reasons(pod, needs, card)) {
          Matcher length = advice.matcher(reason.fix());
          if (length.find()) {
            advised++;
            assertThat(worst(running(script + " " + length.group(1), gpus), PodHistory.NONE, card))
                .as(script)
                .isIn("fits", "low-doubt");
          }
        }
      }
    }
    assertThat(advised).isGreaterThan(20);
  }
}
