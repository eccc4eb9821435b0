package io.gpuusher.insight.manifest;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds a pod template for a KubeAI Model. A Model gets its GPUs from a resource profile, which is
 * defined in KubeAI's Helm values and not in the manifest. This class knows only the default
 * profiles of that chart, each of which has one GPU.
 */
final class KubeAiModels {
  private static final Pattern GPU_PROFILE = Pattern.compile("nvidia-gpu[\\w.-]*(?::(\\d{1,4}))?");
  private static final Pattern OTHER_PROFILE = Pattern.compile("(?:cpu|google-tpu|amd-gpu).*");

  private KubeAiModels() {}

  static boolean isModel(SavedObject object) {
    return object.kind().equals("Model")
        && object.isOf("kubeai.org")
        && object.field().get("apiVersion").isPresent();
  }

  /**
   * Returns the Model's template, or none for a profile without NVIDIA GPUs. Throws {@link
   * BadInput} for a custom profile, whose GPUs cannot be known.
   */
  static List<Template> templates(SavedObject model) {
    LocatedValue spec = model.place().get("spec");
    Field profile = spec.field().get("resourceProfile");
    if (OTHER_PROFILE.matcher(profile.text()).matches()) {
      return List.of();
    }
    Matcher gpus = GPU_PROFILE.matcher(profile.text());
    if (!gpus.matches()) {
      throw profile.bad(
          "cannot tell the GPUs of the profile "
              + Text.quote(profile.text())
              + ", which KubeAI's settings define; apply the Model, and run usher explain on its pod");
    }
    ObjectNode container = Template.container(spec, "resources");
    container
        .putObject("resources")
        .putObject("limits")
        .put(GpuResources.WHOLE, Integer.parseInt(requireNonNullElse(gpus.group(1), "1")));
    switch (spec.field().get("engine").text()) {
      case "VLLM" ->
          container
              .putArray("command")
              .add("vllm")
              .add("serve")
              .add(spec.field().get("url").text().replaceFirst("\\?.*", ""));
      case "OLlama" -> container.putArray("command").add("ollama").add("serve");
      default -> container.remove("args");
    }
    return List.of(
        Template.assemble(
                spec,
                List.of(),
                List.of(),
                List.of(container),
                PodSpecLocation.NONE,
                "KubeAI's settings give the image and the node selector, so those are not judged here")
            .withReplicasOf(spec.node().path("replicas")));
  }
}
