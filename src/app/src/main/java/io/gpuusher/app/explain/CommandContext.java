package io.gpuusher.app.explain;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.NoCluster;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.hub.ModelCache;
import io.gpuusher.registry.image.DockerLogin;
import io.gpuusher.registry.image.GpuArchitectures;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.image.ImageLookups;
import io.gpuusher.registry.image.ImagePull;
import io.gpuusher.registry.image.Registries;
import io.gpuusher.registry.inspect.InspectedConfigs;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the settings and connections of one run of {@code explain}, {@code doctor} or {@code
 * inspect}. The clients for the cluster, the registries and the model hub are each created only if
 * the run needs them.
 */
public final class CommandContext implements ImageLookups, AutoCloseable {
  /**
   * The size of a batch of image look-ups. It is small enough that the rate limit for a registry
   * only delays look-ups and rejects none.
   */
  private static final int IMAGES_AT_ONCE = 100;

  /**
   * The size of a batch of model look-ups, which is smaller because the hub's rate limit is lower.
   */
  private static final int MODELS_AT_ONCE = 15;

  private final Settings settings;
  private final Registries registries;
  private final @Nullable ImageCache images;
  private final @Nullable ModelCache models;
  private final InspectedConfigs configs;
  private final Supplier<DockerLogin> login;
  private final Decoders readers;
  private @Nullable Vertx vertx;
  private final @Nullable KubernetesClient client;
  private final List<String> files;

  /**
   * Creates a context without a cluster, for reading images. {@code note} receives warnings about
   * the look-ups.
   */
  public CommandContext(Settings settings, boolean lookUp, Consumer<String> note) {
    this(settings, lookUp, note, null, null, List.of());
  }

  /**
   * Creates a context for the live or saved cluster that the options name, or throws {@link
   * BadInput}.
   *
   * @param origin receives a message that says where the settings came from
   */
  public static CommandContext open(
      ReportOptions options, boolean lookUp, Consumer<String> note, Consumer<String> origin) {
    if (!options.nodeFiles().isEmpty()) {
      return new CommandContext(
          options.config().settings(), lookUp, note, null, null, options.nodeFiles());
    }
    Vertx vertx = Runtimes.small();
    KubernetesClient client;
    try {
      client = options.config().connect(vertx);
    } catch (BadInput e) {
      String advice = "; or give --nodes FILE";
      throw e instanceof NoCluster none
          ? none.withAdvice(advice)
          : new BadInput(e.getMessage() + advice);
    }
    return new CommandContext(
        options.config().settings(client, origin), lookUp, note, vertx, client, List.of());
  }

  private CommandContext(
      Settings settings,
      boolean lookUp,
      Consumer<String> note,
      @Nullable Vertx started,
      @Nullable KubernetesClient client,
      List<String> files) {
    this.vertx = started;
    this.client = client;
    this.files = files;
    this.settings = settings;
    this.registries = new Registries(settings.images());
    this.login = () -> dockerLogin(note);
    this.images =
        lookUp && !settings.images().registries().isEmpty()
            ? new ImageCache(
                vertx(),
                settings.images(),
                login.get(),
                new SimpleMeterRegistry(),
                InstantSource.system())
            : null;
    this.models =
        lookUp && settings.hub().address().isPresent()
            ? new ModelCache(
                vertx(), settings.hub(), new SimpleMeterRegistry(), InstantSource.system())
            : null;
    this.configs = new InspectedConfigs(requireNonNullElse(images, ImageConfigs.NONE));
    this.readers =
        settings.readers(
            settings
                .resolver()
                .withImages(configs)
                .withModels(requireNonNullElse(models, ModelHub.NONE)));
  }

  private static DockerLogin dockerLogin(Consumer<String> note) {
    try {
      return DockerLogin.of(System.getenv());
    } catch (BadInput e) {
      note.accept("going without your Docker login: " + e.getMessage());
      return DockerLogin.NONE;
    }
  }

  public Decoders readers() {
    return readers;
  }

  public Settings settings() {
    return settings;
  }

  /** Returns the Kubernetes client, or empty if the cluster is read from files. */
  public Optional<KubernetesClient> client() {
    return Optional.ofNullable(client);
  }

  /**
   * Returns the live or saved cluster, or throws {@link BadInput}. A saved cluster keeps the whole
   * JSON only of pods named {@code podName}, to save memory.
   */
  public ClusterSource clusterSource(String podName) {
    return client == null
        ? SavedClusterSource.read(files, readers, settings.schedulerLease(), podName)
        : new LiveClusterSource(client, settings, readers);
  }

  /** Opens an image in its registry so that its layers can be read, or throws {@link BadInput}. */
  public ImagePull pull(ImageRef image) {
    return ImagePull.start(vertx(), settings.images(), login.get(), image);
  }

  /** Reads the binaries of an image that has been looked up. Throws {@link BadInput}. */
  void inspect(ImageRef image, DoubleConsumer progress) {
    configs.inspect(image, this::pull, progress);
  }

  /**
   * Looks up the images and models of these pods, and blocks until each look-up has succeeded or
   * failed.
   */
  public void lookUp(List<Pod> pods, Fleet fleet) {
    if (images != null) {
      lookUp(images, pods, fleet);
    }
    if (models != null) {
      List<ModelRef> wanted =
          pods.stream()
              .flatMap(pod -> readers.resolver().modelsOf(pod).stream())
              .distinct()
              .toList();
      inBatches(wanted, MODELS_AT_ONCE, models::lookUpFully);
    }
  }

  private static void lookUp(ImageCache images, List<Pod> pods, Fleet fleet) {
    images.useStoredInspections(fleet.cluster().lessons()::images);
    var gpuArchitectures = new GpuArchitectures();
    Map<Set<String>, Set<ImageRef>> wanted = new HashMap<>();
    for (Pod pod : pods) {
      wanted
          .computeIfAbsent(gpuArchitectures.of(pod, fleet), any -> new LinkedHashSet<>())
          .addAll(NeedsResolver.imagesOf(pod));
    }
    wanted.forEach(
        (architectures, some) ->
            inBatches(
                List.copyOf(some),
                IMAGES_AT_ONCE,
                batch -> images.lookUpFully(batch, architectures)));
  }

  private static <T> void inBatches(
      List<T> all, int size, Function<List<T>, CompletableFuture<Void>> lookUp) {
    for (int from = 0; from < all.size(); from += size) {
      lookUp.apply(all.subList(from, Math.min(all.size(), from + size))).join();
    }
  }

  @Override
  public Optional<String> missingSettings(ImageRef image) {
    return images == null
        ? registries.missingSettings(image, false)
        : images.missingSettings(image);
  }

  @Override
  public Optional<String> failure(ImageRef image) {
    return images == null ? Optional.empty() : images.failure(image);
  }

  private Vertx vertx() {
    if (vertx == null) {
      vertx = Runtimes.small();
    }
    return vertx;
  }

  @Override
  public void close() {
    if (client != null) {
      client.close();
    }
    if (images != null) {
      images.close();
    }
    if (models != null) {
      models.close();
    }
    if (vertx != null) {
      vertx.close();
    }
  }
}
