package io.gpuusher.app.reschedule;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.util.function.Consumer;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Removes Usher from pod admission for {@code usher reschedule --switch-off}. The next {@code helm
 * upgrade} restores the deleted objects.
 */
public final class OffSwitch {
  private static final String GROUP = "/apis/admissionregistration.k8s.io/v1/";
  private static final String OURS = "labelSelector=app.kubernetes.io%2Fname%3Dgpu-usher";

  private OffSwitch() {}

  /**
   * Deletes the bindings of the admission policies that refuse GPU pods during an outage, and then
   * the webhook. In the other order, those policies would refuse every GPU pod for a moment. Throws
   * {@link BadInput} if a deletion is refused.
   *
   * @param deleted receives the resource and name of each deleted object
   */
  public static void flip(KubernetesClient client, Consumer<String> deleted) {
    var api = ApiObjects.client(client);
    // Only the outage policies have a paramRef. The chart's other policies restrict its service
    // accounts, and have to stay.
    delete(
        api, "validatingadmissionpolicybindings", it -> it.path("spec").has("paramRef"), deleted);
    delete(api, "mutatingwebhookconfigurations", it -> true, deleted);
  }

  private static void delete(
      ApiClient api, String resource, Predicate<JsonNode> wanted, Consumer<String> deleted) {
    for (JsonNode object :
        ApiObjects.list(api, GROUP + resource, OURS).stream().filter(wanted).toList()) {
      String title = resource + "/" + object.at("/metadata/name").asString();
      ApiResponse answer = api.send(ApiRequest.delete(GROUP + title, Json.object()));
      if (!answer.isOk() && answer.status() != HttpURLConnection.HTTP_NOT_FOUND) {
        throw new BadInput("cannot delete " + title + ": " + answer.message());
      }
      deleted.accept(title);
    }
  }
}
