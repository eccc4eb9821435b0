package io.gpuusher.cluster.informer;

import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.Field;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lists one resource and then watches it, on a thread of its own. It never gives up, and passes
 * each change to its sink in order.
 *
 * <p>An open watch proves nothing: a dead connection is as quiet as a quiet cluster. So each watch
 * is short, and one that the server ends on time shows that the connection works. That is not yet
 * enough, because a watch is served from the API server's cache, and a server that has lost etcd
 * goes on ending empty watches on time. The informer therefore counts as current only up to a
 * consistent read that was followed by a whole watch on the same connection.
 */
public final class ResourceInformer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceInformer.class);

  /**
   * For a consistent read, the API server waits this long for its cache to catch up and then reads
   * etcd directly. So a slower answer does not show that the cache, which feeds watches, is fresh.
   */
  private static final Duration CACHE_WAIT = Duration.ofSeconds(3);

  /** The API server sends a bookmark 2 s before a watch's timeout, so only in one this long. */
  private static final Duration WITH_BOOKMARK = Duration.ofSeconds(3);

  private static final Duration BOOKMARK_EVERY = Duration.ofMinutes(1);

  /** A process that was suspended for longer may have slept through a restore of etcd. */
  private static final Duration AWAY = Duration.ofSeconds(2);

  private static final Duration FIRST_RETRY = Duration.ofMillis(200);
  private static final int MOST_DOUBLINGS = 4;
  private static final int MOST_HISTORY_CHECKS = 3;
  private static final Duration UNAVAILABLE_RETRY = Duration.ofSeconds(15);

  /** Called on the informer's thread. */
  public interface Sink {
    void put(Field object);

    /** {@code last} is null when the deletion was missed. */
    void remove(String key, String uid, @Nullable Field last);

    default void relisting(Instant lastCurrent) {}

    default void listed(String resourceVersion) {}

    /** Every change before that time has been delivered. */
    default void current(Instant asOf) {}
  }

  private final ResourceClient source;
  private final Supplier<Pace> pace;
  private final boolean optional;
  private final Sink sink;
  private final Runnable onFirstList;
  private final Clock clock;
  private final KnownObjects known;
  private final Thread thread;
  private volatile boolean listed;
  private volatile boolean absent;

  /** False from a failure until the version has been checked or a new list is complete. */
  private volatile boolean versionTrusted;

  private volatile long confirmedAt;
  private volatile @Nullable String failure;
  private @Nullable Instant currentAsOf;
  private @Nullable String version;
  private long versionedAt;
  private long watchedUntil;
  private boolean mayHaveMissedRestore;
  private String lastLogged = "";
  private int failures;
  private int failedHistoryChecks;

  /**
   * An {@code optional} resource counts as empty while the cluster lacks it, or we the right to it.
   */
  public ResourceInformer(
      ResourceClient source,
      Supplier<Pace> pace,
      boolean optional,
      Sink sink,
      Runnable onFirstList,
      Clock clock) {
    this.source = source;
    this.pace = pace;
    this.optional = optional;
    this.sink = sink;
    this.onFirstList = onFirstList;
    this.clock = clock;
    known = new KnownObjects(source, sink);
    thread = new Thread(this::run, "watch-" + source.name());
    thread.setDaemon(true);
  }

  /** {@code namespace/name}, or the name alone. */
  public static String keyOf(Field object) {
    Field metadata = object.get("metadata");
    String namespace = metadata.get("namespace").text();
    return (namespace.isEmpty() ? "" : namespace + "/") + metadata.get("name").text();
  }

  public void start() {
    thread.start();
  }

  /** The resource's plural name, such as {@code pods}. */
  public String name() {
    return source.name();
  }

  /** Whether the sink has had a first whole list, which is empty for an absent resource. */
  public boolean hasListed() {
    return listed;
  }

  /** How long no object has arrived. */
  public Duration idleFor() {
    return since(known.lastArrival());
  }

  /** False after a failure, and while the server does not confirm that the watch is current. */
  public boolean isCurrent() {
    return absent
        || (versionTrusted && since(confirmedAt).compareTo(pace.get().overdueAfter()) < 0);
  }

  /** Why lists or watches keep failing, until one succeeds. */
  public Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    while (!thread.isInterrupted()) {
      try {
        step();
      } catch (ResourceClient.Unavailable e) {
        // A right that we once had may be back in a moment, so the last view stays.
        if (optional && (e.absent || currentAsOf == null)) {
          countAsEmpty();
        } else {
          backOff(e);
        }
      } catch (IOException | RuntimeException e) {
        backOff(e);
      }
    }
    source.disconnect();
  }

  private void step() throws IOException {
    if (since(watchedUntil).compareTo(AWAY) > 0) {
      mayHaveMissedRestore = true;
    }
    String from = version;
    try {
      if (from == null) {
        list();
      } else if (!versionTrusted || mayHaveMissedRestore) {
        verify(from);
      } else {
        watch(from);
      }
    } catch (ResourceClient.Throttled e) {
      // The version is still good, so the same step is taken again, with no list and no gap.
      source.waitOut(e);
      watchedUntil = System.nanoTime();
    }
  }

  private void countAsEmpty() {
    version = null;
    known.removeAll();
    absent = true;
    failure = null;
    firstList();
    LockSupport.parkNanos(UNAVAILABLE_RETRY.toNanos());
  }

  private void backOff(Exception cause) {
    versionTrusted = false;
    absent = false;
    if (cause instanceof ResourceClient.Expired) {
      version = null;
    }
    if (!thread.isInterrupted()) {
      report(cause);
      // The server at the other end may be the only one that is failing.
      source.disconnect();
      long pause = FIRST_RETRY.toNanos() << Math.min(failures++, MOST_DOUBLINGS);
      LockSupport.parkNanos(pause + ThreadLocalRandom.current().nextLong(pause / 4));
    }
  }

  private void list() throws IOException {
    Instant before = currentAsOf;
    if (before != null) {
      sink.relisting(before);
    }
    Instant asked = clock.instant();
    String reached = known.list();
    moveTo(reached);
    resume();
    current(asked);
    sink.listed(reached);
    firstList();
  }

  private void firstList() {
    if (!listed) {
      listed = true;
      onFirstList.run();
    }
  }

  private void watch(String from) throws IOException {
    Optional<Instant> confirmed = confirm();
    Duration length = pace.get().watchLength();
    if (since(versionedAt).compareTo(BOOKMARK_EVERY) > 0 && length.compareTo(WITH_BOOKMARK) < 0) {
      length = WITH_BOOKMARK;
      versionedAt = System.nanoTime();
    }
    long began = System.nanoTime();
    try (ResourceClient.Watch watch = source.watch(from, length)) {
      watchedUntil = System.nanoTime() + length.toNanos();
      for (var change = watch.next(); change != null; change = watch.next()) {
        known.apply(change);
        moveTo(change.object().get("metadata").get("resourceVersion").text());
      }
      if (since(began).compareTo(length.multipliedBy(9).dividedBy(10)) < 0) {
        throw new IOException("the server ended the watch early");
      }
      failures = 0;
      // A reader that never had to wait is still working through older changes.
      if (watch.body().waited().compareTo(length.dividedBy(5)) > 0) {
        confirmed.ifPresent(this::current);
      }
    }
  }

  /**
   * Returns a time at which the server's cache had every change, if a read was due and shows it.
   */
  private Optional<Instant> confirm() throws IOException {
    if (since(confirmedAt).compareTo(pace.get().confirmAfter()) < 0) {
      return Optional.empty();
    }
    Instant asked = clock.instant();
    long began = System.nanoTime();
    source.newestVersion();
    if (since(began).compareTo(CACHE_WAIT) >= 0) {
      source.disconnect();
      return Optional.empty();
    }
    confirmedAt = System.nanoTime();
    return Optional.of(asked);
  }

  /**
   * After etcd is restored, a watch from a version of the lost history is accepted, and skips all
   * that happens until that number is reached again.
   */
  private void verify(String from) throws IOException {
    boolean undone = isBefore(source.newestVersion(), from);
    if (!undone) {
      // Most often the server has restarted, which one short watch shows sooner than a list.
      try (ResourceClient.Watch watch = source.watch(from, Duration.ofSeconds(1))) {
        watch.next();
      }
    }
    if (undone || !isHistoryKept(from)) {
      throw new ResourceClient.Expired(
          "version " + from + " is not what it was; etcd may have been restored");
    }
    resume();
  }

  private void resume() {
    watchedUntil = System.nanoTime();
    confirmedAt = watchedUntil;
    mayHaveMissedRestore = false;
    failedHistoryChecks = 0;
    versionTrusted = true;
    absent = false;
    failure = null;
  }

  /** Giving the version up costs a whole list and a gap, so a failed check is first repeated. */
  private boolean isHistoryKept(String from) throws IOException {
    try {
      return known.existedAt(from);
    } catch (IOException e) {
      if (e instanceof ResourceClient.Expired || ++failedHistoryChecks < MOST_HISTORY_CHECKS) {
        throw e;
      }
      throw new ResourceClient.Expired(
          "cannot check version " + from + ": " + KubernetesClients.explain(e));
    }
  }

  private void current(Instant asOf) {
    currentAsOf = asOf;
    sink.current(asOf);
  }

  private void moveTo(String reached) {
    version = reached;
    versionedAt = System.nanoTime();
  }

  private void report(Exception e) {
    String cause = KubernetesClients.explain(e);
    if (failures == 0 || !cause.equals(lastLogged)) {
      lastLogged = cause;
      LOG.atWarn()
          .addKeyValue("resource", source.name())
          .addKeyValue("cause", cause)
          .log("watch failed; retrying");
    }
    // A command gives up at a failure, so one that the next attempt mends does not count.
    if (failures > 0) {
      failure = "cannot watch " + source.name() + ": " + cause;
    }
  }

  /** Versions are decimal numbers without leading zeros. */
  private static boolean isBefore(String a, String b) {
    return a.length() == b.length() ? a.compareTo(b) < 0 : a.length() < b.length();
  }

  private static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }
}
