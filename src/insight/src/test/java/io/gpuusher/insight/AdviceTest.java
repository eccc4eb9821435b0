package io.gpuusher.insight;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.node.Node;
import io.gpuusher.insight.report.Detail;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Follows Usher's advice in generated fleets, and checks that the pod then fits. */
class AdviceTest {
  private static final List<String> MODELS =
      List.of(
          "meta-llama/Llama-3.1-8B-Instruct",
          "meta-llama/Llama-3.1-70B-Instruct",
          "Qwen/Qwen3-32B",
          "Qwen/Qwen3-30B-A3B",
          "google/gemma-3-27b-it",
          "openai/gpt-oss-120b",
          "someone/unheard-of-34B");
  private static final List<String> CUDA_RELEASES =
      List.of(
          "11.0 11.1 11.2 11.3 11.4 11.5 11.6 11.7 11.8 12.0 12.1 12.2 12.3 12.4 12.5 12.6 12.8 12.9 13.0 13.1 13.2 13.3"
              .split(" "));
  private static final List<String> GPUS =
      List.of(
          "NVIDIA-L4",
          "NVIDIA-L40S",
          "NVIDIA-A100-SXM4-40GB",
          "NVIDIA-H100-80GB-HBM3",
          "NVIDIA-H200");

  @Test
  void aModelFitsOnceItsAdviceIsFollowed() {
    var random = new Random(34);
    int followed = 0;
    for (int round = 0; round < 150; round++) {
      List<Node> nodes = new ArrayList<>();
      for (int at = random.nextInt(3); at >= 0; at--) {
        nodes.add(
            Fixtures.node("n" + at)
                .product(pick(GPUS, random))
                .driver("580.95.05")
                .gpus(1 << random.nextInt(4))
                .build());
      }
      long gpus = 1L << random.nextInt(4);
      String model = "--model " + pick(MODELS, random);
      String tensor = "--tensor-parallel-size=" + (random.nextBoolean() ? gpus : 1);
      String context =
          pick(List.of("--seed=1", "--max-model-len=8192", "--max-model-len=32768"), random);
      var messages = Messages.quick(server(model, tensor, context, gpus, ""), nodes);
      String text = String.join(" ", messages.workloadWarnings(1));
      assertWithinLimits(messages);
      boolean runs = runs(messages);
      if (runs || text.contains("quantize the model")) {
        assertThat(text.isEmpty()).as(text).isEqualTo(runs);
        continue;
      }

      String changed =
          server(
              model,
              found("(--tensor-parallel-size=\\d+)", text).orElse(tensor),
              found("(--max-model-len=\\d+)", text).orElse(context),
              found("request (\\d+) GPU", text).map(Long::valueOf).orElse(gpus),
              "");
      assertThat(runs(Messages.quick(changed, nodes))).as("%s%s", changed, text).isTrue();
      followed++;
    }
    assertThat(followed).isGreaterThan(40);
  }

  @Test
  void aModelIsCalledTooLargeOnlyIfNoChangeOfFlagsHelps() {
    int hopeless = 0;
    for (String model : MODELS) {
      for (String gpu : GPUS) {
        List<Node> nodes =
            List.of(Fixtures.node("n").product(gpu).driver("580.95.05").gpus(2).build());
        var messages =
            Messages.quick(server("--model " + model, "-tp=1", "--seed=1", 1, ""), nodes);
        if (String.join(" ", messages.workloadWarnings(1)).contains("quantize the model")) {
          hopeless++;
          assertThat(
                  runs(
                      Messages.quick(
                          server("--model " + model, "-tp=2", "--max-model-len=1024", 2, ""),
                          nodes)))
              .as(model + " on " + gpu)
              .isFalse();
          assertThat(
                  runs(
                      Messages.quick(
                          server(
                              "--model " + model,
                              "-tp=1",
                              "--seed=1",
                              1,
                              "gpu-usher.io/min-gpu-memory: 20G"),
                          nodes)))
              .as("overruled")
              .isTrue();
        }
      }
    }
    assertThat(hopeless).isGreaterThan(5);
  }

  @Test
  void anAdvisedCudaVersionExistsAndRunsAsDoesAnAdvisedDriver() {
    int advised = 0;
    for (int branch : DriverBranches.known()) {
      for (String cuda : List.of("12.9", "13.3")) {
        var messages = Messages.quick(cudaPod(cuda, ""), nodeWith(branch));
        if (branch < 450 || runs(messages)) {
          continue;
        }
        String text = String.join(" ", messages.workloadWarnings(1));
        String older = found("of CUDA ([\\d.]+) or older", text).orElseThrow();
        int newer = Integer.parseInt(found("driver to (\\d+)", text).orElseThrow());

        assertThat(older).isIn(CUDA_RELEASES);
        assertThat(runs(Messages.quick(cudaPod(older, ""), nodeWith(branch)))).as(text).isTrue();
        assertThat(runs(Messages.quick(cudaPod(cuda, ""), nodeWith(newer)))).as(text).isTrue();
        String overruled =
            found("annotation (gpu-usher.io/\\S+)$", text).orElseThrow() + ": '" + older + "'";
        assertThat(runs(Messages.quick(cudaPod(cuda, overruled), nodeWith(branch))))
            .as(text)
            .isTrue();
        advised++;
      }
    }
    assertThat(advised).isGreaterThan(20);
  }

  private static void assertWithinLimits(Messages messages) {
    assertThat(messages.workloadWarnings(1)).allMatch(line -> line.length() <= 256);
    assertThat(messages.explanation().text(Detail.BRIEF).lines())
        .hasSizeLessThan(23)
        .allMatch(line -> line.length() <= 100);
  }

  /** Returns whether some node takes the pod, and Usher does not expect it to fail there. */
  private static boolean runs(Messages messages) {
    return messages.explanation().workloads().get(0).nodes().stream()
        .anyMatch(it -> it.fits() && !it.verdict().hasHighDoubt());
  }

  private static String server(
      String model, String tensor, String context, long gpus, String annotations) {
    return Messages.pod(
        "vllm/vllm-openai:v0.11.0", model + " " + tensor + " " + context, gpus, annotations, "");
  }

  private static String cudaPod(String cuda, String annotations) {
    return Messages.pod("nvidia/cuda:" + cuda + ".0-base", "", 1, annotations, "");
  }

  private static List<Node> nodeWith(int branch) {
    return List.of(Fixtures.node("n").a100().driver(branch + ".10.01").build());
  }

  private static Optional<String> found(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(it -> it.group(1)).findFirst();
  }

  private static <T> T pick(List<T> all, Random random) {
    return all.get(random.nextInt(all.size()));
  }
}
