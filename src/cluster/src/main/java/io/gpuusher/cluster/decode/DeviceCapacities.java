package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import java.util.HashMap;
import java.util.Map;

/** Decodes DRA's consumable capacity, with which several claims each get a share of one device. */
final class DeviceCapacities {
  private DeviceCapacities() {}

  /** Returns the capacities of a ResourceSlice's device, or none if the device cannot be shared. */
  static Map<String, Long> offered(Field device) {
    Map<String, Long> amounts = new HashMap<>();
    if (device.get("allowMultipleAllocations").bool(false)) {
      Field capacity = device.get("capacity");
      capacity.keys().forEach(name -> add(name, capacity.get(name).get("value"), amounts));
    }
    return Map.copyOf(amounts);
  }

  /** Returns how much of each capacity an allocation consumes, by the name of the shared GPU. */
  static Map<String, Map<String, Long>> consumed(Field allocation) {
    Map<String, Map<String, Long>> byDevice = new HashMap<>();
    for (Field result : allocation.get("devices").get("results").items()) {
      if (result.get("shareID").isPresent()
          && result.get("driver").text().equals(GpuResources.DRIVER)) {
        Map<String, Long> amounts =
            byDevice.computeIfAbsent(result.get("device").text(), name -> new HashMap<>());
        Field consumed = result.get("consumedCapacity");
        consumed.keys().forEach(name -> add(name, consumed.get(name), amounts));
      }
    }
    return Map.copyOf(byDevice);
  }

  /** A capacity's name means the same with and without the driver's domain. */
  private static void add(String name, Field amount, Map<String, Long> amounts) {
    amounts.merge(name.substring(name.indexOf('/') + 1), amount.units(), Long::sum);
  }
}
