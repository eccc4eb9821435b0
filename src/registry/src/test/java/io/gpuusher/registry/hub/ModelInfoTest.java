package io.gpuusher.registry.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.registry.lookup.LookupFailure;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelInfoTest {
  /** Each file is {@code name=size}. */
  private static ModelFiles decode(String files, String more) {
    String siblings =
        Stream.of(files.split(" ", -1))
            .map(file -> "{\"rfilename\":\"" + file.replace("=", "\",\"size\":") + "}")
            .collect(joining(","));
    return ModelInfo.decode(("{\"siblings\":[" + siblings + "]" + more + "}").getBytes(UTF_8));
  }

  static Stream<Arguments> repositories() {
    String shards = "model-00001-of-00002.safetensors=50 model-00002-of-00002.safetensors=20";
    return Stream.of(
        argumentSet("one file", "model.safetensors=7 config.json=1", 7),
        argumentSet("shards", shards, 70),
        argumentSet("a second copy", shards + " consolidated.safetensors=69", 69),
        argumentSet("a copy in .bin", shards + " pytorch_model.bin=60", 70),
        argumentSet("a copy in a folder", shards + " original/model.safetensors=9", 70),
        argumentSet(
            "an adapter and a head", shards + " adapter_model.safetensors=1 mtp.safetensors=2", 70),
        argumentSet("the rest of an older set", shards + " model-00003-of-00003.safetensors=5", 70),
        argumentSet("gpt-oss", shards + " model-00000-of-00002.safetensors=30", 100),
        argumentSet("from zero", "model-0-of-2.safetensors=3 model-1-of-2.safetensors=4", 7),
        argumentSet("the suffix twice", "model.safetensors-00001-of-00001.safetensors=8", 8));
  }

  @ParameterizedTest(name = "{argumentSetName}")
  @MethodSource("repositories")
  void takesTheSmallestCompleteSet(String files, long bytes) {
    assertThat(decode(files, "")).isEqualTo(new ModelFiles(bytes, "", ""));
  }

  @Test
  void takesTheTypeOfMostUnquantizedWeights() {
    String more =
        """
        ,"safetensors":{"parameters":{"I32":6979321856,"F16":1050939392,"F32":64}},
        "config":{"quantization_config":{"quant_method":"AWQ"}}""";

    assertThat(decode("model.safetensors=5727938576", more))
        .isEqualTo(new ModelFiles(5_727_938_576L, "f16", "awq"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          model-00002-of-00002.safetensors=5       | no complete set
          model-00001-of-00000.safetensors=5       | no complete set
          adapter_model.safetensors=5              | no complete set
          model.Q4_K_M.gguf=5                      | no complete set
          pytorch_model.bin=5                      | no complete set
          model.safetensors=null                   | no plausible size
          model.safetensors=-1                     | no plausible size
          model.safetensors="5"                    | no plausible size
          model.safetensors=1e30                   | no plausible size
          model.safetensors=9223372036854775807    | no plausible size
          model.safetensors=                       | not JSON
          """)
  void givesNoSizeWhenUnsure(String files, String reason) {
    assertThatThrownBy(() -> decode(files, ""))
        .isInstanceOf(LookupFailure.class)
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "<html>",
        "[]",
        "null",
        "{\"siblings\":7}",
        "{\"siblings\":[7,{\"rfilename\":{}}]}"
      })
  void namesAMalformedReply(String reply) {
    assertThatThrownBy(() -> ModelInfo.decode(reply.getBytes(UTF_8)))
        .isInstanceOf(LookupFailure.class)
        .hasMessageStartingWith("the hub");
  }
}
