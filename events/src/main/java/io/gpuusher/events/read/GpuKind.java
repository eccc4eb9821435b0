package io.gpuusher.events.read;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Words;
import io.gpuusher.events.model.JsonTrees;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The properties of one unit of a pod's GPUs that decide its price. */
record GpuKind(String model, String resource, String sharing) {
  static final String UNKNOWN_MODEL = "unknown";

  /** Returns the kind of one of the resources in a pod event's data. */
  static GpuKind of(JsonNode pod, String resource) {
    String model = JsonTrees.textOrNull(pod.path("model"));
    String sharing =
        resource.equals(pod.path("resource").asString(""))
            ? pod.path("sharing").asString("")
            : Words.of(GpuFacts.UNKNOWN.sharingOf(resource));
    return new GpuKind(model == null || model.isEmpty() ? UNKNOWN_MODEL : model, resource, sharing);
  }

  /**
   * Returns the kind of an entry of {@code claimedDevices}, which has its own model and sharing.
   */
  static GpuKind ofDevice(JsonNode device, String resource) {
    return new GpuKind(of(device, resource).model, resource, device.path("sharing").asString(""));
  }

  /**
   * Returns the names under which a price for this kind is looked up, the most specific first. A
   * part of a card never gets the price of a whole card.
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
    // Under MIG's single strategy, the model's name already includes the profile.
    if (whole || (model.contains("-MIG-") && sharing.equals(Words.of(Sharing.MIG)))) {
      return whole ? List.of(model + " " + resource, model, resource) : List.of(model);
    }
    return List.of(model + " " + sharing, resource + " " + sharing);
  }

  /**
   * Returns the resource under which MIG devices are priced. A pod with claims of both device
   * classes has all its devices counted under the class of whole cards, whose price must not apply.
   */
  private String partitions() {
    return resource.equals(GpuResources.DRIVER) ? GpuResources.MIG_CLASS : resource;
  }

  /** Returns the name to suggest to the user when this kind has no price. */
  String usualPriceName() {
    return priceNames().contains(model) ? model : priceNames().get(0);
  }
}
