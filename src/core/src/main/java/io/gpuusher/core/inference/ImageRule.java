package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.workload.image.ImageRef;
import java.util.stream.Stream;

/**
 * An entry of {@code images.rules}, in which the operator declares the needs of the images that
 * match.
 */
public record ImageRule(Glob match, Declaration declaration) {
  /**
   * Matches the image name as the pod wrote it, in its full form, and in Docker Hub's short forms.
   */
  public boolean matches(String image) {
    return match.matches(image)
        || ImageRef.parse(image).stream().flatMap(ImageRule::spellings).anyMatch(match::matches);
  }

  private static Stream<String> spellings(ImageRef ref) {
    String hub = ImageRef.DOCKER_HUB + "/";
    String name = ref.registry() + "/" + ref.repository();
    return Stream.of(ref.toString(), name + ":" + ref.tag(), name)
        .flatMap(full -> Stream.of(full, without(hub, full), without(hub + "library/", full)));
  }

  private static String without(String prefix, String name) {
    return name.startsWith(prefix) ? name.substring(prefix.length()) : name;
  }
}
