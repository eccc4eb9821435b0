package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Condition;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.workload.command.Install;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.Build;
import io.gpuusher.core.workload.image.KnownImage;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The framework build that a container runs, and where Usher found it.
 *
 * @param installed whether the build is an installed wheel, which brings its own CUDA libraries
 *     whatever the image's variables say
 */
record FoundBuild(Build build, Source source, boolean installed) {
  /**
   * Finds the build from the image's name, the installs in the image's history, and the installs in
   * the container's command, in that order. The last install wins.
   */
  static Optional<FoundBuild> of(
      Container container,
      Optional<KnownImage> known,
      List<String> history,
      @Nullable Version cuda) {
    Optional<FoundBuild> found =
        known.flatMap(
            image ->
                Build.find(image.build(), image.version(), cuda)
                    .map(build -> image.certain() ? build : build.inDoubt())
                    .map(
                        build ->
                            new FoundBuild(
                                build,
                                new Source(
                                    image.byName() ? Source.Kind.TAG : Source.Kind.IMAGE,
                                    container.image()),
                                false)));
    if (known.filter(KnownImage::byName).isEmpty()) {
      for (String line : history) {
        found =
            after(
                found,
                Launch.installsOfHistory(line),
                it -> new Source(Source.Kind.IMAGE, container.image()));
      }
    }
    return after(
        found,
        container.launch().installs(),
        it ->
            new Source(
                Source.Kind.ARGUMENT,
                "pip install " + it.name() + (it.version() == null ? "" : " " + it.version())));
  }

  Need need(Condition condition) {
    return Need.inferred(condition, source, build.certain());
  }

  private static Optional<FoundBuild> after(
      Optional<FoundBuild> before, List<Install> installs, Function<Install, Source> source) {
    Optional<FoundBuild> found = before;
    for (Install install : installs) {
      Optional<FoundBuild> wheel =
          Build.find(install.name(), install.version(), install.cuda())
              .filter(it -> install.version() != null || install.cuda() != null)
              .map(it -> new FoundBuild(it, source.apply(install), true));
      boolean bringsTorch =
          install.name().isEmpty()
              || install.name().equals("vllm")
              || install.name().equals("sglang");
      if (found.isEmpty() || install.replaces()) {
        // If two different frameworks are installed, we cannot tell which of them runs.
        boolean second =
            found
                    .filter(it -> familyOf(it.build().name()).equals(familyOf(install.name())))
                    .isEmpty()
                && found.isPresent();
        found = second ? wheel.or(() -> before).map(FoundBuild::inDoubt) : wheel;
      } else if (bringsTorch) {
        found = found.map(FoundBuild::inDoubt);
      }
      if (!install.certain()) {
        found = found.map(FoundBuild::inDoubt);
      }
    }
    return found;
  }

  private static String familyOf(String name) {
    return name.equals("tensorflow") || name.equals("jax") ? name : "torch";
  }

  private FoundBuild inDoubt() {
    return new FoundBuild(build.inDoubt(), source, installed);
  }
}
