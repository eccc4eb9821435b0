package io.gpuusher.cluster.client;

import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The installed release of GPU Usher, as far as the user may read it. The release is found through
 * its webhook, which only an administrator can register, whereas anyone could give a ConfigMap our
 * labels.
 *
 * @param webhooks the webhook entries that admit new pods, or null if the user may not list them
 * @param configMap the {@code namespace/name} of the release's ConfigMap
 * @param settings the text of the release's settings, or empty if they cannot be read
 */
public record Installation(@Nullable List<Field> webhooks, String configMap, String settings) {
  private static final String WEBHOOKS =
      "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

  /**
   * The name and namespace that the manual installs under, which are assumed if no webhook is
   * visible.
   */
  private static final String USUAL_NAME = "gpu-usher";

  public static Installation find(ApiClient api) {
    List<Field> webhooks = new ArrayList<>();
    boolean listed =
        api.listIfAllowed(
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
        api.getIfAllowed(ApiClient.namespaced(namespace, "configmaps/" + name))
            .map(it -> it.get("data").get("usher.yaml").text())
            .orElse(""));
  }
}
