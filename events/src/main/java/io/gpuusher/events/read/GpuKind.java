package io.gpuusher.events.read;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Words;
import io.gpuusher.events.model.JsonTrees;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What one unit of a pod's GPUs is, and so what it costs. */
record GpuKind(String model, String resource, String sharing) {
  static final String UNKNOWN_MODEL = "unknown";

  /** Of one of the resources in a pod event's data. */
  static GpuKind of(JsonNode pod, String resource) {
    String model = JsonTrees.textOrNull(pod.path("model"));
    String sharing =
        resource.equals(pod.path("resource").asString(""))
            ? pod.path("sharing").asString("")
            : Words.of(GpuFacts.UNKNOWN.sharingOf(resource));
    return new GpuKind(model == null || model.isEmpty() ? UNKNOWN_MODEL : model, resource, sharing);
  }

  /** Of one of its {@code claimedDevices}, which has a model and a sharing of its own. */
  static GpuKind ofDevice(JsonNode device, String resource) {
    return new GpuKind(of(device, resource).model, resource, device.path("sharing").asString(""));
  }

  /**
   * The names that can price it, the most specific first. A part of a card never gets the price of
   * a whole one.
   */
  List<String> priceNames() {
    boolean whole = sharing.equals(Words.of(Sharing.NONE));
    if (!resource.equals(GpuResources.WHOLE)) {
      return whole
          ? List.of(model + " " + resource, resource, model)
          : model.contains(" MIG ")
              ? List.of(model + " " + resource, model, partitions())
              : List.of(model + " " + resource, resource);
    }
    // With MIG's single strategy, the model's name has the profile in it.
    if (whole || (model.contains("-MIG-") && sharing.equals(Words.of(Sharing.MIG)))) {
      return whole ? List.of(model + " " + resource, model, resource) : List.of(model);
    }
    return List.of(model + " " + sharing, resource + " " + sharing);
  }

  /** A pod with claims of both classes has all its devices under the class of whole cards. */
  private String partitions() {
    return resource.equals(GpuResources.DRIVER) ? GpuResources.MIG_CLASS : resource;
  }

  /** The name to ask for when none has a price. */
  String usualPriceName() {
    return priceNames().contains(model) ? model : priceNames().get(0);
  }
}
