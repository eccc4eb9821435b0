package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.core.workload.image.KnownImage;
import io.gpuusher.core.workload.model.Models;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A GPU container, with what has been looked up for it.
 *
 * @param image empty for a name that no runtime would pull
 * @param known the image's row in the catalogue, if it has one
 * @param architectures the CPU architectures for which the image is built; empty when unknown
 * @param tagCuda the CUDA version that the image's tag names
 * @param declarations the pod's annotations, then the rules that match its image
 * @param launch its command line, after its image's entrypoint where it keeps that
 * @param engine the one that it starts, by its own command or its image's; null for none
 * @param build the framework whose kernels it runs; null when unknown
 * @param mostGpus the most GPUs that it may be given, which a DRA claim can leave open
 */
record ContainerInfo(
    Container spec,
    Optional<ImageRef> image,
    Optional<KnownImage> known,
    Set<String> architectures,
    Optional<Version> tagCuda,
    List<Declaration> declarations,
    Environment ownVariables,
    Environment imageVariables,
    Models models,
    Launch launch,
    @Nullable Engine engine,
    @Nullable FoundBuild build,
    long mostGpus) {
  private static final Pattern FRAMEWORK = Pattern.compile("vllm|sglang|torch|tensorflow");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}(?:\\.\\d{0,9})?|\\.\\d{1,9}");

  /** A program of the user's own is taken to need room only for a model of this size or more. */
  private static final double LARGE_MODEL_GIB = 10;

  static ContainerInfo of(
      Container spec,
      long mostGpus,
      Optional<ImageRef> image,
      List<Declaration> declarations,
      Optional<ImageConfig> config,
      Map<String, String> imageEnv,
      Models models) {
    // The container toolkit sees the image's variables under the pod's.
    Map<String, String> inherited = new HashMap<>(imageEnv);
    inherited
        .keySet()
        .removeIf(name -> CudaVariables.isRequirement(name) && spec.env().containsKey(name));
    boolean required =
        !Environment.isTrue(
            spec.env()
                .getOrDefault(
                    CudaVariables.DISABLE_REQUIRE,
                    imageEnv.getOrDefault(CudaVariables.DISABLE_REQUIRE, "")));
    Optional<Version> tagCuda = image.flatMap(ImageTags::cuda);
    Optional<KnownImage> known =
        image.flatMap(it -> KnownImage.of(it.repository(), it.tag(), imageEnv));
    Optional<Version> cuda =
        Version.cuda(imageEnv.getOrDefault(CudaVariables.VERSION, "")).or(() -> tagCuda);
    List<String> entrypoint = config.map(ImageConfig::entrypoint).orElse(List.of());
    Launch launch =
        spec.launch().usesEntrypoint() && !entrypoint.isEmpty()
            ? spec.launch().after(Launch.of(entrypoint, List.of(), List.of()))
            : spec.launch();
    return new ContainerInfo(
        spec,
        image,
        known,
        config.map(ImageConfig::architectures).orElse(Set.of()),
        tagCuda,
        declarations,
        new Environment(spec.env(), required, name -> new Source(Source.Kind.ENV, name)),
        new Environment(inherited, required, name -> new Source(Source.Kind.IMAGE, spec.image())),
        models,
        launch,
        Optional.ofNullable(launch.engine())
            .or(
                () ->
                    known
                        .filter(
                            it -> launch.usesEntrypoint() && (it.byName() || entrypoint.isEmpty()))
                        .flatMap(it -> Engine.named(it.engine())))
            .orElse(null),
        FoundBuild.of(
                spec, known, config.map(ImageConfig::installs).orElse(List.of()), cuda.orElse(null))
            .orElse(null),
        mostGpus);
  }

  /** Null when its image has no such label, or it may install another framework as it starts. */
  @Nullable KernelLabel inspected() {
    return !launch.installs().isEmpty()
        ? null
        : KernelLabel.parse(imageVariables.variables().getOrDefault(KernelLabel.KEY, ""))
            .orElse(null);
  }

  /** A flag of its engine, or of any of its commands. */
  Optional<String> flag(Flag flag) {
    return launch.value(flag, engine == null ? "" : engine.name());
  }

  /** Throws {@link IllegalArgumentException} for a value that is unknown or out of this range. */
  double number(Flag flag, double fallback, double least, double most) {
    String text = flag(flag).orElse(null);
    if (text == null) {
      return fallback;
    }
    double value = NUMBER.matcher(text).matches() ? Double.parseDouble(text) : -1;
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          "its "
              + Words.of(flag)
              + " size "
              + (text.equals(Launch.UNKNOWN)
                  ? "is not known until the container starts"
                  : Text.quote(text) + " is no such number"));
    }
    return value;
  }

  /** The source of a need that its command line tells. */
  Source argument(String detail) {
    return new Source(
        launch.trust() == Launch.Trust.CONFIG_MAP ? Source.Kind.CONFIGMAP : Source.Kind.ARGUMENT,
        detail);
  }

  boolean runs(String... engines) {
    return engine != null && List.of(engines).contains(engine.name());
  }

  /** The engine that its image is made for, whatever its own command starts. */
  Optional<Engine> engineOfImage() {
    return known.flatMap(it -> Engine.named(it.engine()).or(() -> Engine.named(it.build())));
  }

  /**
   * Whether it runs a framework that ships its own kernels, and not a program built on bare CUDA.
   */
  boolean runsFramework() {
    return build != null
        || (engine != null && engine.kind().servesOneModel())
        || FRAMEWORK.matcher(spec.image()).find();
  }

  boolean isLargeModel(String name) {
    return models
        .sizeOf(name, Optional.empty())
        .filter(it -> it.weights().likelyGib() >= LARGE_MODEL_GIB)
        .isPresent();
  }

  /** Whether it surely runs a build of this framework that has a trait of {@code builds.txt}. */
  boolean hasTrait(String framework, String trait) {
    return build != null
        && build.build().certain()
        && (build.installed() || !launch.ownEnvironment())
        && build.build().name().contains(framework)
        && build.build().traits().contains(trait);
  }
}
