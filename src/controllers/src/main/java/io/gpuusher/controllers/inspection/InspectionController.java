package io.gpuusher.controllers.inspection;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.controllers.failure.LessonStore;
import io.gpuusher.controllers.queue.NamespaceTurns;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.GpuArchitectures;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.image.ImagePull;
import io.gpuusher.registry.inspect.ImageSelector;
import io.gpuusher.registry.inspect.Inspector;
import io.gpuusher.registry.lookup.AnswerStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the layers of the GPU pods' images in the background, to find the GPU architectures that
 * their binaries were built for.
 *
 * <p>Every replica queues every image, but a download is costly. So a replica first claims a timed
 * turn in the {@link LessonStore}, inspects one image at a time while it holds the turn, and stores
 * the result for the other replicas.
 */
public final class InspectionController implements FleetListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(InspectionController.class);

  /**
   * How long a claim lasts. It exceeds the longest time that a download waits for a silent
   * registry.
   */
  private static final Duration TURN = Duration.ofSeconds(90);

  /**
   * How often the claim is renewed during a download. A replica also keeps its turn this long after
   * an image, because the next image may share layers that it has cached.
   */
  private static final Duration RENEWAL = Duration.ofSeconds(20);

  private static final Duration RETRY = Duration.ofSeconds(5);

  /**
   * How often a failed look-up is repeated. The pauses double from one minute, so the last try
   * comes after about four hours, and an image that can never be read costs its registry few
   * requests.
   */
  private static final int MAX_LOOKUP_RETRIES = 8;

  /** An image in the queue, with the number of times that its look-up has been repeated. */
  private record Wanted(String namespace, ImageRef image, int retries) {}

  private final ImageCache images;
  private final GpuArchitectures architectures = new GpuArchitectures();
  private final LessonStore store;
  private final ClusterWatch watch;
  private final MeterRegistry meters;
  private final InstantSource clock;
  private final String replica = UUID.randomUUID().toString();
  private final Inspector inspector = new Inspector(Inspector.MAX_LAYER_GIB);
  private final NamespaceTurns<Wanted> queue = new NamespaceTurns<>();
  private final Cache<ImageCache.Platform, Boolean> failed =
      Caffeine.newBuilder().maximumSize(1000).expireAfterWrite(Duration.ofHours(1)).build();
  private final RepeatingThread thread =
      RepeatingThread.every(Duration.ofSeconds(1), "inspect", "inspect images", this::round);

  private boolean inMemory;
  private Instant nextRenewal = Instant.MIN;

  /** Creates the controller, which must be started before the watch is. */
  public InspectionController(
      ImageCache images,
      LessonStore store,
      ClusterWatch watch,
      MeterRegistry meters,
      InstantSource clock) {
    this.images = images;
    this.store = store;
    this.watch = watch;
    this.meters = meters;
    this.clock = clock;
    List.of("kernels", "none", "failed").forEach(this::counter);
  }

  public void start() {
    watch.addListener(this);
    thread.start();
  }

  @Override
  public void synced(Fleet fleet) {
    fleet.pods().stream()
        .filter(it -> it.pod().isWaiting() || it.pod().holdsResources())
        .forEach(it -> podChanged(null, it, fleet));
  }

  @Override
  public void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {
    if (before == null) {
      NeedsResolver.imagesOf(after.pod())
          .forEach(image -> add(new Wanted(after.pod().namespace(), image, 0), Duration.ZERO));
    }
  }

  private void add(Wanted wanted, Duration delay) {
    queue.add(wanted.namespace(), wanted, clock.instant().plus(delay));
  }

  /** Works through the images that are due. */
  void round() {
    Instant now = clock.instant();
    while (watch.isConnected() && !Thread.currentThread().isInterrupted()) {
      Wanted wanted = queue.take(now).orElse(null);
      if (wanted == null) {
        return;
      }
      try {
        List<ImageCache.Platform> platforms =
            images.uninspected(
                wanted.image(), architectures.ofAnyPod(watch.current().orElseThrow()));
        if (!platforms.stream()
            .filter(platform -> failed.getIfPresent(platform) == null)
            .allMatch(this::inspectInTurn)) {
          add(wanted, RETRY);
        } else if (images.failure(wanted.image()).isPresent()) {
          retryLookUp(wanted);
        }
      } catch (KubernetesClientException e) {
        LOG.atWarn()
            .addKeyValue("cause", KubernetesClients.explain(e))
            .log("could not store an inspection; retrying");
        add(wanted, RETRY);
      } catch (RuntimeException e) {
        LOG.error("could not inspect an image", e);
      }
    }
  }

  /**
   * Queues an image again after its look-up has failed. Only a new pod would do so otherwise, and a
   * short outage of the registry would leave the image of a long-running workload uninspected.
   */
  private void retryLookUp(Wanted wanted) {
    if (wanted.retries() < MAX_LOOKUP_RETRIES) {
      add(
          new Wanted(wanted.namespace(), wanted.image(), wanted.retries() + 1),
          AnswerStore.FAILURE_LIFE.multipliedBy(1L << wanted.retries()));
    }
  }

  /**
   * Inspects the image unless its result is stored already. Returns false if another replica has
   * the turn.
   */
  private boolean inspectInTurn(ImageCache.Platform platform) {
    String digest = platform.image().digest();
    Predicate<StoredLessons> known = it -> it.images().has(digest, platform.architecture());
    Optional<StoredLessons> stored = change(it -> known.test(it) ? it : claim(it, TURN));
    if (stored.filter(known).isPresent()) {
      return true;
    }
    if (stored.filter(it -> !it.inspector().equals(replica)).isPresent()) {
      return false;
    }
    UnaryOperator<InspectedImages> found = inspect(platform);
    if (change(it -> claim(it, RENEWAL).withImages(found.apply(it.images()))).isEmpty()) {
      images.keepInMemory(found);
    }
    return true;
  }

  /**
   * Downloads and scans the image. Returns a function that adds the result to the known ones, or
   * changes nothing if the image could not be read.
   */
  private UnaryOperator<InspectedImages> inspect(ImageCache.Platform platform) {
    try (ImagePull pull = images.pull(platform)) {
      Optional<KernelLabel> result =
          inspector
              .inspect(pull, new ImageSelector(platform.architecture(), ""), share -> renewTurn())
              .inspection()
              .result();
      counter(result.isPresent() ? "kernels" : "none").increment();
      LOG.atInfo()
          .addKeyValue("image", platform.image())
          .addKeyValue("architecture", platform.architecture())
          .addKeyValue("kernels", result.map(KernelLabel::toString).orElse("none"))
          .log("inspected an image");
      return all -> all.with(platform.image().digest(), platform.architecture(), result);
    } catch (BadInput e) {
      failed.put(platform, true);
      counter("failed").increment();
      LOG.atWarn().addKeyValue("cause", e.getMessage()).log("could not inspect an image");
      return all -> all;
    }
  }

  private void renewTurn() {
    if (clock.instant().isAfter(nextRenewal)) {
      change(it -> claim(it, TURN));
    }
  }

  private StoredLessons claim(StoredLessons stored, Duration length) {
    return stored.claimedBy(replica, clock.instant(), length);
  }

  /**
   * Changes the store and returns its new content. Returns empty if the store cannot be used, in
   * which case each replica inspects for itself.
   */
  private Optional<StoredLessons> change(UnaryOperator<StoredLessons> change) {
    nextRenewal = clock.instant().plus(RENEWAL);
    Optional<StoredLessons> stored =
        store.changeIfUsable(
            change,
            cause -> {
              if (!inMemory) {
                LOG.atWarn().addKeyValue("cause", cause).log("inspections are kept only in memory");
              }
            });
    inMemory = stored.isEmpty();
    return stored;
  }

  private Counter counter(String outcome) {
    return Counter.builder("usher.image.inspections")
        .description("Platforms of images whose layers were read, by what was found")
        .tag("outcome", outcome)
        .register(meters);
  }

  @Override
  public void close() {
    thread.close();
  }
}
