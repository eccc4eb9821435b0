package io.gpuusher.cluster.decode;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;

/**
 * Decodes the agent's report, the Node annotation {@code gpu-usher.io/devices}. Unknown keys are
 * skipped, because a newer agent may have written them.
 */
final class DevicesDecoder {
  private static final int MAX_DEVICES = 256;
  private static final int MAX_TEXT = 320;

  private DevicesDecoder() {}

  record Report(List<Device> devices, String bootId) {}

  static Report decode(String json) {
    Field report = Json.read(json);
    if (report.items().size() > MAX_DEVICES) {
      throw report.bad("more than " + MAX_DEVICES + " devices");
    }
    List<Device> devices = report.map(DevicesDecoder::device);
    if (devices.stream().map(Device::index).distinct().count() < devices.size()) {
      throw report.bad("two devices have one index");
    }
    return new Report(devices, devices.isEmpty() ? "" : text(report.items().get(0), "bootId"));
  }

  private static Device device(Field field) {
    long index = field.get("index").required().integer(0);
    if (index < 0 || index >= MAX_DEVICES) {
      throw field.get("index").bad("expected 0 to " + (MAX_DEVICES - 1));
    }
    String model = text(field, "model");
    StatedFacts facts =
        new StatedFacts(
            model.isEmpty() ? null : model,
            Capability.parse(text(field, "computeCapability")).orElse(null),
            MemoryRange.ofLabel(text(field, "memoryMiB")).orElse(null),
            Version.driver(text(field, "driver")).orElse(null),
            Version.cuda(text(field, "cuda")).orElse(null));
    Field persistence = field.get("persistenceMode");
    return new Device(
        (int) index,
        text(field, "uuid"),
        text(field, "pod"),
        text(field, "podUid"),
        field.get("healthy").bool(true),
        field.get("lost").bool(false),
        text(field, "problem"),
        persistence.isPresent() ? persistence.bool(false) : null,
        SharedValues.of(facts),
        "",
        UseJson.read(field));
  }

  private static String text(Field device, String key) {
    String text = device.get(key).text();
    return text.isEmpty() ? "" : Text.plain(text, MAX_TEXT);
  }
}
