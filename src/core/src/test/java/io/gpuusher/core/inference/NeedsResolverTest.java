package io.gpuusher.core.inference;

import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.model.Models;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NeedsResolverTest {
  private static final String TAGGED = "nvidia/cuda:12.1.1-runtime-ubuntu22.04";

  private static NeedsResolver withImage(Map<String, String> env) {
    return NeedsResolver.DEFAULT.withImages(
        image -> Optional.of(new ImageConfig(Map.of("amd64", env))));
  }

  private static ImageRule rule(String match, String key, String value) {
    return new ImageRule(new Glob(match), Declaration.ofRule(match, Map.of(key, value)));
  }

  private static List<String> needs(NeedsResolver resolver, PodBuilder pod) {
    return resolver.resolve(pod.build(), null).needs().all().stream()
        .map(need -> Words.of(need.kind()) + " " + need.value() + " from " + need.source())
        .toList();
  }

  @Test
  void theFirstSourceThatSpeaksWinsEvenIfItAsksForLess() {
    NeedsResolver image = withImage(Map.of("CUDA_VERSION", "12.8.1"));
    NeedsResolver ruled =
        new NeedsResolver(
            Mode.ENFORCE,
            CudaCompatibility.STRICT,
            List.of(rule("nvidia/cuda:*", "min-cuda", "12.2")),
            image.images(),
            Models.NONE);
    PodBuilder pod = pod("p").image(TAGGED);

    assertThat(needs(NeedsResolver.DEFAULT, pod))
        .containsExactly("min-cuda 12.1 from image " + TAGGED);
    assertThat(needs(image, pod)).containsExactly("min-cuda 12.8 from image " + TAGGED);
    assertThat(needs(image, pod.env("CUDA_VERSION", "12.4")))
        .containsExactly("min-cuda 12.4 from env CUDA_VERSION");
    assertThat(needs(ruled, pod)).containsExactly("min-cuda 12.2 from images.rules nvidia/cuda:*");
    assertThat(needs(ruled, pod.needs("min-cuda", "11.8")))
        .containsExactly("min-cuda 11.8 from annotation gpu-usher.io/min-cuda");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      nvidia/cuda:12.4.1-runtime-ubuntu22.04                | 12.4
      mirror.test:5000/hub/nvidia/cuda:11.8.0-base          | 11.8
      nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0   | 12.5
      pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime         | 12.1
      rayproject/ray:2.40.0-py311-cu121                     | 12.1
      example.test/a:cu130                                  | 13.0
      example.test/a:v1-cuda12                              | 12.0
      example.test/a:cuda-12.6                              | 12.6
      example.test/a:cuda-22.04                             |
      example.test/a:cudnn9                                 |
      example.test/a:rescu121                               |
      example.test/cuda:12.4                                |
      nvcr.io/nvidia/pytorch:23.10-py3                      |
      nvidia/cuda                                           |
      Not An Image                                          |
      """)
  void readsTheTag(String image, String cuda) {
    assertThat(pod("p").image(image).tracked().needs().all())
        .filteredOn(need -> need.condition() instanceof MinCuda)
        .extracting(Need::value)
        .isEqualTo(Stream.ofNullable(cuda).toList());
  }

  @ParameterizedTest
  @CsvSource({
    "ollama/ollama:*,docker.io/ollama/ollama,true",
    "ollama/ollama,ollama/ollama:0.5,true",
    "docker.io/library/*,ubuntu:24.04,true",
    "ubuntu:*,docker.io/library/ubuntu:24.04,true",
    "ollama/ollama:*,evil.test/ollama/ollama:1,false",
    "a.b/c:1,aXb.test/c:1,false"
  })
  void aRuleMatchesEverySpellingOfAnImage(String match, String image, boolean matches) {
    assertThat(rule(match, "min-driver", "550").matches(image)).isEqualTo(matches);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --dtype=bfloat16                            | bf16
      --dtype~bfloat16                            | bf16
      sh~-c~vllm serve m --dtype "BFloat16" --x 1 | bf16
      --dtype~fp8                                 | fp8
      --dtype~bfloat16~--dtype~auto               |
      --dtype~float16                             |
      --kv-cache-dtype~fp8                        |
      """)
  void readsTheDtype(String arguments, String feature) {
    assertThat(pod("p").args(arguments.split("~", -1)).tracked().needs().all())
        .filteredOn(need -> need.kind() == NeedKind.FEATURES)
        .extracting(Need::value)
        .isEqualTo(Stream.ofNullable(feature).toList());
  }

  @Test
  void theHigherOfCudaVersionAndTheRequirementCounts() {
    assertThat(
            needs(
                NeedsResolver.DEFAULT,
                pod("p").env("CUDA_VERSION", "13.0.1.012").env("NVIDIA_REQUIRE_CUDA", "cuda>=9.0")))
        .containsExactly("min-cuda 13.0 from env CUDA_VERSION");
    assertThat(
            needs(
                NeedsResolver.DEFAULT,
                pod("p")
                    .env("CUDA_VERSION", "12.0")
                    .env("NVIDIA_REQUIRE_CUDA", "cuda>=12.4 brand=tesla,driver>=470,driver<471")))
        .containsExactly("min-cuda 12.4 from env NVIDIA_REQUIRE_CUDA");
  }

  @Test
  void requirementsCanBeTurnedOffAsTheToolkitAllows() {
    NeedsResolver image =
        withImage(
            Map.of(
                "NVIDIA_REQUIRE_ARCH",
                "arch>=8.0",
                "NVIDIA_REQUIRE_JETPACK_HOST_MOUNTS",
                "base-only"));

    assertThat(needs(image, pod("p")))
        .containsExactly("nvidia-require arch>=8.0 from image example.test/app:1");
    assertThat(needs(image, pod("p").env("NVIDIA_DISABLE_REQUIRE", "yes"))).hasSize(1);
    assertThat(needs(image, pod("p").env("NVIDIA_DISABLE_REQUIRE", "True"))).isEmpty();
    assertThat(needs(image, pod("p").env("NVIDIA_REQUIRE_ARCH", ""))).isEmpty();
    assertThat(needs(image, pod("p").needs("min-compute-capability", "7.5")))
        .singleElement()
        .asString()
        .startsWith("min-compute-capability 7.5");
  }

  @Test
  void anUnreadableInferredValueIsSkippedWithAWarning() {
    Resolution resolution =
        NeedsResolver.DEFAULT.resolve(
            pod("p").image(TAGGED).env("CUDA_VERSION", "$(V)").env("CUDAARCHS", "native").build(),
            null);

    assertThat(resolution.needs().all()).extracting(Need::value).containsExactly("12.1");
    assertThat(resolution.errors()).isEmpty();
    assertThat(resolution.warnings())
        .singleElement()
        .asString()
        .contains("CUDA_VERSION=\"$(V)\"", "expected a CUDA version");
  }

  @Test
  void aPodNeedsWhatAllItsGpuContainersNeedAndNoMore() {
    PodBuilder pod =
        pod("p")
            .image(TAGGED)
            .container(
                new Container(
                    "warm",
                    Container.Kind.INIT,
                    0,
                    "a.test/b:cu124",
                    Map.of(Fixtures.GPU, 1L),
                    Map.of(),
                    Launch.of(List.of(), List.of("--dtype", "bf16"), List.of()),
                    false))
            .container(
                new Container(
                    "log",
                    Container.Kind.SIDECAR,
                    1,
                    "a.test/b:cu130",
                    Map.of(),
                    Map.of(),
                    Launch.NONE,
                    false));

    assertThat(needs(NeedsResolver.DEFAULT, pod))
        .containsExactly(
            "features bf16 from argument --dtype bf16", "min-cuda 12.4 from image a.test/b:cu124");
  }

  @Test
  void takesThePinnedPlatformOrElseTheLooser() {
    NeedsResolver resolver =
        NeedsResolver.DEFAULT.withImages(
            image ->
                Optional.of(
                    new ImageConfig(
                        Map.of(
                            "amd64",
                                Map.of(
                                    "CUDA_VERSION",
                                    "12.8",
                                    "NVIDIA_REQUIRE_CUDA",
                                    "cuda>=12.8",
                                    "TORCH_CUDA_ARCH_LIST",
                                    "7.5 8.0"),
                            "arm64",
                                Map.of(
                                    "CUDA_VERSION",
                                    "13.0",
                                    "NVIDIA_REQUIRE_CUDA",
                                    "cuda>=13.0",
                                    "TORCH_CUDA_ARCH_LIST",
                                    "9.0")))));
    PodBuilder arm =
        pod("p")
            .constraints(
                new NodeConstraints(
                    Map.of("kubernetes.io/arch", "arm64"), List.of(), List.of(), false, false));

    assertThat(resolver.resolve(pod("p").build(), null).needs().all())
        .extracting(Need::value)
        .containsExactly("7.5;8.0;9.0", "12.8");
    assertThat(resolver.resolve(arm.build(), null).needs().all())
        .extracting(Need::value)
        .containsExactly("9.0", "13.0");
  }

  @Test
  void oneAuthorCannotPileUpNeeds() {
    PodBuilder pod = pod("p");
    IntStream.range(0, 100).forEach(i -> pod.env("NVIDIA_REQUIRE_" + i, "driver!=" + (300 + i)));
    Resolution resolution = NeedsResolver.DEFAULT.resolve(pod.build(), null);

    assertThat(resolution.needs().all()).hasSize(Needs.MAX);
    assertThat(resolution.warnings()).hasSize(8);
  }

  @Test
  void aRecordNeverOverrulesAnAnnotation() {
    List<Need> forged =
        List.of(
            NeedKind.FEATURES.read(
                "fp16", new Source(Source.Kind.ANNOTATION, "gpu-usher.io/features")),
            NeedKind.MIN_CUDA.read("12.8", new Source(Source.Kind.IMAGE, "a")));

    assertThat(
            NeedsResolver.DEFAULT
                .recall(
                    pod("p").needs("features", "fp8").build(),
                    new Needs(forged, Mode.ENFORCE, ""),
                    null)
                .all())
        .extracting(Need::value)
        .containsExactlyInAnyOrder("fp8", "12.8");
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void readsEveryRealImage() {
    Map<String, List<String>> found = new HashMap<>();
    for (String file : Corpus.names("image-env")) {
      Map<String, String> env = new HashMap<>();
      Corpus.read("image-env/" + file)
          .lines()
          .map(line -> line.split("=", 2))
          .filter(pair -> CudaVariables.isRead(pair[0]))
          .forEach(pair -> env.put(pair[0], pair[1]));
      Resolution resolution = withImage(env).resolve(pod("p").build(), null);
      assertThat(resolution.warnings()).as(file).isEmpty();
      found.put(
          file,
          resolution.needs().all().stream()
              .filter(need -> need.kind() != NeedKind.PREFERRED_GPU_MEMORY)
              .map(Need::value)
              .toList());
    }

    assertThat(found)
        .isEqualTo(
            Map.of(
                "cuda-12.0.0-base-partial.txt", List.of("12.0"),
                "cuda-12.2.0-base-ubuntu22.04.txt", List.of("12.2"),
                "ngc-pytorch-23.10.txt",
                    List.of("5.2;6.0;6.1;7.0;7.2;7.5;8.0;8.6;8.7;9.0+PTX", "12.2"),
                "ngc-vllm-25.09-subset.txt", List.of("7.5;8.0;8.6;9.0;10.0;12.0+PTX", "13.0"),
                "ollama-from-dockerfile.txt", List.of(),
                "vllm-openai-v0.23.0-cuda13.0.txt",
                    List.of("7.5;8.0;8.9;9.0;10.0;11.0;12.0", "13.0"),
                "vllm-openai-v0.8.5-cuda12.4.txt", List.of("7.0;7.5;8.0;8.6;8.9;9.0", "12.4")));
  }
}
