package io.gpuusher.app.reschedule;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Reads whole objects for {@code usher reschedule}, which copies and edits them as plain JSON. */
final class ApiObjects {
  /**
   * The spec is kept whole, so that a copied pod keeps the fields that this version does not know.
   * Metadata that a copy must not inherit, such as {@code generateName}, is left out.
   */
  private static final Fields FIELDS =
      Fields.of("spec", "status")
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
                  "deletionTimestamp"));

  private ApiObjects() {}

  static ApiClient client(KubernetesClient client) {
    return new ApiClient(client).withFields(FIELDS);
  }

  /**
   * Returns all objects that match a URL-encoded query. Throws {@link BadInput} if it is refused.
   */
  static List<JsonNode> list(ApiClient api, String collection, String query) {
    List<JsonNode> objects = new ArrayList<>();
    ApiResponse last = api.list(collection, query, object -> objects.add(object.node()));
    if (!last.isOk()) {
      throw new BadInput("cannot list " + collection + ": " + last.message());
    }
    return objects;
  }
}
