package io.gpuusher.registry.image;

import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.AnswerStore;
import io.gpuusher.registry.lookup.Lookups;
import io.gpuusher.registry.lookup.Query;
import io.gpuusher.registry.lookup.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Looks up image configs in their registries, and keeps them in memory for {@code NeedsResolver}.
 * Reading the cache never waits and never starts a look-up. Callers start look-ups with the CPU
 * architectures that {@link GpuArchitectures} gives them. This class is thread-safe.
 */
public final class ImageCache implements ImageConfigs, ImageLookups, AutoCloseable {
  static final Duration TAG_LIFE = Duration.ofMinutes(10);

  private static final int BURST = 30;
  private static final Duration INTERVAL = Duration.ofMillis(200);
  private static final long MAX_CHARS = Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);

  /** One architecture of an image, where {@code image} is pinned to a digest. */
  public record Platform(ImageRef image, String architecture) {}

  private final Vertx vertx;
  private final ImageSettings settings;
  private final Registries registries;
  private final RegistryClient client;
  private final AnswerStore<ImageRef, ImageRecord> store =
      new AnswerStore<>(MAX_CHARS, ImageRecord::chars);
  private final Lookups<ImageRef, ImageRecord> lookups;
  private final DockerLogin dockerLogin;

  private volatile Supplier<InspectedImages> stored = () -> InspectedImages.NONE;
  private volatile InspectedImages unstored = InspectedImages.NONE;

  /** Creates the service's cache, which has no Docker login. */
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
    this.vertx = vertx;
    this.settings = settings;
    this.dockerLogin = dockerLogin;
    this.client = new RegistryClient(vertx, settings, registries, dockerLogin);
    this.lookups =
        new Lookups<>(vertx, "Image", store, () -> new RateLimiter(BURST, INTERVAL), meters, clock);
  }

  /**
   * Sets the source of the inspection results that are stored in the cluster, which {@link #known}
   * adds to the configs. The service's source is its watch, which is built after this cache.
   */
  public void useStoredInspections(Supplier<InspectedImages> source) {
    stored = source;
  }

  @Override
  public Optional<ImageConfig> known(ImageRef image) {
    return store
        .answer(key(image))
        .map(it -> stored.get().applyTo(unstored.applyTo(it.config(), it.digest()), it.digest()));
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

  /** Starts look-ups for admission, which waits only briefly. See {@link Lookups#start}. */
  public CompletableFuture<Void> lookUp(Collection<ImageRef> images, Set<String> wanted) {
    return lookups.start(queries(images, wanted));
  }

  /** Starts look-ups, and completes when all have ended. See {@link Lookups#finish}. */
  public CompletableFuture<Void> lookUpFully(Collection<ImageRef> images, Set<String> wanted) {
    return lookups.finish(queries(images, wanted));
  }

  /**
   * Returns whether a tag has been pushed again since it named the image {@code imageId}. This
   * method starts the look-ups that are due and does not wait for them, so the answer is NO until
   * the registry has answered after {@code since}. It is UNKNOWN if the registry cannot be read.
   *
   * @param imageId a SHA-256 digest without its prefix, as a container's status reported it
   * @param maxAge how long an answer about the tag is used before the registry is asked again
   */
  public Truth hasMoved(
      ImageRef tag, String imageId, Instant since, Duration maxAge, Set<String> wanted) {
    RegistryAddress endpoint = registries.endpointFor(tag).orElse(null);
    ImageRef earlier = ImageRef.parse(tag + "@sha256:" + imageId).map(ImageCache::key).orElse(null);
    if (endpoint == null || earlier == null) {
      return Truth.UNKNOWN;
    }

    var unused =
        lookups.start(
            Stream.of(tag, earlier).map(it -> query(it, endpoint, wanted, maxAge)).toList());
    return failure(tag).or(() -> failure(earlier)).isPresent()
        ? Truth.UNKNOWN
        : store
            .answerAfter(tag, since)
            .flatMap(current -> store.answer(earlier).map(old -> Truth.of(!current.includes(old))))
            .orElse(Truth.NO);
  }

  /**
   * Returns the wanted platforms of the image that have no kernel label and have not been
   * inspected. This method blocks for a look-up. If that fails, the list is empty and {@link
   * #failure} says why.
   */
  public List<Platform> uninspected(ImageRef image, Set<String> wanted) {
    lookUpFully(List.of(image), wanted).join();
    ImageRecord read = store.answer(key(image)).orElse(null);
    if (read == null) {
      return List.of();
    }
    var pinned = new ImageRef(image.registry(), image.repository(), "", read.digest());
    return read.config().envByArchitecture().entrySet().stream()
        .filter(it -> wanted.contains(it.getKey()) && !it.getValue().containsKey(KernelLabel.KEY))
        .map(Map.Entry::getKey)
        .filter(it -> !stored.get().has(read.digest(), it) && !unstored.has(read.digest(), it))
        .map(architecture -> new Platform(pinned, architecture))
        .toList();
  }

  /**
   * Starts to pull a platform for an inspection. This method blocks, and throws {@link BadInput} on
   * failure.
   */
  public ImagePull pull(Platform platform) {
    return ImagePull.start(vertx, settings, dockerLogin, platform.image());
  }

  /**
   * Records the results of inspections that could not be stored in the cluster. Only the inspection
   * thread may call this.
   */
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
        reading -> reading.walk().isFinishedFor(wanted),
        previous ->
            client.open(
                image,
                endpoint,
                repository -> new ImageReader(repository).read(image, previous, wanted)));
  }

  /**
   * Returns the cache key of an image. A runtime ignores the tag when there is a digest, so the key
   * does too.
   */
  private static ImageRef key(ImageRef image) {
    return image.digest().isEmpty()
        ? image
        : new ImageRef(image.registry(), image.repository(), "", image.digest());
  }

  @Override
  public void close() {
    client.close();
  }
}
