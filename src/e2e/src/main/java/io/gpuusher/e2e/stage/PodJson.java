package io.gpuusher.e2e.stage;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Json;
import java.util.Arrays;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds a pod for a test to create. By default the pod has one container, which requests only
 * GPUs.
 */
public final class PodJson {
  private final ObjectNode pod = Json.object().put("apiVersion", "v1").put("kind", "Pod");
  private final ObjectNode container =
      pod.withArray("/spec/containers")
          .addObject()
          .put("name", "main")
          .put("image", "example.test/app:1");

  private PodJson() {}

  public static PodJson of(String name, int gpus) {
    PodJson built = new PodJson();
    built.pod.putObject("metadata").put("name", name);
    return gpus == 0 ? built : built.limit(GpuResources.WHOLE, gpus);
  }

  /** Gives the container the devices of a ResourceClaim that is generated from this template. */
  public PodJson claimFrom(String template) {
    return claiming("resourceClaimTemplateName", template);
  }

  public PodJson claim(String name) {
    return claiming("resourceClaimName", name);
  }

  private PodJson claiming(String field, String name) {
    pod.withArray("/spec/resourceClaims").addObject().put("name", "gpu").put(field, name);
    container.withArray("/resources/claims").addObject().put("name", "gpu");
    return this;
  }

  public PodJson limit(String resource, Object amount) {
    container.withObject("/resources/limits").put(resource, amount.toString());
    return this;
  }

  public PodJson image(String image) {
    container.put("image", image);
    return this;
  }

  public PodJson args(String... arguments) {
    Arrays.stream(arguments).forEach(container.withArrayProperty("args")::add);
    return this;
  }

  public PodJson env(String name, String value) {
    container.withArrayProperty("env").addObject().put("name", name).put("value", value);
    return this;
  }

  /** Adds an annotation whose key is {@code key} under Usher's prefix. */
  public PodJson needs(String key, String value) {
    return annotation(Declaration.PREFIX + key, value);
  }

  public PodJson annotation(String key, String value) {
    pod.withObject("/metadata/annotations").put(key, value);
    return this;
  }

  public PodJson label(String key, String value) {
    pod.withObject("/metadata/labels").put(key, value);
    return this;
  }

  public PodJson owner(String apiVersion, String kind, String name) {
    pod.withArray("/metadata/ownerReferences")
        .addObject()
        .put("apiVersion", apiVersion)
        .put("kind", kind)
        .put("name", name)
        .put("uid", "uid-" + name)
        .put("controller", true);
    return this;
  }

  /** Sets the keys of a YAML object in the spec, such as {@code priorityClassName: high}. */
  public PodJson spec(String yaml) {
    pod.withObjectProperty("spec").setAll(Api.yaml(yaml));
    return this;
  }

  public ObjectNode json() {
    return pod;
  }
}
