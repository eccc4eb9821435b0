package io.gpuusher.cluster.decode;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Decodes a ResourceClaim or a ResourceClaimTemplate of Dynamic Resource Allocation (DRA), keeping
 * only its requests for GPUs.
 */
public record ClaimDecoder(GpuResources resources) {
  public static final String CLAIM = "ResourceClaim";
  public static final String TEMPLATE = "ResourceClaimTemplate";

  private static final Fields DEVICES =
      Fields.of().and("devices", Fields.of("requests").and("config", Fields.of("requests")));

  public static final Fields FIELDS =
      Fields.of()
          .and(
              "metadata",
              Fields.of("namespace", "name", "uid", "resourceVersion", "creationTimestamp"))
          .and("spec", DEVICES.and("spec", DEVICES))
          .and(
              "status",
              Fields.of()
                  .and(
                      "allocation",
                      Fields.of("nodeSelector").and("devices", Fields.of("results"))));

  /**
   * A cap on a request's device count. It is above anything that can be allocated, and small enough
   * that sums cannot overflow.
   */
  private static final long MOST_DEVICES = 1 << 20;

  /** Decodes a claim or a template. Throws {@link BadInput} if the object is malformed. */
  public ResourceClaim decode(Field object) {
    boolean template = object.get("spec").get("spec").isPresent();
    Field spec = template ? object.get("spec").get("spec") : object.get("spec");
    Field allocation = object.get("status").get("allocation");
    String uid = object.get("metadata").get("uid").text();
    return new ResourceClaim(
        template ? "" : uid.isEmpty() ? object.get("metadata").get("name").required().text() : uid,
        SharedValues.of(requests(spec, object.get("status"))),
        SharedValues.of(
            allocation
                .get("nodeSelector")
                .get("nodeSelectorTerms")
                .item(0)
                .get("matchFields")
                .item(0)
                .get("values")
                .item(0)
                .text()),
        requireNonNullElse(
            object.get("metadata").get("creationTimestamp").instant(), Instant.EPOCH),
        DeviceCapacities.consumed(allocation));
  }

  /**
   * Returns a claim's requests for GPUs. Once the claim is allocated, each request counts the
   * devices that it really received.
   */
  public List<ResourceClaim.Request> requests(Field spec, Field status) {
    Field allocation = status.get("allocation");
    List<ResourceClaim.Request> requests = new ArrayList<>();
    for (Field request : spec.get("devices").get("requests").items()) {
      List<Field> alternatives = gpuAlternatives(request);
      String name = request.get("name").text();
      List<String> devices =
          allocation.get("devices").get("results").items().stream()
              .filter(
                  it ->
                      it.get("driver").text().equals(GpuResources.DRIVER)
                          && (it.get("request").text() + "/").startsWith(name + "/"))
              .map(it -> it.get("device").text())
              .toList();
      Set<String> classes =
          alternatives.stream()
              .map(it -> it.get("deviceClassName").text())
              .collect(Collectors.toUnmodifiableSet());
      long count =
          allocation.isPresent()
              ? devices.size()
              : alternatives.stream()
                  .mapToLong(it -> Math.min(MOST_DEVICES, Math.max(1, it.get("count").integer(1))))
                  .min()
                  .orElse(0);
      if (!alternatives.isEmpty() && count > 0) {
        boolean selects =
            !GpuResources.DEFAULT.deviceClasses().containsAll(classes)
                || alternatives.stream().allMatch(it -> !it.get("selectors").items().isEmpty());
        requests.add(
            new ResourceClaim.Request(
                name,
                count,
                allocation.isPresent() ? count : mostDevices(alternatives),
                classes,
                selects,
                devices));
      }
    }
    return List.copyOf(requests);
  }

  private static long mostDevices(List<Field> alternatives) {
    return alternatives.stream()
        .mapToLong(
            it ->
                it.get("allocationMode").text().equals("All")
                    ? MOST_DEVICES
                    : Math.min(MOST_DEVICES, Math.max(1, it.get("count").integer(1))))
        .max()
        .orElse(0);
  }

  /**
   * Returns the parts of a request that ask for GPUs: its {@code exactly}, or entries of its {@code
   * firstAvailable}. In v1beta1, the request itself names the device class. Requests for admin
   * access are left out, because they do not occupy a device.
   */
  public List<Field> gpuAlternatives(Field request) {
    return Stream.concat(
            Stream.of(request, request.get("exactly")),
            request.get("firstAvailable").items().stream())
        .filter(
            it ->
                resources.deviceClasses().contains(it.get("deviceClassName").text())
                    && !it.get("adminAccess").bool(false))
        .toList();
  }

  /**
   * Resolves the pod's claims as if the {@code coming} claims and templates had been applied to its
   * namespace, beside the {@code known} ones.
   */
  public Pod resolve(Pod pod, List<JsonNode> coming, Claims known) {
    Claims all = known;
    for (JsonNode object : coming) {
      String key = pod.namespace() + "/" + Field.root(object).get("metadata").get("name").text();
      ResourceClaim claim = decode(Field.root(object));
      // The spec of a claim is immutable, so applying it again leaves the existing claim as it is.
      all = claim.isTemplate() || !known.claims().containsKey(key) ? all.with(key, claim) : all;
    }
    return all.resolve(pod);
  }
}
