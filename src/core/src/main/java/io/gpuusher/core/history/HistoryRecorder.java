package io.gpuusher.core.history;

import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.PodUse;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Derives the {@link History} from the pods that the watch delivers and from the stored history. It
 * is not thread-safe.
 *
 * <p>A change of a pod only marks its namespace as due. The due namespaces are recomputed in the
 * first call of {@link #current} after {@link #review}, which the service calls twice a second and
 * a command calls once. So the order in which pods, nodes and the store are read does not matter,
 * and a burst of pod changes causes only one recomputation.
 */
public final class HistoryRecorder {
  /** How often every namespace is recomputed, which renews and expires entries. */
  private static final Duration SWEEP = Duration.ofMinutes(10);

  /**
   * How long a deleted pod is kept for its final peak, which the agent reports only after the pod
   * has ended, and up to five minutes later for a DRA claim.
   */
  private static final Duration FINAL_PEAK_WAIT = Duration.ofMinutes(7);

  /** A bound GPU pod. */
  private static final class Observed {
    Pod pod;
    boolean deleted;

    /** Whether the failure in the pod's status appeared after the last recomputation. */
    boolean justFailed;

    /** Null until the pod's node is known, and again after the pod's containers change. */
    @Nullable PodEvidence evidence;

    /** The highest peak that the node has reported for this pod. */
    Peak peak = Peak.NONE;

    /** When a recomputation first found the pod deleted. From then on, only its peak counts. */
    @Nullable Instant goneSince;

    private @Nullable GpuFacts facts;

    Observed(Pod pod) {
      this.pod = pod;
    }

    /**
     * Derives the evidence from the node's facts. A node's labels may arrive after its pods, so a
     * running pod is read again when they change. A finished pod keeps the facts that it was first
     * read with.
     */
    void readOn(GpuFacts node) {
      if (evidence == null || (evidence.running() && !node.equals(facts))) {
        evidence = PodEvidence.of(pod, node);
        facts = node;
      }
    }

    boolean canBeForgottenAt(Instant now) {
      return goneSince != null
          && (peak.mib() == 0 || goneSince.plus(FINAL_PEAK_WAIT).isBefore(now));
    }

    /** Takes in what the node's report says of this pod, and returns whether the peak changed. */
    boolean readPeakOn(Node node, Instant now) {
      Peak before = peak;
      PodUse use = PodUse.of(pod, node);
      Instant wellFrom = evidence == null ? null : evidence.wellFrom();
      // Once earned, trust is kept. So a card that is idle now merely cannot earn it.
      boolean trusted =
          wellFrom != null
              && !wellFrom.isAfter(now)
              && use.hasTypicalPeak(pod.demand().total())
              && !use.startMissed()
              && !use.hasIdleCard();
      peak =
          peak.and(
              new Peak(Math.max(use.peakMemoryMiB(), PodUse.finalPeakMiB(pod, node)), trusted));
      return !peak.equals(before);
    }
  }

  /** The observed pods by namespace, and then by UID. */
  private final Map<String, Map<String, Observed>> pods = new HashMap<>();

  /** When each namespace must next be recomputed. */
  private final Map<String, Instant> due = new HashMap<>();

  /** The nodes with measured GPUs that have changed since the last recomputation. */
  private final Set<String> measuredNodes = new HashSet<>();

  private History stored = History.NONE;
  private History current = History.NONE;
  private Instant now = Instant.EPOCH;
  private Instant nextSweep = Instant.EPOCH;
  private Duration forgetAfter = Duration.ZERO;
  private boolean reviewed;

  public void put(Pod pod) {
    // A pod that is being deleted is treated as gone. Its program may exit with any status, which
    // says nothing about its GPU.
    if (!pod.isBound() || pod.status().deletion() != null) {
      remove(pod);
      return;
    }
    Map<String, Observed> own = pods.computeIfAbsent(pod.namespace(), it -> new HashMap<>());
    Observed known = own.get(pod.uid());
    if (known == null) {
      own.put(pod.uid(), new Observed(pod));
    } else if (known.pod.status().equals(pod.status()) && known.pod.spec().equals(pod.spec())) {
      return;
    } else {
      known.justFailed |= hasNewFailure(known.pod, pod);
      known.pod = pod;
      known.deleted = false;
      known.goneSince = null;
      known.evidence = null;
    }
    due.put(pod.namespace(), Instant.MIN);
  }

  private static boolean hasNewFailure(Pod before, Pod after) {
    Failure was = PodEvidence.failureOf(before);
    Failure is = PodEvidence.failureOf(after);
    return is != null && (was == null || !Objects.equals(was.ended(), is.ended()));
  }

  /**
   * Marks a pod as deleted. It still counts in the next recomputation, since a Job's pod may be
   * deleted as soon as it succeeds.
   */
  public void remove(Pod pod) {
    Observed known = pods.getOrDefault(pod.namespace(), Map.of()).get(pod.uid());
    if (known != null) {
      known.deleted = true;
      due.put(pod.namespace(), Instant.MIN);
    }
  }

  /** Notes a node's new version, in which the agent may report new peaks for its pods. */
  public void putNode(Node node) {
    if (node.devices().stream().anyMatch(device -> !device.use().equals(UseReport.NONE))) {
      measuredNodes.add(node.name());
    }
  }

  /**
   * Takes in the stored history. If an administrator has emptied the store, everything is forgotten
   * except what existing pods still show.
   */
  public void restore(History read) {
    if (read.equals(stored)) {
      return;
    }
    if (read.namespaces().isEmpty()) {
      current = History.NONE;
    }
    stored = read;
    nextSweep = Instant.EPOCH;
  }

  /** Sets the time, and returns whether {@link #current} may now return a different history. */
  public boolean review(Instant time, Duration maxAge) {
    now = time.truncatedTo(ChronoUnit.SECONDS);
    forgetAfter = maxAge;
    reviewed = true;
    return !now.isBefore(nextSweep)
        || !measuredNodes.isEmpty()
        || due.values().stream().anyMatch(it -> !it.isAfter(now));
  }

  /** Returns the history as it was last read from the store. */
  public History stored() {
    return stored;
  }

  /** Returns the history as of the last {@link #review}, given the cluster's nodes by name. */
  public History current(Map<String, Node> nodes) {
    if (!reviewed) {
      return current;
    }
    reviewed = false;
    if (!now.isBefore(nextSweep)) {
      nextSweep = now.plus(SWEEP);
      current = current.limitedTo(History.MAX_RUNS);
      for (Set<String> names : List.of(pods.keySet(), current.namespaces(), stored.namespaces())) {
        names.forEach(namespace -> due.put(namespace, Instant.MIN));
      }
    }
    readNewPeaks(nodes);
    for (String namespace : List.copyOf(due.keySet())) {
      if (!due.getOrDefault(namespace, now).isAfter(now)) {
        due.remove(namespace);
        var peaks = new PeakEvidence();
        List<PodEvidence> evidence = evidenceIn(namespace, nodes, peaks);
        current = current.with(namespace, peaks.applyTo(recompute(namespace, evidence)));
      }
    }
    return current;
  }

  /**
   * Makes a namespace due only if a peak really changed, since most writes to a node change none.
   */
  private void readNewPeaks(Map<String, Node> nodes) {
    if (measuredNodes.isEmpty()) {
      return;
    }
    for (Map<String, Observed> own : pods.values()) {
      for (Observed observed : own.values()) {
        String name = observed.pod.spec().nodeName();
        Node node = measuredNodes.contains(name) ? nodes.get(name) : null;
        if (node != null && observed.readPeakOn(node, now)) {
          due.put(observed.pod.namespace(), Instant.MIN);
        }
      }
    }
    measuredNodes.clear();
  }

  /**
   * Returns the evidence of the namespace's pods, adds their peaks and failures to {@code peaks},
   * and forgets the pods that have been deleted.
   */
  private List<PodEvidence> evidenceIn(
      String namespace, Map<String, Node> nodes, PeakEvidence peaks) {
    List<PodEvidence> found = new ArrayList<>();
    Map<String, Observed> own = pods.getOrDefault(namespace, new HashMap<>());
    for (Observed observed : own.values()) {
      Node node = nodes.get(observed.pod.spec().nodeName());
      if (node != null) {
        observed.readOn(node.facts());
        observed.readPeakOn(node, now);
      }
      if (observed.evidence != null) {
        peaks.add(observed.pod, observed.evidence, observed.peak);
      }
      if (observed.evidence != null && observed.goneSince == null) {
        // The watch may lag, so the pod may have been recorded as running well after it really
        // ended. Dating a new failure now makes it cancel that entry.
        found.add(observed.justFailed ? observed.evidence.failingAt(now) : observed.evidence);
        observed.justFailed = false;
      }
      if (observed.deleted && observed.goneSince == null) {
        observed.goneSince = now;
      }
    }
    own.values().removeIf(observed -> observed.canBeForgottenAt(now));
    if (own.isEmpty()) {
      pods.remove(namespace);
    }
    return found;
  }

  private Set<GoodRun> recompute(String namespace, List<PodEvidence> evidence) {
    // 1. Start from what is remembered, and add the pods that have succeeded.
    Map<GoodRun.Key, GoodRun> runs = new HashMap<>();
    for (History known : List.of(current, stored)) {
      known.runsIn(namespace).forEach(run -> runs.merge(run.key(), run, GoodRun::later));
    }
    Map<GoodRun.Key, Instant> failures = new HashMap<>();
    Set<GoodRun.Key> succeeded = new HashSet<>();
    Set<GoodRun.Key> running = new HashSet<>();
    for (PodEvidence pod : evidence) {
      Instant wellFrom = pod.wellFrom();
      Instant failed = pod.failed();
      if (wellFrom != null && !pod.running()) {
        succeeded.addAll(pod.keys());
        pod.keys().forEach(it -> runs.merge(it, new GoodRun(it, wellFrom, false), GoodRun::later));
      } else if (wellFrom != null && !wellFrom.isAfter(now)) {
        running.addAll(pod.keys());
      } else {
        if (wellFrom != null) {
          due.merge(namespace, wellFrom, (a, b) -> a.isBefore(b) ? a : b);
        }
        if (failed != null) {
          pod.keys()
              .forEach(
                  it -> failures.merge(it.inAnyWorkload(), failed, (a, b) -> a.isAfter(b) ? a : b));
        }
      }
    }

    // 2. A later failure of the same container on the same kind of GPU cancels an entry.
    runs.replaceAll(
        (key, run) -> {
          Instant failed = failures.get(key.inAnyWorkload());
          return failed == null || failed.isBefore(run.time())
              ? run
              : new GoodRun(key, failed, true, run.peak());
        });

    // 3. A pod that runs well right now outweighs any failure of an identical pod.
    for (GoodRun.Key key : running) {
      runs.merge(key, new GoodRun(key, now, false), (known, fresh) -> fresh.raisedTo(known.peak()));
    }

    // 4. Apply the limits on age and number. An existing pod's entry is exempt from the limit on
    // number.
    runs.values().removeIf(run -> !run.time().plus(forgetAfter).isAfter(now));
    Set<GoodRun> kept = new HashSet<>(History.mostUseful(runs.values()));
    runs.values().stream()
        .filter(run -> running.contains(run.key()) || succeeded.contains(run.key()))
        .forEach(kept::add);
    return kept;
  }
}
