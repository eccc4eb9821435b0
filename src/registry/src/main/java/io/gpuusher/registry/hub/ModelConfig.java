package io.gpuusher.registry.hub;

import io.gpuusher.core.workload.model.KvCache;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Reads the shape of a model's KV cache from its {@code config.json}, as vLLM derives it.
 *
 * <p>The result can refuse a node, and new architectures keep finding ways to shrink the cache. So
 * a config with any sign of an unknown layout gives no estimate at all.
 */
final class ModelConfig {
  private static final List<String> LAYERS = List.of("num_hidden_layers", "n_layer", "num_layers");
  private static final List<String> HEADS = List.of("num_attention_heads", "n_head");
  private static final List<String> KV_HEADS =
      List.of(
          "num_key_value_heads",
          "num_kv_heads",
          "n_head_kv",
          "multi_query_group_num",
          "num_attention_groups");
  private static final List<String> LENGTHS =
      List.of(
          "max_position_embeddings",
          "n_positions",
          "max_seq_len",
          "seq_length",
          "max_target_positions",
          "max_sequence_length",
          "max_seq_length",
          "seq_len");
  private static final List<String> EXPERTS =
      List.of("num_experts", "num_local_experts", "n_routed_experts");

  /**
   * Keys that show that a model shares, compresses or varies its KV cache in a way that this class
   * cannot compute.
   */
  private static final Pattern UNKNOWN_LAYOUT =
      Pattern.compile(
          "compress_ratio|block_configs|use_cla|per_layer_kv|heads_per_layer|attn_type_list|hybrid_layer_pattern|linear_attn_config|cross_attention_layers|swa_");

  /**
   * Keys that show layers with a fixed-size state, such as Mamba's. For such a model, the cache is
   * computed only if the config says which layers use attention.
   */
  private static final Pattern FIXED_STATE =
      Pattern.compile("mamba|ssm_|linear_(?:key|conv|num)|conv_L_cache|state_size|attn_layer_");

  private static final Pattern ENCODER_TYPE =
      Pattern.compile("bert|mpnet|whisper|t5|clip|siglip|bart");
  private static final Set<String> UNSCALED_ROPE = Set.of("llama3", "su", "longrope", "default");

  /**
   * The largest number that is accepted from a config. It is far above any real value, and small
   * enough that no product overflows.
   */
  private static final long LARGEST = 1 << 26;

  private final JsonNode root;

  /** The config of the language model, which a multimodal model nests under a key of its own. */
  private final JsonNode text;

  ModelConfig(JsonNode root) {
    this.root = root;
    this.text =
        Stream.of("text_config", "llm_config", "language_config")
            .map(root::path)
            .filter(JsonNode::isObject)
            .findFirst()
            .orElse(root);
  }

  boolean hasExperts() {
    return first(EXPERTS) > 1;
  }

  /**
   * Returns the KV cache's shape, or empty if it cannot be derived. {@code fp8Hint} is true if
   * another file of the model may ask for an FP8 cache.
   */
  Optional<KvCache> cache(boolean fp8Hint) {
    if (isEncoder()) {
      return Optional.of(new KvCache(List.of(), 1, false));
    }
    List<String> kinds = layerKinds();
    long length = defaultLength();
    if (kinds.isEmpty()
        || length == 0
        || length > LARGEST
        || headSize() == 0
        || hasKey(UNKNOWN_LAYOUT)) {
      return Optional.empty();
    }
    // The last layers of some models reuse the cache of earlier layers, and need none of their own.
    List<String> own =
        kinds.subList(0, (int) Math.max(0, kinds.size() - number("num_kv_shared_layers")));
    long sliding = Collections.frequency(own, "sliding");
    long full = Collections.frequency(own, "full");
    long window = number("sliding_window");
    if (sliding > 0 && window == 0) {
      return Optional.empty();
    }
    List<KvCache.Layers> layers =
        Stream.of(layers(full, 0), layers(sliding, window)).filter(it -> it.count() > 0).toList();
    JsonNode quantization = root.path("quantization_config");
    boolean fp8 =
        fp8Hint
            || quantization.hasNonNull("kv_cache_scheme")
            || quantization.findValue("kv_cache_quant_algo") != null;
    return Optional.of(new KvCache(layers, length, fp8));
  }

  private boolean isEncoder() {
    String type = text.path("model_type").asString("");
    return root.path("is_encoder_decoder").asBoolean(false)
        || ENCODER_TYPE.matcher(type).find()
        || !text.path("is_causal").asBoolean(true);
  }

  /**
   * Describes {@code count} layers with this sliding window, where 0 means full attention.
   * Multi-head latent attention stores one compressed vector for each token. Gemma 4 gives its
   * full-attention layers their own head count and size.
   */
  private KvCache.Layers layers(long count, long window) {
    if (number("kv_lora_rank") > 0) {
      return new KvCache.Layers(
          count, 1, number("kv_lora_rank") + number("qk_rope_head_dim"), window);
    }
    long globalHeads = window == 0 ? number("num_global_key_value_heads") : 0;
    long globalSize = window == 0 ? number("global_head_dim") : 0;
    return KvCache.Layers.grouped(
        count,
        globalHeads > 0 ? globalHeads : kvHeads(),
        globalSize > 0 ? globalSize : headSize(),
        window);
  }

  private long kvHeads() {
    if (text.path("multi_query").asBoolean(false)
        && !text.path("new_decoder_architecture").asBoolean(false)) {
      return 1;
    }
    return first(KV_HEADS) > 0 ? first(KV_HEADS) : first(HEADS);
  }

  private long headSize() {
    long heads = first(HEADS);
    return heads == 0
        ? 0
        : number("head_dim") > 0
            ? number("head_dim")
            : first(List.of("hidden_size", "n_embd")) / heads;
  }

  /**
   * Returns {@code full}, {@code sliding} or {@code other} for each layer, or an empty list if the
   * kinds are unknown.
   */
  private List<String> layerKinds() {
    long count = first(LAYERS);
    JsonNode listed =
        text.has("layer_types") ? text.path("layer_types") : text.path("layers_block_type");
    if (listed.isArray()) {
      return listed.valueStream().map(it -> kindOf(it.asString(""))).toList();
    }
    if (text.path("hybrid_override_pattern").isString()) {
      return text.path("hybrid_override_pattern")
          .asString()
          .chars()
          .mapToObj(it -> it == '*' ? "full" : "other")
          .toList();
    }
    long interval = number("full_attention_interval");
    if (count > 4096 || (interval == 0 && hasKey(FIXED_STATE))) {
      return List.of();
    }
    boolean slides =
        number("sliding_window") > 0 && text.path("use_sliding_window").asBoolean(true);
    long period = interval > 0 ? interval : slides ? fullLayerPeriod(count) : 1;
    String rest = interval > 0 ? "other" : "sliding";
    return LongStream.rangeClosed(1, count)
        .mapToObj(layer -> layer % period == 0 ? "full" : rest)
        .toList();
  }

  private static String kindOf(String type) {
    return switch (type) {
      case "full_attention", "attention", "chunked_attention" -> "full";
      case "sliding_attention" -> "sliding";
      default -> "other";
    };
  }

  /**
   * Returns n for a sliding-window model in which every n-th layer has full attention. If the
   * pattern is unknown, no layer is taken to be full, which gives the smallest cache.
   */
  private long fullLayerPeriod(long layers) {
    String type = text.path("model_type").asString("");
    long byDefault = type.equals("gemma2") ? 2 : type.startsWith("gemma3") ? 6 : layers + 1;
    return number("sliding_window_pattern") > 0 ? number("sliding_window_pattern") : byDefault;
  }

  private long defaultLength() {
    long stated = LENGTHS.stream().mapToLong(this::number).filter(it -> it > 0).min().orElse(0);
    long length = number("model_max_length") > 0 ? number("model_max_length") : stated;
    JsonNode rope =
        text.path("rope_scaling").isObject()
            ? text.path("rope_scaling")
            : text.path("rope_parameters");
    String type = rope.path("rope_type").asString(rope.path("type").asString("default"));
    long original =
        rope.path("original_max_position_embeddings")
            .asLong(number("original_max_position_embeddings"));
    if ((type.equals("longrope") || type.equals("su")) && original > 0) {
      return Math.min(length, original);
    }
    if (UNSCALED_ROPE.contains(type) || text.path("model_type").asString("").startsWith("gemma3")) {
      return length;
    }
    return Math.max(
        0,
        (long)
            ((type.contains("yarn") && original > 0 ? original : length)
                * rope.path("factor").asDouble(1)));
  }

  private boolean hasKey(Pattern pattern) {
    return text.propertyNames().stream()
        .anyMatch(key -> text.hasNonNull(key) && pattern.matcher(key).find());
  }

  private long first(List<String> keys) {
    return keys.stream().mapToLong(this::number).filter(it -> it > 0).findFirst().orElse(0);
  }

  /**
   * Returns the value of a key, or 0 if the key is missing or its value is not a plausible count.
   */
  private long number(String key) {
    JsonNode value = text.path(key);
    return value.isIntegralNumber()
            && value.canConvertToInt()
            && value.intValue() > 0
            && value.intValue() <= LARGEST
        ? value.intValue()
        : 0;
  }
}
