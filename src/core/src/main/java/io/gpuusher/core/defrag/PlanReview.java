package io.gpuusher.core.defrag;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Holds a plan against a fresh snapshot of the cluster. {@code usher defrag --apply} asks before
 * each eviction whether the plan still holds, and which nodes the successor must be kept from. This
 * class is not thread-safe.
 */
public final class PlanReview {
  private final Fleet fleet;
  private final WorkingFleet layout;

  /**
   * Prepares a review that ignores the pinned pods of {@code details}. A disruption budget or a
   * quota lags behind the previous move for a moment, and the API server enforces both by itself.
   */
  public PlanReview(Fleet fleet, NeedsResolver resolver, ClusterDetails details) {
    this.fleet = fleet;
    this.layout =
        new WorkingFleet(
            fleet,
            resolver,
            new ClusterDetails(details.pods(), details.allocatable(), details.volumes(), Map.of()));
  }

  /** Returns how the cluster differs from what the plan's remaining moves need, if it does. */
  public Optional<String> mismatch(Plan rest) {
    TrackedPod waiting =
        fleet.pod(rest.pod().uid()).filter(it -> it.pod().isWaiting()).orElse(null);
    if (waiting == null) {
      return Optional.of(rest.pod().key() + " no longer waits");
    }
    try {
      for (Plan.Move move : rest.moves()) {
        Optional<String> mismatch = replay(move);
        if (mismatch.isPresent()) {
          return mismatch;
        }
      }
      return fits(layout.candidate(waiting), rest.node())
          ? Optional.empty()
          : Optional.of(rest.pod().key() + " would no longer fit " + rest.node());
    } finally {
      layout.undoTo(0);
    }
  }

  private Optional<String> replay(Plan.Move move) {
    String name = move.pod().key();
    TrackedPod pod =
        fleet.pod(move.pod().uid()).filter(it -> it.pod().holdsResources()).orElse(null);
    if (pod == null || fleet.indexOf(move.from()) < 0) {
      return Optional.of(name + " no longer runs on " + move.from());
    }
    Optional<String> stays = layout.rules().whyItStays(pod);
    if (stays.isPresent()) {
      return Optional.of(name + " must stay, because " + stays.get());
    }
    Candidate successor = layout.candidate(pod);
    if (!fits(successor, move.to())) {
      return Optional.of(name + " no longer fits " + move.to());
    }
    layout.move(successor, fleet.indexOf(move.from()), fleet.indexOf(move.to()));
    return Optional.empty();
  }

  /**
   * Returns why the pod that a controller would really create cannot stand in for the one that
   * moves. The two differ if the template, or what admission does to it, has changed since the pod
   * was made. The successor must have its predecessor's name, under which its details are known.
   */
  public Optional<String> objection(Plan.Move move, TrackedPod successor) {
    PodSpec before = move.pod().spec();
    PodSpec after = successor.pod().spec();
    if (successor.pod().isBound() || after.gated()) {
      return Optional.of("its successor would name its own node, or have a scheduling gate");
    }
    if (!Resources.of(after).equals(Resources.of(before))
        || after.priority() != before.priority()
        || !imagesOf(after).equals(imagesOf(before))) {
      return Optional.of("its successor would have other requests, images or another priority");
    }
    TrackedPod inPlace = boundTo(move.from(), successor);
    Optional<String> stays = layout.rules().whyItStays(inPlace);
    if (stays.isPresent()) {
      return stays;
    }
    int to = fleet.indexOf(move.to());
    return to >= 0 && layout.suits(layout.candidate(inPlace), to)
        ? Optional.empty()
        : Optional.of("its successor, as it would be admitted today, does not suit " + move.to());
  }

  /**
   * Returns the nodes that a stock scheduler could choose for the pod's successor, although Usher
   * refuses or doubts them. Without the extender, nothing else would keep the successor away.
   */
  public List<String> unsafeNodes(Plan.Move move, TrackedPod successor) {
    Candidate pod = layout.candidate(fleet.pod(move.pod().uid()).orElseThrow());
    Candidate next = layout.candidate(successor);
    return IntStream.range(0, layout.size())
        .filter(node -> layout.isOpenTo(next, node) && !layout.suits(pod, node))
        .mapToObj(node -> layout.state(node).name())
        .filter(node -> !node.equals(move.from()))
        .toList();
  }

  /** Returns those of the nodes that a scheduler could choose for a successor. */
  public List<String> openTo(TrackedPod successor, Stream<String> nodes) {
    Candidate pod = layout.candidate(successor);
    return nodes
        .distinct()
        .filter(node -> fleet.indexOf(node) >= 0 && layout.isOpenTo(pod, fleet.indexOf(node)))
        .toList();
  }

  private boolean fits(Candidate pod, String node) {
    return fleet.indexOf(node) >= 0 && layout.fits(pod, fleet.indexOf(node));
  }

  /**
   * Binds the successor in its predecessor's place, so that it is judged as strictly as that pod.
   */
  private static TrackedPod boundTo(String node, TrackedPod successor) {
    Pod pod = successor.pod();
    return new TrackedPod(
        pod.withSpec(pod.spec().withNodeName(node)), successor.needs(), successor.mutated());
  }

  private static List<String> imagesOf(PodSpec spec) {
    return spec.gpuContainers().stream().map(Container::image).toList();
  }
}
