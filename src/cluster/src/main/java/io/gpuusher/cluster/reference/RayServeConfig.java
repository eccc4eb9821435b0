package io.gpuusher.cluster.reference;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the model that a RayService's {@code serveConfigV2} serves on the service's workers. */
final class RayServeConfig {
  /** KubeRay names a RayService's cluster after the service, with a random suffix. */
  private static final Pattern CLUSTER_SUFFIX = Pattern.compile("(?:-raycluster)?-[a-z0-9]{5}$");

  /** The variables by which the public examples of Ray Serve pass their settings to vLLM. */
  private static final Map<String, String> VARIABLES =
      Map.of(
          "MODEL_ID", "model",
          "MODEL_NAME", "model",
          "TENSOR_PARALLELISM", "tensor-parallel-size",
          "PIPELINE_PARALLELISM", "pipeline-parallel-size",
          "MAX_MODEL_LEN", "max-model-len",
          "GPU_MEMORY_UTILIZATION", "gpu-memory-utilization",
          "QUANTIZE", "quantization");

  private RayServeConfig() {}

  /** The name of the RayService that a pod, or a template in such a service, belongs to. */
  static Optional<String> serviceOf(Pod pod) {
    if (pod.owner() != null && pod.owner().kind().equals("RayService")) {
      return Optional.of(pod.owner().name());
    }
    return Optional.ofNullable(pod.labels().get("ray.io/cluster"))
        .filter(cluster -> pod.labels().containsKey("ray.io/serve"))
        .map(cluster -> CLUSTER_SUFFIX.matcher(cluster).replaceFirst(""));
  }

  /** Empty where it serves several models, since Ray alone decides which worker gets which. */
  static Optional<Launch> serverIn(JsonNode service) {
    List<ObjectNode> models =
        EngineSettings.parse(service.at("/spec/serveConfigV2").asString("")).stream()
            .flatMap(config -> config.path("applications").valueStream())
            .flatMap(RayServeConfig::modelsOf)
            .filter(settings -> !settings.path("model").asString("").isEmpty())
            .distinct()
            .toList();
    return models.size() == 1
        ? Optional.of(
            Launch.of(List.of("vllm", "serve"), EngineSettings.arguments(models.get(0)), List.of()))
        : Optional.empty();
  }

  private static Stream<ObjectNode> modelsOf(JsonNode application) {
    JsonNode arguments = application.path("args");
    if (arguments.has("llm_configs")) {
      return arguments.path("llm_configs").valueStream().map(RayServeConfig::ofLlmConfig);
    }
    ObjectNode settings = Json.object();
    JsonNode variables = application.at("/runtime_env/env_vars");
    new TreeMap<>(VARIABLES)
        .forEach(
            (variable, flag) -> {
              if (variables.hasNonNull(variable)) {
                settings.putIfAbsent(flag, variables.get(variable));
              }
            });
    if (arguments instanceof ObjectNode given) {
      settings.setAll(given);
    }
    return Stream.of(settings);
  }

  /** Ray Serve LLM loads {@code model_source}, or else the model that {@code model_id} names. */
  private static ObjectNode ofLlmConfig(JsonNode config) {
    ObjectNode settings =
        config.path("engine_kwargs") instanceof ObjectNode engine
            ? engine.deepCopy()
            : Json.object();
    JsonNode loading = config.path("model_loading_config");
    return settings.put(
        "model",
        Stream.of(
                loading.path("model_source"),
                loading.at("/model_source/bucket_uri"),
                loading.path("model_id"))
            .filter(JsonNode::isString)
            .map(JsonNode::asString)
            .findFirst()
            .orElse(""));
  }
}
