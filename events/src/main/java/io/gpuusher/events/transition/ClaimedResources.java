package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.ResourceClaim;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The GPUs that a pod is billed for, as far as its DRA claims still show them.
 *
 * <p>Kubernetes empties or deletes a claim when its pod ends, so the evidence may be incomplete.
 * For each claim this class uses the best that is left: the allocation; the requests of the claim
 * or its template; what was reported while the pod waited; and last, one GPU for a pod that is
 * known to have had some. Each is a lower bound, so a pod is never billed too much.
 *
 * @param resources the amounts by resource or device class; empty for a pod without GPUs
 * @param devices the devices of the allocations that were seen
 * @param unseen the claims that are counted on weaker evidence than an allocation
 */
record ClaimedResources(
    Map<String, Long> resources, List<ClaimedDevice> devices, List<UnseenClaim> unseen) {

  /**
   * Works out the pod's GPUs. {@code reported} holds the resources that its earlier events gave.
   */
  static ClaimedResources of(Pod pod, @Nullable Node node, Map<String, Long> reported) {
    if (pod.spec().claims().isEmpty()) {
      return new ClaimedResources(pod.demand().asWritten(), List.of(), List.of());
    }
    List<ClaimedDevice> devices = new ArrayList<>();
    List<UnseenClaim> unseen = new ArrayList<>();
    List<PodClaim> lost = new ArrayList<>();
    String deviceClass = classOf(pod.demand().asWritten(), reported);
    long gpus = pod.demand().asWritten().getOrDefault(deviceClass, 0L);
    for (PodClaim claim : PodClaim.distinct(pod.spec().claims())) {
      List<ClaimedDevice> held = isOwn(claim, pod) ? ClaimedDevice.of(pod, claim, node) : List.of();
      devices.addAll(held);
      // The scheduler creates this claim to serve an extended resource, which the containers'
      // requests already count.
      if (claim.name().isEmpty()) {
        continue;
      }
      long asked = claim.requests().stream().mapToLong(ResourceClaim.Request::count).sum();
      if (!isOwn(claim, pod)) {
        lost.add(claim);
        gpus -= asked;
      } else if (!held.isEmpty()) {
        // Two requests can each get a share of the same device.
        gpus -= asked - held.size();
      } else if (asked > 0) {
        unseen.add(new UnseenClaim(claim.claimName(), claim.isStandalone(), asked));
      }
    }
    long missing = reported.getOrDefault(deviceClass, 0L) - gpus;
    if (!lost.isEmpty() && missing <= 0 && gpus == 0 && hadGpus(pod, lost)) {
      missing = 1;
    }
    if (!lost.isEmpty() && missing > 0) {
      // We cannot know which of several lost claims held the GPUs. Prefer a standalone claim, whose
      // cost is split among its pods, so that the bill stays a lower bound.
      PodClaim claim = lost.stream().filter(PodClaim::isStandalone).findFirst().orElse(lost.get(0));
      unseen.add(new UnseenClaim(claim.claimName(), claim.isStandalone(), missing));
      gpus += missing;
    }
    Map<String, Long> resources = new TreeMap<>(pod.demand().asWritten());
    resources.put(deviceClass, gpus);
    resources.remove(deviceClass, 0L);
    return new ClaimedResources(Map.copyOf(resources), List.copyOf(devices), List.copyOf(unseen));
  }

  /** Returns whether the pod has a needs record, which the webhook writes only on GPU pods. */
  static boolean wasAdmittedWithGpus(Pod pod) {
    return pod.annotations().containsKey(NeedsJson.ANNOTATION);
  }

  /**
   * Returns whether the lost claims are known to have held GPUs. A needs record proves that only
   * for a pod with no other GPU request, since the claim may otherwise have been for another
   * device, such as a NIC.
   */
  private static boolean hadGpus(Pod pod, List<PodClaim> lost) {
    return lost.stream().anyMatch(claim -> !claim.requests().isEmpty())
        || (wasAdmittedWithGpus(pod) && !pod.isGpuPod());
  }

  /**
   * Returns whether the claim or template that now has this name is the one that the pod used.
   * Neither can be edited, but each can be deleted and created again with other requests.
   */
  private static boolean isOwn(PodClaim claim, Pod pod) {
    ResourceClaim found = claim.found();
    if (found == null) {
      return false;
    }
    PodStatus status = pod.status();
    Instant created = requireNonNullElse(status.created(), Instant.MAX);
    if (found.isTemplate()) {
      boolean yetToBeUsed = claim.claimName().isEmpty() && !pod.isBound();
      return yetToBeUsed || !found.created().isAfter(created);
    }
    PodStatus.Scheduled scheduled = status.scheduled();
    Instant bound = scheduled == null ? created : requireNonNullElse(scheduled.since(), created);
    return !claim.isStandalone() || !status.finished() || !found.created().isAfter(bound);
  }

  /**
   * Returns the device class under which the claimed GPUs are counted. Unlike a resource name, a
   * class name has no slash.
   */
  private static String classOf(Map<String, Long> asked, Map<String, Long> reported) {
    return Stream.of(asked, reported)
        .flatMap(amounts -> amounts.keySet().stream())
        .filter(name -> !name.contains("/"))
        .findFirst()
        .orElse(GpuResources.DRIVER);
  }
}
