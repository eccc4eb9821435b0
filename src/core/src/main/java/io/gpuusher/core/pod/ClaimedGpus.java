package io.gpuusher.core.pod;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a pod's DRA claims say about its GPUs.
 *
 * @param count the number of GPUs that the pod requests through claims
 * @param classes the device classes that those requests name
 * @param selected whether selectors choose the GPUs of every request. Without selectors, the
 *     scheduler takes any free device.
 * @param devices the names of the devices that are already allocated
 */
public record ClaimedGpus(long count, Set<String> classes, boolean selected, Set<String> devices) {
  public static final ClaimedGpus NONE = new ClaimedGpus(0, Set.of(), false, Set.of());

  static ClaimedGpus of(List<PodClaim> claims) {
    long count = 0;
    Set<String> classes = new HashSet<>();
    Set<String> devices = new HashSet<>();
    boolean selected = true;
    for (PodClaim claim : PodClaim.distinct(claims)) {
      ResourceClaim found = claim.found();
      for (ResourceClaim.Request request : claim.requests()) {
        devices.addAll(request.devices());
        if (!claim.name().isEmpty()) {
          count += request.count();
          classes.addAll(request.classes());
          // A claim that is still to be generated from a template will get Usher's selector.
          selected &=
              request.hasSelectors()
                  || !request.devices().isEmpty()
                  || requireNonNull(found).isTemplate();
        }
      }
    }
    return new ClaimedGpus(count, Set.copyOf(classes), selected && count > 0, Set.copyOf(devices));
  }

  ClaimedGpus plus(ClaimedGpus more) {
    if (equals(NONE)) {
      return more;
    }
    return new ClaimedGpus(
        count + more.count,
        union(classes, more.classes),
        selected && (more.selected || more.count == 0),
        union(devices, more.devices));
  }

  private static Set<String> union(Set<String> a, Set<String> b) {
    return Stream.concat(a.stream(), b.stream()).collect(Collectors.toUnmodifiableSet());
  }

  /**
   * Returns whether the pod's device classes accept a MIG device, or else a whole GPU. NVIDIA's two
   * classes hold one kind each, while a class that the operator defined may hold either.
   */
  public boolean accepts(boolean migDevice) {
    return classes.isEmpty()
        ? !migDevice
        : !classes.equals(Set.of(migDevice ? GpuResources.DRIVER : GpuResources.MIG_CLASS));
  }

  public ClaimedGpus unallocated() {
    return new ClaimedGpus(count, classes, selected, Set.of());
  }
}
