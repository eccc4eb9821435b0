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
 * <p>The evidence for each claim is, best first: its allocation; what the claim, or the template
 * that it came from, asks for; what was reported of the pod while it waited; and last, one GPU for
 * a pod that is known to have had some. Each is a lower bound, so a pod is never billed too much.
 *
 * @param resources as in {@link PodIdentity}; empty for a pod without GPUs
 * @param devices those of the allocations
 * @param unseen the claims that hold GPUs by weaker evidence
 */
record ClaimedResources(
    Map<String, Long> resources, List<ClaimedDevice> devices, List<UnseenClaim> unseen) {

  /** {@code reported} is what earlier events gave as the pod's resources. */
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
      // The scheduler's own claim only serves a resource that the containers count already.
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
      // Which of several lost claims held them is unknown, and a shared one costs the least.
      PodClaim claim = lost.stream().filter(PodClaim::isStandalone).findFirst().orElse(lost.get(0));
      unseen.add(new UnseenClaim(claim.claimName(), claim.isStandalone(), missing));
      gpus += missing;
    }
    Map<String, Long> resources = new TreeMap<>(pod.demand().asWritten());
    resources.put(deviceClass, gpus);
    resources.remove(deviceClass, 0L);
    return new ClaimedResources(Map.copyOf(resources), List.copyOf(devices), List.copyOf(unseen));
  }

  /** The webhook records needs only on GPU pods. */
  static boolean wasAdmittedWithGpus(Pod pod) {
    return pod.annotations().containsKey(NeedsJson.ANNOTATION);
  }

  /** A GPU pod that has extended resources too may have named its claim for a NIC. */
  private static boolean hadGpus(Pod pod, List<PodClaim> lost) {
    return lost.stream().anyMatch(claim -> !claim.requests().isEmpty())
        || (wasAdmittedWithGpus(pod) && !pod.isGpuPod());
  }

  /**
   * Whether the object that has the claim's or its template's name is the one that the pod used.
   * Neither can be edited, but each can be deleted and made again with other requests.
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

  /** Claimed GPUs stand under a device class, which unlike a resource has no slash in its name. */
  private static String classOf(Map<String, Long> asked, Map<String, Long> reported) {
    return Stream.of(asked, reported)
        .flatMap(amounts -> amounts.keySet().stream())
        .filter(name -> !name.contains("/"))
        .findFirst()
        .orElse(GpuResources.DRIVER);
  }
}
