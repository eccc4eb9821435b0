package io.gpuusher.registry.hub;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.lookup.LookupFailure;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Decodes the hub's reply to {@code /api/models/REPOSITORY?blobs=true} into the size, data type and
 * quantization of a model's weights.
 */
final class ModelInfo {
  private static final Fields FIELDS =
      Fields.of()
          .and("siblings", Fields.of("rfilename", "size").and("lfs", Fields.of("size")))
          .and("safetensors", Fields.of("parameters"))
          .and("config", Fields.of().and("quantization_config", Fields.of("quant_method")));

  /**
   * The file names of a model's full weights. Other safetensors files hold only a part, such as an
   * adapter, or are a second copy in a subfolder.
   */
  private static final Pattern WEIGHTS =
      Pattern.compile(
          "(?<name>model|model\\.safetensors|pytorch_model|consolidated)"
              + "(?:-(?<index>\\d{1,6})-of-(?<total>\\d{1,6}))?\\.safetensors");

  private static final Pattern METHOD = Pattern.compile("[\\w.-]{1,32}");
  private static final long MAX_FILE_BYTES = 1L << 44;

  /** Identifies the shards that together make one copy of the weights. */
  private record ShardSet(String name, int total) {}

  private ModelInfo() {}

  /**
   * Decodes a reply without the model's config. Throws {@link LookupFailure} if the reply is
   * malformed or lists no complete weights.
   */
  static ModelFiles decode(byte[] reply) {
    return decode(reply, new byte[0]);
  }

  /**
   * Decodes a reply together with the model's {@code config.json}. An unreadable config is no
   * error, and only leaves the model's KV cache and experts unknown.
   */
  static ModelFiles decode(byte[] reply, byte[] configJson) {
    JsonNode root;
    try {
      root = Json.read(reply, FIELDS).node();
    } catch (BadInput e) {
      throw LookupFailure.unreadable("the hub's reply is not JSON, or holds too many values");
    }
    if (!root.path("siblings").isArray()) {
      throw LookupFailure.unreadable("the hub's reply lists no files");
    }
    JsonNode method = root.at("/config/quantization_config/quant_method");
    if (!method.isMissingNode()
        && !method.isNull()
        && !(method.isString() && METHOD.matcher(method.asString()).matches())) {
      throw LookupFailure.unreadable("the hub's reply has a malformed quant_method");
    }
    ModelConfig config = config(configJson);
    // NVIDIA's ModelOpt describes its quantization, including that of the KV cache, in a file of
    // its own.
    boolean modelOpt =
        root.path("siblings")
            .valueStream()
            .anyMatch(file -> file.path("rfilename").asString("").equals("hf_quant_config.json"));
    return new ModelFiles(
        smallestCopy(root.path("siblings")),
        dtype(root.at("/safetensors/parameters")),
        method.isString() ? Text.fold(method.asString()) : "",
        config.cache(modelOpt).orElse(null),
        config.hasExperts());
  }

  private static ModelConfig config(byte[] json) {
    try {
      return new ModelConfig(Json.read(json, Fields.ALL).node());
    } catch (BadInput e) {
      return new ModelConfig(Json.object());
    }
  }

  /**
   * Returns the bytes of the smallest complete copy of the weights. File sizes are used because the
   * hub's parameter counts are misleading for quantized weights, which are packed into a wider
   * type.
   */
  private static long smallestCopy(JsonNode files) {
    Map<ShardSet, Map<Integer, Long>> sets = new HashMap<>();
    for (JsonNode file : files) {
      Matcher name = WEIGHTS.matcher(file.path("rfilename").asString(""));
      if (name.matches()) {
        sets.computeIfAbsent(
                new ShardSet(name.group("name"), number(name, "total")), set -> new HashMap<>())
            .put(number(name, "index"), size(file));
      }
    }
    return sets.entrySet().stream()
        .filter(set -> isComplete(set.getValue().keySet(), set.getKey().total()))
        .mapToLong(set -> set.getValue().values().stream().mapToLong(size -> size).sum())
        .min()
        .orElseThrow(
            () ->
                LookupFailure.unreadable(
                    "the hub lists no complete set of .safetensors weights at the model's root"));
  }

  /**
   * Returns whether all shards are present. Most models number their shards from 1 and some from 0,
   * and gpt-oss has shards 0, 1 and 2 "of 2".
   */
  private static boolean isComplete(Set<Integer> indexes, int total) {
    return total > 0
        && indexes.size() >= total
        && indexes.stream().allMatch(index -> index <= total)
        && IntStream.range(1, total).allMatch(indexes::contains);
  }

  private static int number(Matcher name, String group) {
    return Integer.parseInt(requireNonNullElse(name.group(group), "1"));
  }

  private static long size(JsonNode file) {
    JsonNode size = file.hasNonNull("lfs") ? file.at("/lfs/size") : file.path("size");
    if (!size.isLong() || size.longValue() < 1 || size.longValue() > MAX_FILE_BYTES) {
      throw LookupFailure.unreadable("the hub's reply gives a file of weights no plausible size");
    }
    return size.longValue();
  }

  private static String dtype(JsonNode parameters) {
    ToLongFunction<String> count = type -> parameters.path(type).asLong(0);
    return Stream.of("BF16", "F16", "F32")
        .filter(type -> count.applyAsLong(type) > 0)
        .max(Comparator.comparingLong(count))
        .map(Text::fold)
        .orElse("");
  }
}
