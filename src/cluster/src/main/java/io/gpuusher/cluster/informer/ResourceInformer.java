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

  /**
   * The API server sends a bookmark 2 s before a watch's timeout, so a shorter watch never gets
   * one. Without bookmarks, the resource version of a quiet resource would grow too old to resume
   * from.
   */
  private static final Duration WITH_BOOKMARK = Duration.ofSeconds(3);

  private static final Duration BOOKMARK_EVERY = Duration.ofMinutes(1);

  /** A process that was suspended for longer may have slept through a restore of etcd. */
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  private static final Duration FIRST_RETRY = Duration.ofMillis(200);
  private static final int MOST_DOUBLINGS = 4;
  private static final int MOST_HISTORY_CHECKS = 3;
  private static final Duration UNAVAILABLE_RETRY = Duration.ofSeconds(15);

  /** Receives the informer's changes, in order and on the informer's thread. */
  public interface Sink {
    void put(Field object);

    /**
     * Reports a deletion. {@code last} is the object's final state, or null if the watch missed the
     * deletion and a later list revealed it.
     */
    void remove(String key, String uid, @Nullable Field last);

    default void relisting(Instant lastCurrent) {}

    default void listed(String resourceVersion) {}

    /** Reports that every change made before this time has been delivered. */
    default void current(Instant asOf) {}
  }

  /**
   * Why a resource cannot be read.
   *
   * @param forbidden whether the API server answered 403
   */
  public record Failure(String message, boolean forbidden) {}

  private record ConsistentRead(Instant requestedAt, String version) {}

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

  /**
   * False from a failure until the resource version has been verified or a new list is complete.
   */
  private volatile boolean versionTrusted;

  private volatile long confirmedAt;
  private volatile @Nullable Failure failure;
  private @Nullable Instant currentAsOf;
  private @Nullable String version;
  private long versionedAt;
  private long watchedUntil;
  private boolean mayHaveMissedRestore;

  /** The server may have a backlog for us, so the next watch gives it longer to start sending. */
  private boolean catchingUp;

  private String lastLogged = "";
  private int failures;
  private int failedHistoryChecks;

  /**
   * Creates an informer. An {@code optional} resource counts as empty while the cluster lacks it,
   * or if the caller has never been allowed to list it.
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

  /** Returns an object's {@code namespace/name}, or its name if it is cluster-scoped. */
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

  /** Returns the time since an object last arrived. */
  public Duration idleFor() {
    return since(known.lastArrival());
  }

  /**
   * Returns false after a failure, and while the server does not confirm that the watch is current.
   */
  public boolean isCurrent() {
    return absent
        || (versionTrusted && since(confirmedAt).compareTo(pace.get().overdueAfter()) < 0);
  }

  /** Returns why lists or watches keep failing, or empty once one has succeeded. */
  public Optional<Failure> failure() {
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
        // An optional resource counts as empty after a 404, or after a 403 if it was never listed.
        // A 403 after a successful list may be temporary, as while a role is replaced, so the
        // objects stay.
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
    if (since(watchedUntil).compareTo(LONGEST_PAUSE) > 0) {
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
      // The resource version is still valid, so the same step is repeated without a new list.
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
      // Behind a load balancer, a new connection may reach an API server that works.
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
    Instant requestedAt = clock.instant();
    String newVersion = known.list();
    moveTo(newVersion);
    resume();
    current(requestedAt);
    sink.listed(newVersion);
    firstList();
  }

  private void firstList() {
    if (!listed) {
      listed = true;
      onFirstList.run();
    }
  }

  /**
   * Makes a consistent read if one is due, and then runs one watch to its end. A successful watch
   * proves that the sink is current as of that read.
   *
   * <p>However, a server under load can end a watch on time before it has sent its backlog. So the
   * watch counts as proof only if it reached the read's resource version, or if no change arrived
   * in its second half. The second test is needed because the read returns etcd's latest version
   * across all resources, which the watch of a quiet resource may never reach.
   */
  private void watch(String from) throws IOException {
    Optional<ConsistentRead> read = confirm();
    Duration length = pace.get().watchLength();
    boolean wantsBookmark = since(versionedAt).compareTo(BOOKMARK_EVERY) > 0;
    if ((wantsBookmark || catchingUp) && length.compareTo(WITH_BOOKMARK) < 0) {
      length = WITH_BOOKMARK;
      versionedAt = System.nanoTime();
    }
    long began = System.nanoTime();
    try (ResourceClient.Watch watch = source.watch(from, length)) {
      watchedUntil = System.nanoTime() + length.toNanos();
      String reached = from;
      long lastChange = began;
      for (var change = watch.next(); change != null; change = watch.next()) {
        known.apply(change);
        reached = change.object().get("metadata").get("resourceVersion").text();
        moveTo(reached);
        lastChange = change.type().equals("BOOKMARK") ? lastChange : System.nanoTime();
      }
      if (since(began).compareTo(length.multipliedBy(9).dividedBy(10)) < 0) {
        throw new IOException("the server ended the watch early");
      }
      failures = 0;
      if (read.isPresent()) {
        boolean quiet = since(lastChange).compareTo(length.dividedBy(2)) > 0;
        catchingUp = !quiet && isBefore(reached, read.get().version());
        if (!catchingUp) {
          current(read.get().requestedAt());
        }
      }
    }
  }

  /**
   * Makes a consistent read if one is due. Returns empty if none was due, or if it was too slow to
   * prove that the API server's cache had every change.
   */
  private Optional<ConsistentRead> confirm() throws IOException {
    if (since(confirmedAt).compareTo(pace.get().confirmAfter()) < 0) {
      return Optional.empty();
    }
    Instant requestedAt = clock.instant();
    long began = System.nanoTime();
    String newest = source.newestVersion();
    if (since(began).compareTo(CACHE_WAIT) >= 0) {
      source.disconnect();
      return Optional.empty();
    }
    confirmedAt = System.nanoTime();
    return Optional.of(new ConsistentRead(requestedAt, newest));
  }

  /**
   * Checks that the resource version still means what it did. After etcd is restored from a backup,
   * the API server accepts a watch from a version of the lost history, and silently skips every
   * change until the counter reaches that number again.
   */
  private void verify(String from) throws IOException {
    boolean undone = isBefore(source.newestVersion(), from);
    if (!undone) {
      // Usually the API server has restarted and the version has expired. A short watch finds that
      // out more cheaply than the list below.
      try (ResourceClient.Watch watch = source.watch(from, Duration.ofSeconds(1))) {
        watch.next();
      }
    }
    if (undone || !isHistoryKept(from)) {
      throw new ResourceClient.Expired(
          "version " + from + " is not what it was; etcd may have been restored");
    }
    catchingUp = true;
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

  /**
   * Returns whether the objects at that version are the known ones. A failed check is retried a few
   * times, because giving the version up costs a full list and a gap in the event stream.
   */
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

  private void moveTo(String newVersion) {
    version = newVersion;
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
    // Commands such as `usher explain` give up as soon as failure() reports something, so the first
    // failure is only logged.
    if (failures > 0) {
      boolean forbidden = e instanceof ResourceClient.Unavailable refusal && !refusal.absent;
      failure = new Failure("cannot watch " + source.name() + ": " + cause, forbidden);
    }
  }

  /** Compares two resource versions, which are decimal numbers without leading zeros. */
  private static boolean isBefore(String a, String b) {
    return a.length() == b.length() ? a.compareTo(b) < 0 : a.length() < b.length();
  }

  private static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }
}
