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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Decodes what a registry sends, in the OCI and Docker formats. */
final class OciDocuments {
  static final int MAX_PLATFORMS = 16;
  private static final int MAX_VARIABLE_CHARS = 32 << 10;
  private static final int MAX_COMMAND_CHARS = 16 << 10;
  private static final Pattern TOKEN = Pattern.compile("[!-~]{1,16384}");
  private static final Pattern ARCHITECTURE = Pattern.compile("\\w{1,32}");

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

  /**
   * Either an image, with the digest of its config, or an index of other manifests.
   *
   * @param children digests by architecture, or by themselves where the index names none
   */
  record Manifest(Optional<String> config, Map<String, String> children) {}

  private OciDocuments() {}

  static Manifest manifest(Buffer content) {
    JsonNode root = json(content, MANIFEST, "manifest");
    if (root.path("manifests").isArray()) {
      return new Manifest(Optional.empty(), linuxManifests(root.path("manifests")));
    }
    if (!root.path("config").isObject()) {
      throw LookupFailure.unreadable("the manifest is not an OCI or Docker schema 2 image");
    }
    String config = Digests.require(root.at("/config/digest").asString(""));
    return new Manifest(Optional.of(config), Map.of());
  }

  /** The first of each architecture. Attestations are listed with the system "unknown". */
  private static Map<String, String> linuxManifests(JsonNode entries) {
    var byArchitecture = new LinkedHashMap<String, String>();
    for (JsonNode entry : entries) {
      JsonNode platform = entry.path("platform");
      if (byArchitecture.size() < MAX_PLATFORMS && (!platform.isObject() || isLinux(platform))) {
        String digest = Digests.require(entry.path("digest").asString(""));
        String architecture = platform.path("architecture").asString("");
        byArchitecture.putIfAbsent(
            ARCHITECTURE.matcher(architecture).matches() ? architecture : digest, digest);
      }
    }
    return byArchitecture;
  }

  /** Empty for another system's image, and for an artifact that is no image. */
  static Optional<ImageConfig> platform(Buffer config) {
    JsonNode root = json(config, CONFIG, "config");
    String architecture = root.path("architecture").asString("");
    if (!isLinux(root) || !ARCHITECTURE.matcher(architecture).matches()) {
      return Optional.empty();
    }
    List<String> entrypoint = words(root.at("/config/Entrypoint"));
    List<String> cmd = words(root.at("/config/Cmd"));
    // Half a command would be misread, so a long one is left out whole.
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

  private static boolean isLinux(JsonNode platform) {
    return platform.path("os").asString("").equals("linux");
  }

  /** The parser's message is dropped, since it may quote a token. */
  private static JsonNode json(Buffer content, Fields fields, String what) {
    try {
      return Json.read(content.getBytes(), fields).node();
    } catch (BadInput e) {
      throw LookupFailure.unreadable(
          "the registry's " + what + " is not JSON, or holds too many values");
    }
  }
}
