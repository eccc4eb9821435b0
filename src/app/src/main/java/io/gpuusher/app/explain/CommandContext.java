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
 * What explain and doctor open beside their files: a cluster, registries and a model hub. Each only
 * if needed.
 */
public final class CommandContext implements ImageLookups, AutoCloseable {
  /** Few enough that a registry's rate limit delays them, and turns none away. */
  private static final int IMAGES_AT_ONCE = 100;

  /** The same for the hub, which is asked more slowly. */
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

  /** For images alone. {@code note} receives what the user should know of the look-ups. */
  public CommandContext(Settings settings, boolean lookUp, Consumer<String> note) {
    this(settings, lookUp, note, null, null, List.of());
  }

  /**
   * With the cluster of the options, live or in files. {@code origin} is told where the settings
   * come from. Throws {@link BadInput}.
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

  /** Empty for a cluster in files. */
  public Optional<KubernetesClient> client() {
    return Optional.ofNullable(client);
  }

  /**
   * Of the pods in files, only those named {@code podName} are kept whole. Throws {@link BadInput}.
   */
  public ClusterSource clusterSource(String podName) {
    return client == null
        ? SavedClusterSource.read(files, readers, settings.schedulerLease(), podName)
        : new LiveClusterSource(client, settings, readers);
  }

  /** Throws {@link BadInput}. */
  public ImagePull pull(ImageRef image) {
    return ImagePull.start(vertx(), settings.images(), login.get(), image);
  }

  /** Reads the binaries of an image that has been looked up. Throws {@link BadInput}. */
  void inspect(ImageRef image, DoubleConsumer progress) {
    configs.inspect(image, this::pull, progress);
  }

  /** Returns when each of their images and models has been read, or has failed. */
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
