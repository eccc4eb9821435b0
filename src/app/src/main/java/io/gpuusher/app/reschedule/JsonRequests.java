package io.gpuusher.app.reschedule;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Requests in plain JSON, so that a copied pod keeps the fields that no model of ours knows. */
record JsonRequests(KubernetesClient client) {
  private static final Fields OBJECT =
      Fields.of("spec", "status", "message")
          .and(
              "metadata",
              Fields.of(
                  "namespace",
                  "name",
                  "uid",
                  "resourceVersion",
                  "labels",
                  "annotations",
                  "ownerReferences",
                  "finalizers",
                  "managedFields",
                  "deletionTimestamp",
                  "continue"));
  private static final Fields OBJECT_OR_LIST = OBJECT.and("items", OBJECT);

  record Answer(int status, JsonNode body) {
    boolean isOk() {
      return status < 300;
    }

    String message() {
      return Text.plain(body.path("message").asString("status " + status), 600);
    }
  }

  /** All pages of a collection. {@code query} is URL-encoded. Throws {@link BadInput}. */
  List<JsonNode> list(String collection, String query) {
    List<JsonNode> objects = new ArrayList<>();
    String next = "";
    do {
      Answer page =
          send(
              "GET",
              "%s?limit=500&continue=%s&%s"
                  .formatted(collection, URLEncoder.encode(next, UTF_8), query),
              null);
      if (!page.isOk()) {
        throw new BadInput("cannot list " + collection + ": " + page.message());
      }
      page.body().path("items").forEach(objects::add);
      next = page.body().at("/metadata/continue").asString("");
    } while (!next.isEmpty());
    return objects;
  }

  /** Throws {@link KubernetesClientException} when no answer comes. */
  Answer send(String method, String path, @Nullable JsonNode body) {
    HttpClient http = client.getHttpClient();
    HttpRequest.Builder request =
        http.newHttpRequestBuilder()
            .uri(URLUtils.join(client.getMasterUrl().toString(), path))
            .timeout(1, TimeUnit.MINUTES);
    if (body != null) {
      String type = method.equals("PATCH") ? "application/merge-patch+json" : "application/json";
      request.method(method, type, body.toString());
    }
    try {
      HttpResponse<byte[]> response = http.sendAsync(request.build(), byte[].class).join();
      byte[] answer = response.body();
      return new Answer(
          response.code(),
          answer.length == 0 ? Json.object() : Json.readStored(answer, OBJECT_OR_LIST).node());
    } catch (CompletionException | BadInput e) {
      throw new KubernetesClientException(method + " " + path, e);
    }
  }
}
