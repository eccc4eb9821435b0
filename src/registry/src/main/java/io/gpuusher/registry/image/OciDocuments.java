package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.buffer.Buffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Decodes a registry's replies for {@link ImageReader} and {@link Repository}. Pod authors control
 * these documents, so only the needed fields are parsed, and their sizes are bounded.
 */
final class OciDocuments {
  private static final int MAX_VARIABLE_CHARS = 32 << 10;
  private static final int MAX_COMMAND_CHARS = 16 << 10;
  private static final Pattern TOKEN = Pattern.compile("[!-~]{1,16384}");

  private static final Fields MANIFEST =
      Fields.of()
          .and("config", Fields.of("digest"))
          .and("manifests", Fields.of("digest").and("platform", Fields.of("os", "architecture")));
  private static final Fields CONFIG =
      Fields.of("os", "architecture")
          .and("rootfs", Fields.of("diff_ids"))
          .and(
              "config",
              Fields.of("Env", "Entrypoint", "Cmd").and("Labels", Fields.of(KernelLabel.KEY)));

  private OciDocuments() {}

  /** Decodes a manifest without its layers and annotations, which a look-up does not need. */
  static OciManifest manifest(Buffer content) {
    return OciManifest.decode(json(content, MANIFEST, "manifest"));
  }

  /**
   * Decodes an image config. The result is empty for an image that is not for Linux, and for an
   * artifact that is not an image.
   */
  static Optional<ImageConfig> platform(Buffer config) {
    JsonNode root = json(config, CONFIG, "config");
    String architecture = root.path("architecture").asString("");
    if (!OciManifest.isLinux(root) || !IndexWalk.ARCHITECTURE.matcher(architecture).matches()) {
      return Optional.empty();
    }
    List<String> entrypoint = words(root.at("/config/Entrypoint"));
    List<String> cmd = words(root.at("/config/Cmd"));
    // A truncated command could be misread, so a command that is too long is dropped entirely.
    boolean fits =
        Stream.concat(entrypoint.stream(), cmd.stream()).mapToInt(word -> word.length() + 1).sum()
            <= MAX_COMMAND_CHARS;
    return Optional.of(
        new ImageConfig(
                Map.of(architecture, variables(root.at("/config/Env"))),
                fits ? entrypoint : List.of(),
                fits ? cmd : List.of(),
                ImageHistory.installs(config.getBytes()))
            .withKernels(architecture, kernels(root)));
  }

  private static Optional<KernelLabel> kernels(JsonNode config) {
    JsonNode layers = config.at("/rootfs/diff_ids");
    return KernelLabel.parse(
        config.at("/config/Labels").path(KernelLabel.KEY).asString("").strip(),
        layers.path(layers.size() - 1).asString(""));
  }

  private static List<String> words(JsonNode array) {
    return array.valueStream().map(word -> word.asString("")).toList();
  }

  private static Map<String, String> variables(JsonNode env) {
    var kept = new HashMap<String, String>();
    int chars = 0;
    for (JsonNode item : env) {
      String[] pair = item.asString("").split("=", 2);
      if (pair.length == 2 && CudaVariables.isRead(pair[0])) {
        kept.put(pair[0], pair[1]);
        chars += pair[0].length() + pair[1].length();
      }
    }
    if (chars > MAX_VARIABLE_CHARS) {
      throw new LookupFailure(LookupOutcome.TOO_LARGE, "the image's CUDA variables exceed 32 KiB");
    }
    return Map.copyOf(kept);
  }

  static String token(Buffer content) {
    JsonNode root = json(content, Fields.of("token", "access_token"), "token");
    return Stream.of("token", "access_token")
        .map(key -> root.path(key).asString(""))
        .filter(TOKEN.asMatchPredicate())
        .findFirst()
        .orElseThrow(
            () -> new LookupFailure(LookupOutcome.DENIED, "the token service gave no token"));
  }

  /** Parses JSON. The parser's own error message is dropped, because it may quote a token. */
  private static JsonNode json(Buffer content, Fields fields, String what) {
    try {
      return Json.read(content.getBytes(), fields).node();
    } catch (BadInput e) {
      throw LookupFailure.unreadable(
          "the registry's " + what + " is not JSON, or holds too many values");
    }
  }
}
