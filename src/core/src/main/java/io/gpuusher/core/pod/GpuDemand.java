package io.gpuusher.core.pod;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The GPUs that a pod requests. GPUs that come through DRA claims are counted as {@code
 * nvidia.com/gpu}, so most code need not know the difference.
 *
 * @param byResource the effective request of each GPU resource, all above zero, in order of name
 * @param widest the largest number of GPUs that a single container requests
 * @param claimed the part of the demand that comes through claims
 */
public record GpuDemand(
    Map<String, Long> byResource, long total, long widest, ClaimedGpus claimed) {
  public static final GpuDemand NONE = new GpuDemand(Map.of(), 0, 0, ClaimedGpus.NONE);

  public static GpuDemand of(List<Container> containers) {
    Map<String, EffectiveRequest> requests = new TreeMap<>();
    long widest = 0;
    for (Container container : containers) {
      container
          .gpus()
          .forEach(
              (resource, amount) ->
                  requests
                      .computeIfAbsent(resource, name -> new EffectiveRequest())
                      .add(container.kind(), amount));
      widest = Math.max(widest, container.gpuCount());
    }
    if (requests.isEmpty()) {
      return NONE;
    }
    Map<String, Long> byResource = new TreeMap<>();
    requests.forEach((resource, request) -> byResource.put(resource, request.total()));
    long total = 0;
    for (long amount : byResource.values()) {
      total += amount;
    }
    return new GpuDemand(
        byResource.size() == 1 ? Map.copyOf(byResource) : Collections.unmodifiableMap(byResource),
        total,
        widest,
        ClaimedGpus.NONE);
  }

  /**
   * Adds the GPUs of the pod's claims. Containers can share a claim, so its GPUs count once for the
   * pod.
   */
  GpuDemand plus(ClaimedGpus more, long widestContainer) {
    Map<String, Long> sum = new TreeMap<>(byResource);
    if (more.count() > 0) {
      sum.merge(GpuResources.WHOLE, more.count(), Long::sum);
    }
    return new GpuDemand(
        Collections.unmodifiableMap(sum),
        total + more.count(),
        widestContainer,
        claimed.plus(more));
  }

  /**
   * Returns a copy in which some of the {@code nvidia.com/gpu} that are already counted come
   * through DRA.
   */
  public GpuDemand withClaimed(ClaimedGpus some) {
    return new GpuDemand(byResource, total, widest, some);
  }

  /** Returns the units of {@code nvidia.com/gpu} for which no DRA device has been allocated. */
  public long unallocated() {
    return Math.max(0, of(GpuResources.WHOLE) - claimed.devices().size());
  }

  /**
   * Returns whether all of the pod's GPUs come through claims, and none as an extended resource.
   */
  public boolean isAllClaimed() {
    return total > 0 && claimed.count() == total;
  }

  /**
   * Returns the amounts as the pod's author wrote them, for display. Claimed GPUs are listed under
   * the alphabetically first of their device classes.
   */
  public Map<String, Long> asWritten() {
    Map<String, Long> amounts = new TreeMap<>(byResource);
    if (claimed.count() > 0) {
      amounts.merge(GpuResources.WHOLE, -claimed.count(), Long::sum);
      amounts.remove(GpuResources.WHOLE, 0L);
      amounts.put(Collections.min(claimed.classes()), claimed.count());
    }
    return claimed.count() > 0 ? amounts : byResource;
  }

  /** Returns the GPU resource of which the pod requests most. */
  public String mainResource() {
    return of(GpuResources.WHOLE) == total
        ? GpuResources.WHOLE
        : Collections.max(byResource.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  public long of(String resource) {
    return byResource.getOrDefault(resource, 0L);
  }
}
