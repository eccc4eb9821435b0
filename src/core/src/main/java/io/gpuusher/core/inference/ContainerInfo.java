package io.gpuusher.core.inference;

import io.gpuusher.core.binaries.KernelLabel;
import io.gpuusher.core.builds.KnownImage;
import io.gpuusher.core.command.Engine;
import io.gpuusher.core.command.Flag;
import io.gpuusher.core.command.Launch;
import io.gpuusher.core.cuda.Version;
import io.gpuusher.core.image.CudaVariables;
import io.gpuusher.core.image.ImageConfig;
import io.gpuusher.core.image.ImageRef;
import io.gpuusher.core.model.Models;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A GPU container, with what has been looked up for it.
 *
 * @param image empty for a name that no runtime would pull
 * @param tagCuda the CUDA version that the image's tag names
 * @param declarations the pod's annotations, then the rules that match its image
 * @param engine the one that it starts, by its own command or its image's; null for none
 * @param build the framework whose kernels it runs; null when unknown
 */
record ContainerInfo(
    Container spec,
    Optional<ImageRef> image,
    Optional<Version> tagCuda,
    List<Declaration> declarations,
    Environment ownVariables,
    Environment imageVariables,
    Models models,
    @Nullable Engine engine,
    @Nullable FoundBuild build) {
  static ContainerInfo of(
      Container spec,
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
    return new ContainerInfo(
        spec,
        image,
        tagCuda,
        declarations,
        new Environment(spec.env(), required, name -> new Source(Source.Kind.ENV, name)),
        new Environment(inherited, required, name -> new Source(Source.Kind.IMAGE, spec.image())),
        models,
        engineOf(spec.launch(), config.map(ImageConfig::entrypoint).orElse(List.of()), known),
        FoundBuild.of(
                spec, known, config.map(ImageConfig::installs).orElse(List.of()), cuda.orElse(null))
            .orElse(null));
  }

  /** Null when its image has no such label, or it may install another framework as it starts. */
  @Nullable KernelLabel inspected() {
    return !spec.launch().installs().isEmpty()
        ? null
        : KernelLabel.parse(imageVariables.variables().getOrDefault(KernelLabel.KEY, ""))
            .orElse(null);
  }

  /** A flag of its engine, or of any of its commands. */
  Optional<String> flag(Flag flag) {
    return spec.launch().value(flag, engine == null ? "" : engine.name());
  }

  boolean runs(String... engines) {
    return engine != null && List.of(engines).contains(engine.name());
  }

  boolean lacksBf16Fallback(String framework) {
    return build != null
        && build.build().certain()
        && build.build().name().contains(framework)
        && build.build().lacksBf16Fallback();
  }

  private static @Nullable Engine engineOf(
      Launch launch, List<String> entrypoint, Optional<KnownImage> known) {
    if (!launch.usesEntrypoint()) {
      return launch.engine();
    }
    return Optional.of(entrypoint)
        .filter(words -> !words.isEmpty())
        .map(words -> Launch.of(words, List.of(), List.of()).engine())
        .or(
            () ->
                known
                    .filter(it -> it.byName() || entrypoint.isEmpty())
                    .flatMap(it -> Engine.named(it.engine())))
        .orElse(null);
  }
}
