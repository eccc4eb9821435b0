package io.gpuusher.controllers.notice;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Notice;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Posts Kubernetes Events that tell a pod's author why the pod waits, or that it missed the
 * webhook. An Event is posted again when the cause changes. The watch only marks pods as due, and a
 * thread of this class diagnoses them, because that is costly.
 */
public final class PodNotices implements FleetListener, AutoCloseable {
  /**
   * How long the API server keeps an Event by default. A running pod that missed the webhook longer
   * ago than this gets no new Event when a replica restarts.
   */
  private static final Duration EVENT_LIFETIME = Duration.ofHours(1);

  /**
   * How often the Event of a waiting pod is posted again, so that it returns after it has expired.
   */
  private static final Duration RENEWAL = Duration.ofMinutes(10);

  private static final int POSTS_PER_SECOND = 25;

  private record Posted(int identity, Instant at) {}

  private final NoticePoster poster;
  private final FleetView view;
  private final InstantSource clock;
  private final RepeatingThread thread =
      RepeatingThread.every(
          Duration.ofSeconds(1), "pod-notices", "tell pods why they wait", this::sweep);
  private final Set<String> due = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean nodesChanged = new AtomicBoolean();
  private final Map<String, Posted> posted = new ConcurrentHashMap<>();
  private final NodeFilter filter = new NodeFilter();
  private Instant nextRenewal;
  private Lessons lessons = Lessons.NONE;

  public PodNotices(KubernetesClient client, FleetView view, InstantSource clock) {
    this.poster = new NoticePoster(client);
    this.view = view;
    this.clock = clock;
    this.nextRenewal = clock.instant().plus(RENEWAL);
  }

  @Override
  public void synced(Fleet fleet) {
    fleet.pods().forEach(pod -> podChanged(null, pod, fleet));
    thread.start();
  }

  @Override
  public void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {
    Pod pod = after.pod();
    Instant created = pod.status().created();
    boolean recent = created == null || created.plus(EVENT_LIFETIME).isAfter(clock.instant());
    if ((pod.isWaiting() && pod.status().unschedulable())
        || (!after.mutated() && (recent || pod.isWaiting()))) {
      due.add(pod.uid());
    }
  }

  @Override
  public void podDeleted(TrackedPod last, boolean finalStateUnknown, Fleet fleet) {
    due.remove(last.uid());
    posted.remove(last.uid());
  }

  @Override
  public void nodeChanged(@Nullable Node before, @Nullable Node after, Fleet fleet) {
    if (before == null || after == null || !before.suitsTheSamePodsAs(after)) {
      nodesChanged.set(true);
    }
  }

  /** Posts the notices of the pods that are due, up to the limit of one second. */
  void sweep() {
    Instant now = clock.instant();
    Lessons before = lessons;
    lessons = view.current().orElseThrow().cluster().lessons();
    if (nodesChanged.getAndSet(false) || !lessons.equals(before) || now.isAfter(nextRenewal)) {
      nextRenewal = now.plus(RENEWAL);
      Fleet fleet = view.current().orElseThrow();
      fleet.waiting().forEach(pod -> podChanged(null, pod, fleet));
      posted.keySet().removeIf(uid -> fleet.pod(uid).isEmpty());
    }
    Map<Object, Diagnosis> answers = new HashMap<>();
    Map<Object, Blockers> blockers = new HashMap<>();
    int posts = 0;
    for (Iterator<String> each = due.iterator(); each.hasNext() && posts < POSTS_PER_SECOND; ) {
      String uid = each.next();
      each.remove();
      // The snapshot is read after the removal. A change that it lacks marks the pod as due again.
      Fleet fleet = view.current().orElseThrow();
      TrackedPod pod = fleet.pod(uid).orElse(null);
      Notice notice =
          pod == null
              ? null
              : Notice.about(
                      pod,
                      fleet,
                      () ->
                          answers.computeIfAbsent(
                              pod.equivalenceKey(fleet.cluster()),
                              alike -> Diagnosis.of(pod, fleet, filter)),
                      () ->
                          blockers.computeIfAbsent(
                              pod.equivalenceKey(fleet.cluster()),
                              alike -> Blockers.of(pod, fleet, filter)))
                  .orElse(null);
      if (pod != null && notice != null && needsPosting(uid, notice, now)) {
        posts++;
        if (!poster.post(pod.pod(), notice, now)) {
          due.add(uid);
          return;
        }
        posted.put(uid, new Posted(notice.identity().hashCode(), now));
      }
    }
  }

  private boolean needsPosting(String uid, Notice notice, Instant now) {
    Posted last = posted.get(uid);
    return last == null
        || last.identity() != notice.identity().hashCode()
        || !last.at().plus(RENEWAL).isAfter(now);
  }

  @Override
  public void close() {
    thread.close();
  }
}
