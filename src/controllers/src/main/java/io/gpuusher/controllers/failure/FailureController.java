package io.gpuusher.controllers.failure;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.controllers.notice.NoticePoster;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.core.history.History;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.learning.FailureSettings;
import io.gpuusher.core.learning.LessonUpdate;
import io.gpuusher.core.learning.Moves;
import io.gpuusher.core.learning.RepushedImages;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.pod.Pod;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Learns from GPU pods that fail. Once a second it examines the suspect pods, updates the lessons
 * in the {@link LessonStore}, posts an Event on each failed pod, and may evict one pod.
 *
 * <p>Every replica runs this controller, without leader election: a lesson or an Event that exists
 * already is not created again. A stored lesson comes back to all replicas through the watch of
 * Leases, and only then affects placement. If the store cannot be used, the controller puts its
 * lessons straight into this replica's snapshots, and keeps offering them to the store.
 */
public final class FailureController implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FailureController.class);
  private static final Duration BETWEEN_MOVES = Duration.ofSeconds(10);

  /**
   * A changed lesson is saved at once. Saving only the history, or retrying a store that refused,
   * happens at most this often.
   */
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(10);

  private static final Duration BETWEEN_HISTORY_CHECKS = Duration.ofSeconds(2);

  private final FailureSettings settings;
  private final boolean publishes;
  private final ClusterWatch watch;
  private final InstantSource clock;
  private final LessonStore store;
  private final PodRequests requests;
  private final Examiner examiner;
  private final NoticePoster poster;
  private final FailureMetrics metrics;
  private final RepushedImages repushedImages;
  private final LessonLog log = new LessonLog();
  private final NodeFilter filter = new NodeFilter();
  private final RepeatingThread thread =
      RepeatingThread.every(
          Duration.ofSeconds(1), "failures", "learn from failed pods", this::round);

  /** The failures of the current round, which are kept for the next if the API server fails. */
  private List<AttributedFailure> unsaved = List.of();

  /**
   * True while the store cannot be used, so that the snapshot holds the only copy of the lessons.
   */
  private volatile boolean inMemory;

  private boolean unreadable;
  private Instant nextMove = Instant.MIN;
  private Instant nextSave = Instant.MIN;

  /**
   * Creates the controller, which must happen before the watch starts.
   *
   * @param publishes whether events go to Kafka; failed pods then get the condition from which the
   *     event stream derives its event
   */
  public FailureController(
      FailureSettings settings,
      boolean publishes,
      LessonStore store,
      RepushedImages.Tags tags,
      ClusterWatch watch,
      MeterRegistry registry,
      InstantSource clock) {
    this.settings = settings;
    this.publishes = publishes;
    this.store = store;
    this.watch = watch;
    this.clock = clock;
    repushedImages = new RepushedImages(tags);
    var suspects = new SuspectPods(clock);
    watch.addListener(suspects);
    requests = new PodRequests(store.client());
    examiner = new Examiner(suspects, requests, settings.readLogs());
    poster = new NoticePoster(store.client());
    metrics = new FailureMetrics(registry, watch, () -> inMemory);
  }

  public void start() {
    thread.start();
  }

  /** Runs one round, unless the snapshot is stale: lessons must not end on outdated evidence. */
  void round() {
    if (watch.current().isEmpty() || !watch.isConnected()) {
      return;
    }
    try {
      learn(clock.instant());
    } catch (RuntimeException e) {
      // After an error of the API server the failures are kept. After a bug they would only cause
      // it again.
      if (!(e instanceof KubernetesClientException)) {
        unsaved = List.of();
      }
      throw e;
    }
  }

  private void learn(Instant now) {
    // 1. Find out why the suspect pods failed.
    if (unsaved.isEmpty()) {
      unsaved = examiner.round(watch, now);
    }
    Fleet fleet = watch.current().orElseThrow();
    Lessons known = fleet.cluster().lessons();
    if (!known.problem().isEmpty()) {
      keepInMemory(known.problem());
    } else if (unreadable) {
      inMemory = false;
    }
    unreadable = !known.problem().isEmpty();

    // 2. Add the new lessons, end those that no longer hold, and save the result.
    var lessonUpdate =
        new LessonUpdate(fleet, settings.forgetAfter(), repushedImages.due(fleet), now);
    log.compare(known.all(), lessonUpdate);
    List<Lesson> learned = unsaved.stream().flatMap(it -> Stream.ofNullable(it.lesson())).toList();
    List<Lesson> revised = lessonUpdate.apply(known.all(), learned);
    boolean mustSave = !revised.equals(known.all());
    if (mustSave
        || (!unreadable && now.isAfter(nextSave) && (inMemory || historyChanged(fleet, now)))) {
      nextSave = now.plus(BETWEEN_SAVES);
      save(
          revised,
          stored ->
              inMemory ? lessonUpdate.apply(revised, stored) : lessonUpdate.apply(stored, learned),
          fleet,
          now);
    }

    // 3. Tell the authors of the failed pods, and the event stream.
    Lessons current = Lessons.of(revised, known.images(), settings.avoids(), "");
    for (AttributedFailure failure : unsaved) {
      metrics.recognised(failure.cause());
      poster.post(failure.pod(), failure.notice(current), now);
      if (publishes && failure.pod().status().gpuContainers().recorded() == null) {
        requests.record(failure, now);
      }
    }
    unsaved = List.of();

    // 4. Evict a pod that would do better elsewhere. Only the store keeps replicas from doing so
    // twice.
    if (settings.action() == FailureSettings.Action.MOVE && !inMemory && now.isAfter(nextMove)) {
      moveOne(fleet, now);
    }
  }

  /**
   * Returns whether the stored history is out of date. Every replica derives the same history, so
   * only the first finds anything to write.
   */
  private boolean historyChanged(Fleet fleet, Instant now) {
    History stored = fleet.storedHistory();
    if (!stored.updatedBy(fleet.cluster().history(), settings.forgetAfter(), now).equals(stored)) {
      return true;
    }
    nextSave = now.plus(BETWEEN_HISTORY_CHECKS);
    return false;
  }

  private void save(
      List<Lesson> revised, UnaryOperator<List<Lesson>> change, Fleet fleet, Instant now) {
    UnaryOperator<StoredLessons> update =
        stored ->
            stored
                .withLessons(change.apply(stored.lessons()))
                .withHistory(
                    stored
                        .history()
                        .updatedBy(fleet.cluster().history(), settings.forgetAfter(), now));
    if (store.changeIfUsable(update, this::keepInMemory).isPresent()) {
      inMemory = false;
    } else {
      watch.useUnstoredLessons(revised);
    }
  }

  private void keepInMemory(String cause) {
    if (!inMemory) {
      LOG.atWarn().addKeyValue("cause", cause).log("what failures teach is kept only in memory");
    }
    inMemory = true;
  }

  /**
   * Evicts at most one failing pod. A dry run checks the disruption budget, and the lesson is then
   * marked as moved before the real eviction, so that no two replicas evict for the same lesson.
   */
  private void moveOne(Fleet fleet, Instant now) {
    for (Lesson lesson : fleet.cluster().lessons().all()) {
      Pod pod = Moves.candidate(lesson, fleet, filter).orElse(null);
      if (pod == null) {
        continue;
      }
      nextMove = now.plus(BETWEEN_MOVES);
      if (requests.evict(pod, true)
          && store.update(
              all -> all.stream().map(it -> it.equals(lesson) ? it.with(false, true) : it).toList())
          && requests.evict(pod, false)) {
        metrics.moved();
        LOG.atInfo()
            .addKeyValue("pod", pod.key())
            .addKeyValue("cause", lesson.cause().name())
            .log("evicted a failing pod");
        return;
      }
    }
  }

  @Override
  public void close() {
    thread.close();
  }
}
