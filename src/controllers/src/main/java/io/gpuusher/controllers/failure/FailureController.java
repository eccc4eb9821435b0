package io.gpuusher.controllers.failure;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.KubernetesClients;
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
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Learns from failed pods, in one round a second on a thread of its own. Every replica does the
 * same, and a lesson or an Event that is there already is not made again.
 */
public final class FailureController implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FailureController.class);
  private static final Duration BETWEEN_MOVES = Duration.ofSeconds(10);

  /**
   * A new lesson is saved at once. History, and another try at a store that refused, wait so long.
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
  private final RepushedImages retries;
  private final LessonLog log = new LessonLog();
  private final NodeFilter filter = new NodeFilter();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "failures"));

  /** What has been found, while the API server does not take it. */
  private List<AttributedFailure> unsaved = List.of();

  /** The store cannot be used, so the snapshot holds the only copy. */
  private volatile boolean inMemory;

  private boolean unreadable;
  private Instant nextMove = Instant.MIN;
  private Instant nextSave = Instant.MIN;

  /** Before the watch starts. It {@code publishes} when events go to Kafka. */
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
    retries = new RepushedImages(tags);
    var suspects = new SuspectPods(clock);
    watch.addListener(suspects);
    requests = new PodRequests(store.client());
    examiner = new Examiner(suspects, requests, settings.readLogs());
    poster = new NoticePoster(store.client());
    metrics = new FailureMetrics(registry, watch, () -> inMemory);
  }

  public void start() {
    var unused = thread.scheduleWithFixedDelay(this::roundGuarded, 1, 1, TimeUnit.SECONDS);
  }

  private void roundGuarded() {
    try {
      if (watch.current().isPresent() && watch.isConnected()) {
        round(clock.instant());
      }
    } catch (KubernetesClientException e) {
      LOG.atWarn()
          .addKeyValue("cause", KubernetesClients.explain(e))
          .log("could not store what failures taught; retrying");
    } catch (RuntimeException e) {
      unsaved = List.of();
      LOG.error("could not learn from failed pods", e);
    }
  }

  private void round(Instant now) {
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
    var revision = new LessonUpdate(fleet, settings.forgetAfter(), retries.due(fleet), now);
    log.compare(known.all(), revision);
    List<Lesson> learned = unsaved.stream().flatMap(it -> Stream.ofNullable(it.lesson())).toList();
    List<Lesson> revised = revision.apply(known.all(), learned);
    boolean mustSave = !revised.equals(known.all());
    if (mustSave
        || (!unreadable && now.isAfter(nextSave) && (inMemory || historyChanged(fleet, now)))) {
      nextSave = now.plus(BETWEEN_SAVES);
      save(
          revised,
          stored -> inMemory ? revision.apply(revised, stored) : revision.apply(stored, learned),
          fleet,
          now);
    }
    Lessons current = Lessons.of(revised, known.images(), settings.avoids(), "");
    for (AttributedFailure blamed : unsaved) {
      metrics.recognised(blamed.cause());
      poster.post(blamed.pod(), blamed.notice(current), now);
      if (publishes && blamed.pod().status().gpuContainers().recorded() == null) {
        requests.record(blamed, now);
      }
    }
    unsaved = List.of();
    if (settings.action() == FailureSettings.Action.MOVE && !inMemory && now.isAfter(nextMove)) {
      moveOne(fleet, now);
    }
  }

  /** Every replica derives the same history, so all but the first find nothing to write. */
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
      watch.setLessons(revised);
    }
  }

  private void keepInMemory(String cause) {
    if (!inMemory) {
      LOG.atWarn().addKeyValue("cause", cause).log("what failures teach is kept only in memory");
    }
    inMemory = true;
  }

  /** The lesson is marked first, so that no two replicas evict for it. */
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
    thread.shutdownNow();
  }
}
