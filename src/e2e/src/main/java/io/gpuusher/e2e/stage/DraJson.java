package io.gpuusher.e2e.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds objects of Dynamic Resource Allocation for tests, in the shapes that NVIDIA's driver
 * publishes.
 */
public final class DraJson {
  public static final String API = "/apis/resource.k8s.io/v1";
  public static final String SLICES = API + "/resourceslices";
  public static final String CLAIMS = API + "/namespaces/default/resourceclaims";
  public static final String TEMPLATES = API + "/namespaces/default/resourceclaimtemplates";

  /**
   * The attributes that the driver publishes for one GPU. An empty value is left out of the slice.
   */
  public record Gpu(String product, String capability, long memoryMiB, String driver, String cuda) {
    public static final Gpu T4 = new Gpu("Tesla T4", "7.5.0", 15360, "570.133.20", "12.8.0");
    public static final Gpu A100 =
        new Gpu("NVIDIA A100 80GB PCIe", "8.0.0", 81920, "570.133.20", "12.8.0");
    public static final Gpu H100 =
        new Gpu("NVIDIA H100 80GB HBM3", "9.0.0", 81559, "580.65.6", "13.0.0");
  }

  private DraJson() {}

  /**
   * Creates the DeviceClass of whole GPUs, and the claim templates {@code gpus-1} to {@code
   * gpus-8}.
   */
  public static void install(Api api) {
    api.create(API + "/deviceclasses", deviceClass(GpuResources.DRIVER, GpuResources.DRIVER));
    for (int gpus = 1; gpus <= 8; gpus++) {
      api.create(TEMPLATES, template("gpus-" + gpus, request(GpuResources.DRIVER, gpus)));
    }
  }

  public static ObjectNode deviceClass(String name, String driver) {
    return Api.yaml(
        "{metadata: {name: %s}, spec: {selectors: [{cel: {expression: \"device.driver == '%s'\"}}]}}"
            .formatted(name, driver));
  }

  /** Returns a device request as YAML, for {@link #claim} and {@link #template}. */
  public static String request(String deviceClass, int count) {
    return "{name: gpu, exactly: {deviceClassName: %s, count: %d}}".formatted(deviceClass, count);
  }

  public static ObjectNode claim(String name, String request) {
    return Api.yaml(
        "{metadata: {name: %s}, spec: {devices: {requests: [%s]}}}".formatted(name, request));
  }

  public static ObjectNode template(String name, String request) {
    ObjectNode template = claim(name, request);
    return template.set("spec", Json.object().set("spec", template.get("spec")));
  }

  /** Adds the status that the scheduler writes when it allocates these devices to the claim. */
  public static ObjectNode allocated(ObjectNode claim, String node, List<String> devices) {
    ObjectNode allocation = claim.putObject("status").putObject("allocation");
    allocation.set(
        "nodeSelector",
        Api.yaml(
            "nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]"
                .formatted(node)));
    devices.forEach(
        device ->
            allocation
                .withArray("/devices/results")
                .addObject()
                .put("request", "gpu")
                .put("driver", GpuResources.DRIVER)
                .put("pool", node)
                .put("device", device));
    return claim;
  }

  /** Returns a ResourceSlice with all of a node's GPUs, which are named {@code gpu-0} and so on. */
  public static ObjectNode slice(String node, List<Gpu> gpus) {
    ObjectNode slice = Json.object();
    slice.putObject("metadata").put("name", node);
    ObjectNode spec =
        slice.putObject("spec").put("driver", GpuResources.DRIVER).put("nodeName", node);
    spec.putObject("pool").put("name", node).put("generation", 1).put("resourceSliceCount", 1);
    ArrayNode devices = spec.putArray("devices");
    for (Gpu gpu : gpus) {
      int index = devices.size();
      ObjectNode device = devices.addObject().put("name", "gpu-" + index);
      ObjectNode attributes = device.putObject("attributes");
      attributes.putObject("type").put("string", "gpu");
      attributes
          .putObject("uuid")
          .put("string", "GPU-" + UUID.nameUUIDFromBytes((node + index).getBytes(UTF_8)));
      attributes
          .putObject("resource.kubernetes.io/pciBusID")
          .put("string", "0000:%02x:00.0".formatted(index));
      attributes.putObject("productName").put("string", gpu.product());
      attributes.putObject("cudaComputeCapability").put("version", gpu.capability());
      attributes.putObject("driverVersion").put("version", gpu.driver());
      attributes.putObject("cudaDriverVersion").put("version", gpu.cuda());
      attributes.removeIf(value -> value.valueStream().allMatch(it -> it.asString().isEmpty()));
      if (gpu.memoryMiB() > 0) {
        device.withObject("/capacity/memory").put("value", gpu.memoryMiB() + "Mi");
      }
    }
    return slice;
  }

  /** Returns the names of the devices that are allocated to a pod of the default namespace. */
  public static List<String> devicesOf(Api api, String pod) {
    return api.get(CLAIMS + "/" + claimOf(api, pod))
        .at("/status/allocation/devices/results")
        .valueStream()
        .map(it -> it.path("device").asString())
        .toList();
  }

  public static String claimOf(Api api, String pod) {
    JsonNode object = api.get(Api.PODS + "/" + pod);
    return object
        .at("/status/resourceClaimStatuses/0/resourceClaimName")
        .asString(object.at("/spec/resourceClaims/0/resourceClaimName").asString(""));
  }
}
