package io.gpuusher.core.pod;

import java.util.ArrayList;
import java.util.List;

/**
 * The parts of a pod's spec that Usher reads. A name that is not set is empty.
 *
 * @param containers all containers in the pod's order, with the init containers first
 * @param cpuMilli the effective request, as is {@code memoryBytes}
 * @param gated whether the pod has scheduling gates
 * @param podGroup the name of the pod's group in Kubernetes' own gang scheduling
 * @param claims the pod's DRA claims, for any kind of device
 * @param localVolumes the names of the volumes whose data a replacement of the pod on another node
 *     would not have; empty for a pod without GPUs
 */
public record PodSpec(
    List<Container> containers,
    GpuDemand demand,
    long cpuMilli,
    long memoryBytes,
    int priority,
    String nodeName,
    String schedulerName,
    String runtimeClassName,
    NodeConstraints constraints,
    boolean gated,
    String podGroup,
    List<PodClaim> claims,
    List<String> localVolumes) {
  public static final String DEFAULT_SCHEDULER = "default-scheduler";

  /** Returns a spec in which every other field is unset. */
  public static PodSpec of(
      List<Container> containers, long cpuMilli, long memoryBytes, NodeConstraints constraints) {
    return new PodSpec(
        containers,
        GpuDemand.of(containers),
        cpuMilli,
        memoryBytes,
        0,
        "",
        "",
        "",
        constraints,
        false,
        "",
        List.of(),
        List.of());
  }

  /** Returns the scheduler's name, with the default that the API server would fill in. */
  public String scheduler() {
    return schedulerName.isEmpty() ? DEFAULT_SCHEDULER : schedulerName;
  }

  public List<Container> gpuContainers() {
    List<Container> found = new ArrayList<>(containers);
    found.removeIf(it -> !it.usesGpu());
    return found;
  }

  /**
   * Returns how many more GPUs than its {@link Container#gpuCount} a container's claims may give
   * it.
   */
  public long furtherGpusOf(Container container) {
    int index = claims.isEmpty() ? -1 : containers.indexOf(container);
    return claims.stream()
        .filter(claim -> claim.uses().stream().anyMatch(use -> use.container() == index))
        .flatMap(claim -> claim.requests().stream())
        .mapToLong(request -> request.mostCount() - request.count())
        .sum();
  }

  /**
   * Replaces the containers. The demand is not recomputed, so the new containers must request the
   * same GPUs.
   */
  public PodSpec withContainers(List<Container> changed) {
    return new PodSpec(
        List.copyOf(changed),
        demand,
        cpuMilli,
        memoryBytes,
        priority,
        nodeName,
        schedulerName,
        runtimeClassName,
        constraints,
        gated,
        podGroup,
        claims,
        localVolumes);
  }

  public PodSpec withNodeName(String node) {
    return new PodSpec(
        containers,
        demand,
        cpuMilli,
        memoryBytes,
        priority,
        node,
        schedulerName,
        runtimeClassName,
        constraints,
        gated,
        podGroup,
        claims,
        localVolumes);
  }

  public PodSpec withScheduling(String runtimeClass, NodeConstraints changed) {
    return new PodSpec(
        containers,
        demand,
        cpuMilli,
        memoryBytes,
        priority,
        nodeName,
        schedulerName,
        runtimeClass,
        changed,
        gated,
        podGroup,
        claims,
        localVolumes);
  }

  /**
   * Adds the GPUs that the resolved claims request. Call this only on a spec whose claims are
   * unresolved, or they count twice.
   */
  public PodSpec withClaims(List<PodClaim> resolved) {
    List<Container> given = new ArrayList<>();
    for (Container container : containers) {
      given.add(
          container.plusGpus(resolved.stream().mapToLong(it -> it.gpusOf(given.size())).sum()));
    }
    long widest = given.stream().mapToLong(Container::gpuCount).max().orElse(0);
    return new PodSpec(
        List.copyOf(given),
        demand.plus(ClaimedGpus.of(resolved), widest),
        cpuMilli,
        memoryBytes,
        priority,
        nodeName,
        schedulerName,
        runtimeClassName,
        constraints,
        gated,
        podGroup,
        resolved,
        localVolumes);
  }

  /**
   * Returns the spec that a replacement of this pod would have: bound to no node, and holding no
   * device.
   */
  public PodSpec unplaced() {
    var fresh =
        new GpuDemand(
            demand.byResource(), demand.total(), demand.widest(), demand.claimed().unallocated());
    List<PodClaim> unallocated =
        claims.stream().map(it -> it.with(new ResourceClaim("", it.requests(), ""))).toList();
    return new PodSpec(
        containers,
        fresh,
        cpuMilli,
        memoryBytes,
        priority,
        "",
        schedulerName,
        runtimeClassName,
        constraints,
        gated,
        podGroup,
        unallocated,
        localVolumes);
  }
}
