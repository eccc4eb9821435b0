package io.gpuusher.registry.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelConfigTest {
  private static final String BASE =
      "num_hidden_layers: 12, num_attention_heads: 16, hidden_size: 2048, max_position_embeddings: 8192";

  private static String cacheOf(String yaml) {
    return new ModelConfig(
            Json.read(
                    Documents.parse("{" + yaml.replace("@", BASE) + "}")
                        .get(0)
                        .root()
                        .node()
                        .toString())
                .node())
        .cache(false)
        .map(
            cache ->
                cache.layers().stream()
                        .map(
                            it ->
                                "%dx%dx%d/%d "
                                    .formatted(
                                        it.count(),
                                        it.kvHeads(),
                                        it.elementsPerHead(),
                                        it.window()))
                        .collect(joining())
                    + cache.defaultLength()
                    + (cache.fp8ByDefault() ? " fp8" : ""))
        .orElse("unknown");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      @                                                                       | 12x16x256/0 8192
      @, num_key_value_heads: 4, head_dim: 64                                 | 12x4x128/0 8192
      @, multi_query: true                                                    | 12x1x256/0 8192
      text_config: {@, kv_lora_rank: 512, qk_rope_head_dim: 64}               | 12x1x576/0 8192
      @, sliding_window: 512                                                  | 12x16x256/512 8192
      @, sliding_window: 512, use_sliding_window: false                       | 12x16x256/0 8192
      @, sliding_window: 512, model_type: gemma3_text                         | 2x16x256/0 10x16x256/512 8192
      @, sliding_window: 9, layer_types: [sliding_attention, full_attention], global_head_dim: 512, num_global_key_value_heads: 2 | 1x2x1024/0 1x16x256/9 8192
      @, full_attention_interval: 4, linear_conv_kernel_dim: 4                | 3x16x256/0 8192
      @, hybrid_override_pattern: M-M*-M*, mamba_head_dim: 64                 | 2x16x256/0 8192
      @, num_kv_shared_layers: 2                                              | 10x16x256/0 8192
      @, rope_scaling: {type: linear, factor: 4}                              | 12x16x256/0 32768
      @, rope_scaling: {rope_type: llama3, factor: 8}                         | 12x16x256/0 8192
      @, rope_parameters: {rope_type: yarn, factor: 4, original_max_position_embeddings: 1024} | 12x16x256/0 4096
      @, rope_scaling: {type: longrope}, original_max_position_embeddings: 4096 | 12x16x256/0 4096
      @, quantization_config: {kv_cache_scheme: {num_bits: 8}}                | 12x16x256/0 8192 fp8
      @, model_type: xlm-roberta                                              | 1
      @, mamba_d_state: 16                                                    | unknown
      @, compress_ratios: [4, 128]                                            | unknown
      @, rope_scaling: {type: linear, factor: 1.0e+30}                        | unknown
      num_hidden_layers: many, num_attention_heads: -1                        | unknown
      text_config: [], layer_types: 7                                         | unknown
      """)
  void readsTheLayoutOrNothing(String config, String expected) {
    assertThat(cacheOf(config)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<html>", "[1]", "null", "{\"num_hidden_layers\": {}}"})
  void aMalformedConfigCostsOnlyTheCache(String config) {
    byte[] info =
        "{\"siblings\":[{\"rfilename\":\"model.safetensors\",\"size\":7}]}".getBytes(UTF_8);

    assertThat(ModelInfo.decode(info, config.getBytes(UTF_8))).isEqualTo(new ModelFiles(7, "", ""));
  }
}
