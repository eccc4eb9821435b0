package io.gpuusher.core.fleet;

import io.gpuusher.core.failure.Crash;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.PodUse;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * GPUs that one pod or claim holds without using them. The doctor's {@code GpuIdle}, the metrics
 * and the console all show what {@link #in} finds. Usher only reports such GPUs, and never takes
 * them back.
 *
 * @param holder the {@code namespace/name} of the pod, or of the claim if there is no pod
 * @param gpus how many of the holder's GPUs, MIG devices or replicas are idle
 * @param devices the idle GPUs, as far as the agent or a ResourceSlice names them
 * @param since the time since which all of them have done no work; null unless the agent measured
 *     it
 */
public record IdleGpus(
    String node,
    String holder,
    Reason reason,
    long gpus,
    List<Device> devices,
    @Nullable Instant since) {
  /** A GPU counts only after this long, so that a coffee break or a quick fix is not reported. */
  public static final Duration THRESHOLD = Duration.ofHours(1);

  /** Why the GPUs are idle. */
  public enum Reason {
    /** The agent has seen no work on them. */
    NO_WORK,
    /** Their pod keeps crashing, or cannot start. */
    CRASHING,
    /** They are allocated to a DRA claim that no pod uses. */
    NO_POD
  }

  public static List<IdleGpus> in(Fleet fleet, Instant now) {
    return fleet.gpuNodes().flatMap(node -> on(node, now).stream()).toList();
  }

  /**
   * Returns the node's idle GPUs. No GPU is counted twice, even if several pods share its claim.
   */
  public static List<IdleGpus> on(NodeState node, Instant now) {
    List<IdleGpus> found = new ArrayList<>();
    Set<String> claimed = new HashSet<>();
    node.pods().stream()
        .map(TrackedPod::pod)
        .filter(pod -> ofPod(pod, node.node(), now).isEmpty())
        .forEach(pod -> claimed.addAll(pod.demand().claimed().devices()));
    for (TrackedPod tracked : node.pods()) {
      Set<String> own = tracked.pod().demand().claimed().devices();
      if (Collections.disjoint(own, claimed)) {
        ofPod(tracked.pod(), node.node(), now).ifPresent(found::add);
        claimed.addAll(own);
      }
    }
    for (OrphanedClaim claim : node.orphans()) {
      if (isLongAgo(claim.created(), now)) {
        List<Device> devices =
            node.node().devices().stream()
                .filter(it -> claim.devices().contains(it.name()))
                .toList();
        found.add(
            new IdleGpus(
                node.name(), claim.key(), Reason.NO_POD, claim.devices().size(), devices, null));
      }
    }
    return found;
  }

  /** Returns the idle GPUs of a pod that is bound to {@code node}. */
  public static Optional<IdleGpus> ofPod(Pod pod, Node node, Instant now) {
    Instant started = pod.status().started();
    if (started != null && !isLongAgo(started, now)) {
      return Optional.empty();
    }
    List<Device> held = node.devices().stream().filter(it -> it.isHeldBy(pod)).toList();
    // A crash loop comes first, since a pod that loads its model in every round looks busy.
    if (started != null
        && pod.status().gpuContainers().crashAt(now).filter(Crash::wastesGpus).isPresent()) {
      return Optional.of(
          new IdleGpus(node.name(), pod.key(), Reason.CRASHING, pod.demand().total(), held, null));
    }
    Map<Integer, Instant> idleSince = new HashMap<>();
    PodUse.of(pod, node)
        .cards()
        .forEach(
            (index, use) ->
                use.idleSinceAt(now)
                    .filter(since -> isLongAgo(since, now))
                    .ifPresent(since -> idleSince.put(index, since)));
    if (idleSince.isEmpty()) {
      return Optional.empty();
    }
    Instant latest = Collections.max(idleSince.values());
    return Optional.of(
        new IdleGpus(
            node.name(),
            pod.key(),
            Reason.NO_WORK,
            idleSince.size(),
            held.stream().filter(it -> idleSince.containsKey(it.index())).toList(),
            started != null && started.isAfter(latest) ? started : latest));
  }

  public String namespace() {
    return holder.substring(0, holder.indexOf('/'));
  }

  private static boolean isLongAgo(Instant time, Instant now) {
    return !time.isAfter(now.minus(THRESHOLD));
  }
}
