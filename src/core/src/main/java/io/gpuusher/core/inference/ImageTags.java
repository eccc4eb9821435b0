package io.gpuusher.core.inference;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.workload.image.ImageRef;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the CUDA version that an image's tag names. */
final class ImageTags implements NeedSource {
  private static final Pattern OF_CUDA_IMAGE = Pattern.compile("^(\\d{1,2}\\.\\d{1,2})(?!\\d)");
  private static final Pattern DOTTED =
      Pattern.compile("(?<![a-z])cu(?:da)?[-_]?(\\d{1,2}\\.\\d{1,2})(?!\\d)");
  private static final Pattern PACKED =
      Pattern.compile("(?<![a-z])cu(?:da)?[-_]?(1\\d|[89])(\\d)?(?!\\d)");

  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    String image = container.spec().image();
    container
        .tagCuda()
        .ifPresent(
            version ->
                evidence.add(Need.of(MinCuda.of(version), new Source(Source.Kind.TAG, image))));
  }

  static Optional<Version> cuda(ImageRef image) {
    String tag = image.tag().toLowerCase(Locale.ROOT);
    // A mirror puts its own path before the repository, so only the end is compared.
    String path = "/" + image.repository();
    boolean cudaImage = path.endsWith("/nvidia/cuda") || path.endsWith("/nvidia/cudagl");
    Optional<Version> leading = cudaImage ? first(OF_CUDA_IMAGE, tag) : Optional.empty();
    return leading.or(() -> first(DOTTED, tag)).or(() -> packed(tag));
  }

  private static Optional<Version> first(Pattern pattern, String tag) {
    // A major version of 18 or more is probably an Ubuntu release, as in cuda-22.04.
    for (Matcher match = pattern.matcher(tag); match.find(); ) {
      Optional<Version> version =
          Version.cuda(match.group(1)).filter(it -> it.major() >= 8 && it.major() < 18);
      if (version.isPresent()) {
        return version;
      }
    }
    return Optional.empty();
  }

  private static Optional<Version> packed(String tag) {
    Matcher match = PACKED.matcher(tag);
    return match.find() && !tag.startsWith(".", match.end())
        ? Version.cuda(match.group(1) + "." + requireNonNullElse(match.group(2), "0"))
        : Optional.empty();
  }
}
