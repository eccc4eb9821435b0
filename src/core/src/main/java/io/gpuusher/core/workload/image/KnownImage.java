package io.gpuusher.core.workload.image;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Glob;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An image that {@code images.txt} lists, or a mirror or derivative of such an image.
 *
 * @param build the name of its framework in {@code builds.txt}, or empty
 * @param engine the name of the engine that its entrypoint starts, or empty
 * @param byName whether the image was recognised by its name. Otherwise it was recognised by a
 *     variable, which any image built on top of it inherits
 */
public record KnownImage(
    String build, @Nullable Version version, String engine, boolean certain, boolean byName) {
  private static final List<List<String>> ROWS = DataFile.rows(KnownImage.class, "images.txt");
  private static final Set<String> VARIABLES =
      ROWS.stream()
          .map(row -> row.get(2))
          .filter(name -> !name.isEmpty())
          .collect(Collectors.toUnmodifiableSet());
  private static final Pattern VERSION =
      Pattern.compile("(?:^|[-_])v?(?!(?<=cuda-)(?:[89]|1\\d)\\.)(\\d{1,4}\\.\\d{1,4})");
  private static final Pattern OTHER_HARDWARE =
      Pattern.compile("rocm|(?<![a-z])(?:cpu|xpu|tpu|intel|gaudi|neuron|jp\\d)");

  public static boolean isVariable(String name) {
    return VARIABLES.contains(name);
  }

  public static Optional<KnownImage> of(String path, String tag, Map<String, String> variables) {
    String repository = "/" + path;
    if (OTHER_HARDWARE.matcher(tag).find()) {
      return Optional.empty();
    }
    for (List<String> row : ROWS) {
      if (new Glob(row.get(0)).matches(repository) && new Glob(row.get(1)).matches(tag)) {
        return Optional.of(of(row, tag, true));
      }
    }
    for (List<String> row : ROWS) {
      String value = variables.get(row.get(2));
      if (value != null) {
        return Optional.of(of(row, value, false));
      }
    }
    return Optional.empty();
  }

  private static KnownImage of(List<String> row, String versioned, boolean byName) {
    Matcher version = VERSION.matcher(versioned);
    return new KnownImage(
        row.get(3),
        !row.get(5).equals("unversioned") && version.find()
            ? Version.parse(version.group(1)).orElse(null)
            : null,
        row.get(4),
        row.get(5).isEmpty(),
        byName);
  }
}
