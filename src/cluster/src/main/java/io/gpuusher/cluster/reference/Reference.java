package io.gpuusher.cluster.reference;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.text.KubernetesNames;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.stream.Stream;

/** An object in a pod's own namespace that tells more about the pod. */
public record Reference(Kind kind, String name) {

  /** The kinds that are read. A Secret is never among them. */
  public enum Kind {
    CONFIG_MAP("ConfigMap", "/api/v1", "configmaps"),
    RAY_SERVICE("RayService", "/apis/ray.io/v1", "rayservices");

    private final String spelling;
    private final String group;
    private final String plural;

    Kind(String spelling, String group, String plural) {
      this.spelling = spelling;
      this.group = group;
      this.plural = plural;
    }

    public static Optional<Kind> named(String kind) {
      return Stream.of(values()).filter(it -> it.spelling.equals(kind)).findFirst();
    }
  }

  /** A pod's author writes the name, and it becomes part of a URL. */
  boolean hasValidName() {
    return KubernetesNames.isObjectName(name);
  }

  public String pathIn(String namespace) {
    return "%s/namespaces/%s/%s/%s"
        .formatted(kind.group, URLEncoder.encode(namespace, UTF_8), kind.plural, name);
  }

  /** Such as {@code ConfigMap/settings}. */
  public String key() {
    return kind.spelling + "/" + name;
  }
}
