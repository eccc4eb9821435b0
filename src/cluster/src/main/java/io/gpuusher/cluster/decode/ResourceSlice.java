package io.gpuusher.cluster.decode;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.List;
import java.util.Optional;

/**
 * A ResourceSlice in which NVIDIA's DRA driver advertises the GPUs of a node.
 *
 * @param generation the generation of the slice's pool; only the slices of the highest one are
 *     valid
 */
public record ResourceSlice(String node, String pool, long generation, List<Entry> entries) {
  public static final Fields FIELDS =
      Fields.of()
          .and("metadata", Fields.of("name", "uid", "resourceVersion"))
          .and(
              "spec",
              Fields.of("driver", "nodeName", "pool")
                  .and(
                      "devices",
                      Fields.of("name", "attributes", "taints", "allowMultipleAllocations")
                          .and("capacity", Fields.ALL)));

  /** A device, with the UUID and PCI address that distinguish it from others of the same model. */
  public record Entry(SliceDevice device, String uuid, String address) {}

  /**
   * Decodes a slice, or returns empty if it belongs to another driver. Throws {@link BadInput} if
   * it is malformed.
   */
  public static Optional<ResourceSlice> decode(Field slice, Catalogue catalogue) {
    Field spec = slice.get("spec");
    if (!spec.get("driver").text().equals(GpuResources.DRIVER)) {
      return Optional.empty();
    }
    return Optional.of(
        new ResourceSlice(
            SharedValues.of(spec.get("nodeName").text()),
            SharedValues.of(spec.get("pool").get("name").text()),
            spec.get("pool").get("generation").integer(0),
            spec.get("devices").items().stream()
                // A vfio device is one of the slice's GPUs listed again, for passthrough to a
                // virtual machine.
                .filter(device -> !attribute(device, "type").equals("vfio"))
                .map(
                    device ->
                        new Entry(
                            SharedValues.of(device(device, catalogue)),
                            attribute(device, "uuid"),
                            SharedValues.of(attribute(device, "resource.kubernetes.io/pciBusID"))))
                .toList()));
  }

  private static SliceDevice device(Field device, Catalogue catalogue) {
    String model = attribute(device, "productName");
    long mib = device.get("capacity").get("memory").get("value").units() >> 20;
    var stated =
        new StatedFacts(
            model.isEmpty() ? null : model,
            Capability.parse(
                    attribute(device, "cudaComputeCapability")
                        .replaceFirst("^(\\d+\\.\\d+)\\..*", "$1"))
                .orElse(null),
            mib == 0 ? null : MemoryRange.exactly(mib),
            Version.driver(attribute(device, "driverVersion")).orElse(null),
            Version.cuda(attribute(device, "cudaDriverVersion")).orElse(null));
    String taint =
        device.get("taints").items().stream()
            .filter(it -> new Taint("", "", it.get("effect").text()).repels())
            .map(it -> Text.plain(it.get("key").text(), 80))
            .findFirst()
            .orElse("");
    return SliceDevice.of(
            Text.plain(device.get("name").required().text(), 63),
            stated,
            attribute(device, "profile"),
            taint,
            catalogue)
        .withCapacity(DeviceCapacities.offered(device));
  }

  private static String attribute(Field device, String name) {
    Field value = device.get("attributes").get(name);
    return Text.plain(
        value.get(value.get("version").isPresent() ? "version" : "string").text(), 64);
  }
}
