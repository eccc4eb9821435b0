package io.gpuusher.cluster.client;

import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the user may read of the release in a cluster. It is found by its webhook, which only an
 * administrator can register: anyone could give a ConfigMap our labels.
 *
 * @param webhooks the entries that take new pods; null if they may not be listed
 * @param configMap as {@code namespace/name}
 * @param settings the text of its settings; empty if they cannot be read
 */
public record Installation(@Nullable List<Field> webhooks, String configMap, String settings) {
  private static final String WEBHOOKS =
      "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

  /** The manual's, for a user who may not list webhooks. */
  private static final String USUAL_NAME = "gpu-usher";

  public static Installation find(ApiRequests api) {
    List<Field> webhooks = new ArrayList<>();
    boolean listed =
        api.list(
            WEBHOOKS,
            configuration ->
                configuration.get("webhooks").items().stream()
                    .filter(entry -> entry.get("name").text().endsWith("pods.gpu-usher.io"))
                    .forEach(webhooks::add));
    Optional<Field> service =
        webhooks.stream()
            .map(entry -> entry.get("clientConfig").get("service"))
            .filter(Field::isPresent)
            .findFirst();
    String namespace = service.map(it -> it.get("namespace").text()).orElse(USUAL_NAME);
    String name = service.map(it -> it.get("name").text()).orElse(USUAL_NAME);
    return new Installation(
        listed ? webhooks : null,
        namespace + "/" + name,
        api.get(ApiRequests.namespaced(namespace, "configmaps/" + name))
            .map(it -> it.get("data").get("usher.yaml").text())
            .orElse(""));
  }
}
