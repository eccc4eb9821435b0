package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Install;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A GPU container together with everything that has been looked up for it. This is the input of
 * every {@link NeedSource}.
 *
 * @param image the parsed image name, or empty if no runtime would accept the name
 * @param known the image's row in {@code images.txt}, if it has one
 * @param architectures the CPU architectures for which the image is built; empty if unknown
 * @param tagCuda the CUDA version that the image's tag names
 * @param declarations the pod's annotations, followed by the image rules that match
 * @param launch the parsed command line, including the image's entrypoint if the container uses it
 * @param engine the server or trainer that the container or its image starts, or null
 * @param build the framework whose kernels the container runs, or null if unknown
 * @param mostGpus the most GPUs that the container may get, since a DRA claim can leave the number
 *     open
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

  /** Frameworks that reserve a share of the GPU at start, as image and package names spell them. */
  private static final Pattern RESERVES_MEMORY =
      Pattern.compile("vllm|sglang|trtllm|tensorrt-?llm|tensorflow|(?<![a-z])jax");

  /**
   * When a user's own program names a model, the pod prefers a large GPU only from this model size
   * on.
   */
  private static final double LARGE_MODEL_GIB = 10;

  static ContainerInfo of(
      Container spec,
      long mostGpus,
      Optional<ImageRef> image,
      List<Declaration> declarations,
      Optional<ImageConfig> config,
      Map<String, String> imageEnv,
      Models models) {
    // A variable of the container overrides the image's variable of the same name, so the container
    // toolkit never sees the image's value.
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

  /**
   * Returns the kernels found by inspecting the image. The result is null if the image has not been
   * inspected, or if the container installs packages as it starts, which may replace the framework.
   */
  @Nullable KernelLabel inspected() {
    return !launch.installs().isEmpty()
        ? null
        : KernelLabel.parse(imageVariables.variables().getOrDefault(KernelLabel.KEY, ""))
            .orElse(null);
  }

  /**
   * Returns the value of a flag of the container's engine or, without an engine, of any of its
   * commands.
   */
  Optional<String> flag(Flag flag) {
    return launch.value(flag, engine == null ? "" : engine.name());
  }

  /**
   * Returns a flag's value as a number, or {@code fallback} if the flag is absent.
   *
   * @throws IllegalArgumentException if the value is unknown, is no number or is out of range
   */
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
                  : Text.quote(text) + " is not a valid number"));
    }
    return value;
  }

  /**
   * Returns the source to record for a need that was found in the command line. A source is the
   * only part of a need that quotes the command line, so this is where private values are left out.
   */
  Source argument(String detail) {
    if (!launch.privateOrigin().isEmpty()) {
      return Source.settingsIn(launch.privateOrigin());
    }
    return new Source(
        launch.trust() == Launch.Trust.CONFIG_MAP ? Source.Kind.CONFIGMAP : Source.Kind.ARGUMENT,
        detail);
  }

  boolean runs(String... engines) {
    return engine != null && List.of(engines).contains(engine.name());
  }

  /**
   * Returns the engine for which the image is made, even if the container's command starts
   * something else.
   */
  Optional<Engine> engineOfImage() {
    return known.flatMap(it -> Engine.named(it.engine()).or(() -> Engine.named(it.build())));
  }

  /**
   * Returns whether the container runs a framework that ships its own kernels, as opposed to a
   * program built directly on CUDA.
   */
  boolean runsFramework() {
    return build != null
        || (engine != null && engine.kind().servesOneModel())
        || FRAMEWORK.matcher(spec.image()).find();
  }

  /**
   * Returns whether the container may size itself by the GPU that it finds, so that its peak of
   * memory says nothing about its need. vLLM at {@code --gpu-memory-utilization=0.3} has a low peak
   * on an H100, and would take the same 30% of a smaller GPU.
   */
  boolean adaptsToItsGpu() {
    // A server of several models loads what it is told to, unless it hosts a language model.
    boolean servesLanguageModel =
        Stream.concat(Stream.ofNullable(engine), engineOfImage().stream())
            .anyMatch(it -> it.kind().servesOneModel() || it.name().equals("llm-server"));
    return servesLanguageModel
        || Stream.concat(
                Stream.of(spec.image(), build == null ? "" : build.build().name()),
                launch.installs().stream().map(Install::name))
            .anyMatch(name -> RESERVES_MEMORY.matcher(name).find());
  }

  boolean isLargeModel(String name) {
    return models
        .sizeOf(name, Optional.empty())
        .filter(it -> it.weights().likelyGib() >= LARGE_MODEL_GIB)
        .isPresent();
  }

  /**
   * Returns whether the container is sure to run a build of this framework that has the given trait
   * in {@code builds.txt}.
   */
  boolean hasTrait(String framework, String trait) {
    return build != null
        && build.build().certain()
        && (build.installed() || !launch.ownEnvironment())
        && build.build().name().contains(framework)
        && build.build().traits().contains(trait);
  }
}
