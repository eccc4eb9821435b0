package io.gpuusher.registry.image;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.RepushedImages;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.AddressGuard;
import io.gpuusher.registry.lookup.AnswerStore;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.gpuusher.registry.lookup.Lookups;
import io.gpuusher.registry.lookup.Query;
import io.gpuusher.registry.lookup.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Image configs in memory, and the look-ups that put them there. Any thread may call it. */
public final class ImageCache
    implements ImageConfigs, ImageLookups, RepushedImages.Tags, AutoCloseable {
  static final Duration TAG_LIFE = Duration.ofMinutes(10);

  private static final int BURST = 30;
  private static final Duration INTERVAL = Duration.ofMillis(200);
  private static final long MAX_CHARS = Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);

  /** {@code image} is named by its digest. */
  public record Platform(ImageRef image, String architecture) {}

  private final ImageSettings settings;
  private final Registries registries;
  private final ImageReader reader;
  private final AnswerStore<ImageRef, ImageRecord> store =
      new AnswerStore<>(MAX_CHARS, ImageRecord::chars);
  private final Lookups<ImageRef, ImageRecord> lookups;
  private final DockerLogin dockerLogin;

  private volatile Architectures architectures = Architectures.NONE;
  private volatile InspectedImages stored = InspectedImages.NONE;
  private volatile InspectedImages unstored = InspectedImages.NONE;

  /** As the service reads. */
  public ImageCache(Vertx vertx, ImageSettings settings, MeterRegistry meters) {
    this(vertx, settings, DockerLogin.NONE, meters, InstantSource.system());
  }

  public ImageCache(
      Vertx vertx,
      ImageSettings settings,
      DockerLogin dockerLogin,
      MeterRegistry meters,
      InstantSource clock) {
    this.registries = new Registries(settings, dockerLogin.registries());
    this.settings = settings;
    this.dockerLogin = dockerLogin;
    var guard = new AddressGuard(registries.origins(), "images.registries");
    this.reader = new ImageReader(vertx, settings.network().open(vertx, guard));
    this.lookups =
        new Lookups<>(vertx, "Image", store, () -> new RateLimiter(BURST, INTERVAL), meters, clock);
  }

  @Override
  public Optional<ImageConfig> known(ImageRef image) {
    return store
        .answer(key(image))
        .map(it -> stored.applyTo(unstored.applyTo(it.config(), it.digest()), it.digest()));
  }

  @Override
  public String whyUnknown(ImageRef image) {
    if (registries.origins().isEmpty()) {
      return ImageConfigs.super.whyUnknown(image);
    }
    return registries.endpointFor(image).isEmpty()
        ? "its registry is not in images.registries"
        : failure(image).orElse("its registry has not answered yet");
  }

  @Override
  public Optional<String> failure(ImageRef image) {
    return store.failure(key(image));
  }

  @Override
  public Optional<String> missingSettings(ImageRef image) {
    return registries.missingSettings(
        image, store.answer(key(image)).filter(ImageRecord::byDockerLogin).isPresent());
  }

  /** As {@link Lookups#start}. */
  public CompletableFuture<Void> lookUp(Pod pod, Fleet fleet) {
    return lookups.start(queries(NeedsResolver.imagesOf(pod), architectures(pod, fleet)));
  }

  /** As {@link Lookups#finish}. */
  public CompletableFuture<Void> lookUpFully(Collection<ImageRef> images, Set<String> wanted) {
    return lookups.finish(queries(images, wanted));
  }

  /** Those for which the pod's images are read. */
  public Set<String> architectures(Pod pod, Fleet fleet) {
    return follow(fleet).of(pod);
  }

  /** Every look-up is made for a fleet, which also tells what inspections have found. */
  private Architectures follow(Fleet fleet) {
    stored = fleet.cluster().lessons().images();
    Architectures current = architectures.in(fleet);
    architectures = current;
    return current;
  }

  @Override
  public Truth hasMoved(ImageRef tag, Lesson.Witness witness, Duration maxAge, Fleet fleet) {
    RegistryAddress endpoint = registries.endpointFor(tag).orElse(null);
    ImageRef failed =
        ImageRef.parse(tag + "@sha256:" + witness.imageId()).map(ImageCache::key).orElse(null);
    if (endpoint == null || failed == null) {
      return Truth.UNKNOWN;
    }
    Set<String> wanted = follow(fleet).ofAnyPod();
    var unused =
        lookups.start(
            Stream.of(tag, failed).map(it -> query(it, endpoint, wanted, maxAge)).toList());
    return failure(tag).or(() -> failure(failed)).isPresent()
        ? Truth.UNKNOWN
        : store
            .answerAfter(tag, witness.time())
            .flatMap(current -> store.answer(failed).map(old -> Truth.of(!current.includes(old))))
            .orElse(Truth.NO);
  }

  /** Blocks for a look-up. The image's platforms that have no label and have not been inspected. */
  public List<Platform> uninspected(ImageRef image, Fleet fleet) {
    Set<String> wanted = follow(fleet).ofAnyPod();
    lookUpFully(List.of(image), wanted).join();
    ImageRecord read = store.answer(key(image)).orElse(null);
    if (read == null) {
      return List.of();
    }
    var pinned = new ImageRef(image.registry(), image.repository(), "", read.digest());
    return read.config().envByArchitecture().entrySet().stream()
        .filter(it -> wanted.contains(it.getKey()) && !it.getValue().containsKey(KernelLabel.KEY))
        .map(Map.Entry::getKey)
        .filter(it -> !stored.has(read.digest(), it) && !unstored.has(read.digest(), it))
        .map(architecture -> new Platform(pinned, architecture))
        .toList();
  }

  /** Blocks. Throws {@link BadInput}. */
  public ImagePull pull(Platform platform) {
    return ImagePull.start(reader.vertx(), settings, dockerLogin, platform.image());
  }

  /** For inspections that cannot be stored. One thread calls it. */
  public void keepInMemory(UnaryOperator<InspectedImages> change) {
    InspectedImages before = unstored;
    unstored = change.apply(before);
  }

  private List<Query<ImageRef, ImageRecord>> queries(
      Collection<ImageRef> images, Set<String> wanted) {
    return images.stream()
        .map(ImageCache::key)
        .flatMap(
            image ->
                registries
                    .endpointFor(image)
                    .map(at -> query(image, at, wanted, TAG_LIFE))
                    .stream())
        .toList();
  }

  private Query<ImageRef, ImageRecord> query(
      ImageRef image, RegistryAddress endpoint, Set<String> wanted, Duration tagLife) {
    return new Query<>(
        image,
        endpoint.name(),
        image.digest().isEmpty() ? tagLife : Query.FOREVER,
        reading -> reading.missing(wanted).isEmpty(),
        previous -> read(image, endpoint, previous, wanted));
  }

  /**
   * The user's login is tried only where the service would be turned away. So a public image is
   * read whatever the state of that login, and we learn what the service lacks.
   */
  private Future<ImageRecord> read(
      ImageRef image,
      RegistryAddress endpoint,
      Optional<ImageRecord> previous,
      Set<String> wanted) {
    return reader
        .read(image, endpoint, settings.logins(), previous, wanted)
        .recover(
            cause ->
                dockerLogin.names(endpoint)
                        && LookupFailure.is(cause, LookupOutcome.DENIED, LookupOutcome.NOT_FOUND)
                    ? reader
                        .read(image, endpoint, dockerLogin, previous, wanted)
                        .map(ImageRecord::withDockerLogin)
                    : Future.failedFuture(cause));
  }

  /** Beside a digest, the tag means nothing. */
  private static ImageRef key(ImageRef image) {
    return image.digest().isEmpty()
        ? image
        : new ImageRef(image.registry(), image.repository(), "", image.digest());
  }

  @Override
  public void close() {
    reader.http().close();
  }
}
