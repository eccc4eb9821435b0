package io.gpuusher.core.defrag;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Verdict;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pod for which a plan may need a node: a waiting pod, or the successor that a controller would
 * create for a running one. Working out its needs is costly and most running pods are never tried,
 * so that is done on first use. This class is not thread-safe.
 */
final class Candidate {
  private final TrackedPod tracked;
  private final Resources amounts;
  private final Fleet fleet;
  private final NeedsResolver resolver;
  private @Nullable PodInfo info;

  Candidate(TrackedPod tracked, Fleet fleet, NeedsResolver resolver) {
    this.tracked = tracked;
    this.amounts = Resources.of(tracked.pod().spec());
    this.fleet = fleet;
    this.resolver = resolver;
  }

  /** Returns the pod as it is in the cluster. */
  TrackedPod tracked() {
    return tracked;
  }

  Pod pod() {
    return tracked.pod();
  }

  Resources amounts() {
    return amounts;
  }

  long gpus() {
    return pod().demand().total();
  }

  int priority() {
    return pod().spec().priority();
  }

  /** Returns the pod as a scheduler would meet it: unbound, untried, and not kept off by holds. */
  PodInfo info() {
    if (info == null) {
      Pod pod = pod();
      PodSpec spec = pod.spec().unplaced();
      NodeConstraints own = spec.constraints();
      List<Toleration> tolerations =
          Stream.concat(own.tolerations().stream(), Stream.of(Hold.ANY)).toList();
      Pod unbound =
          pod.withSpec(
                  spec.withScheduling(spec.runtimeClassName(), own.with(own.terms(), tolerations)))
              .withStatus(PodStatus.NEW);
      info = PodInfo.of(fleet, new TrackedPod(unbound, needs(), tracked.mutated()));
    }
    return info;
  }

  /**
   * Returns whether the verdict is good enough. A pod that runs may be moved only to a node about
   * which there is no doubt at all. A waiting pod loses nothing by trying a node, but no pod should
   * be evicted for a node on which it is likely to fail.
   */
  boolean accepts(Verdict verdict) {
    return pod().isBound() ? verdict.reasons().isEmpty() : verdict.isMilderThan(Effect.HIGH_DOUBT);
  }

  /**
   * A successor is admitted anew, and so meets the history of its predecessor, which doubts smaller
   * GPUs. The recorded needs count too, since the webhook may have read sources that this process
   * cannot.
   */
  private Needs needs() {
    Needs known = tracked.needs();
    if (tracked.mutated() && !pod().isBound()) {
      return known;
    }
    Needs fresh = resolver.resolve(pod(), known.mode(), fleet.historyOf(pod())).needs();
    return tracked.mutated()
        ? new Needs(
            Stream.concat(known.all().stream(), fresh.all().stream()).distinct().toList(),
            known.mode(),
            known.group(),
            fresh.ranWellOn())
        : fresh;
  }
}
