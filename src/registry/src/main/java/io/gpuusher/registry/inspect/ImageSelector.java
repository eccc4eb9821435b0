package io.gpuusher.registry.inspect;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.IndexWalk;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Picks one image from an index or an archive that holds several, by the options {@code --arch} and
 * {@code --tag}.
 *
 * @param architecture the CPU architecture as in {@code kubernetes.io/arch}; empty for amd64, or
 *     for the only image
 * @param tag the name or tag of an image in a layout or an archive; empty if there is only one
 */
public record ImageSelector(String architecture, String tag) {
  /**
   * An image that could be picked. {@code architecture} is empty if the index does not state it.
   */
  record Candidate<T>(T value, String architecture, List<String> names) {}

  <T> T among(List<Candidate<T>> all) {
    List<Candidate<T>> named = all.stream().filter(it -> tag.isEmpty() || hasTag(it)).toList();
    if (named.isEmpty()) {
      throw new BadInput(
          tag.isEmpty() ? "it holds no Linux image" : "it holds no image " + tag + listing(all));
    }
    List<Candidate<T>> fitting =
        named.stream()
            .filter(it -> it.architecture().isEmpty() || it.architecture().equals(wanted()))
            .toList();
    if (fitting.isEmpty() && architecture.isEmpty() && named.size() == 1) {
      return named.get(0).value();
    }
    if (fitting.isEmpty()) {
      throw noImageAmong(named.stream().map(Candidate::architecture).toList());
    }
    // Candidates with the same names are variants of one image, and a container runtime takes the
    // first. Different images need --tag.
    if (fitting.stream().map(Candidate::names).distinct().count() > 1
        && fitting.stream().map(Candidate::value).distinct().count() > 1) {
      throw new BadInput("it holds several images" + listing(fitting));
    }
    return fitting.get(0).value();
  }

  /**
   * Returns the architecture to look for, which without {@code --arch} may be the only one left.
   */
  Set<String> architectureIn(IndexWalk walk) {
    return architecture.isEmpty() && walk.unread().size() == 1
        ? Set.copyOf(walk.statedArchitectures())
        : Set.of(wanted());
  }

  BadInput noImageAmong(List<String> architectures) {
    return new BadInput(
        "it holds no image for %s; --arch takes %s"
            .formatted(wanted(), some(architectures.stream())));
  }

  String wanted() {
    return architecture.isEmpty() ? "amd64" : architecture;
  }

  ImageSelector withoutTag() {
    return new ImageSelector(architecture, "");
  }

  private boolean hasTag(Candidate<?> candidate) {
    return candidate.names().stream()
        .anyMatch(name -> name.equals(tag) || name.endsWith(":" + tag) || name.endsWith("/" + tag));
  }

  private static <T> String listing(List<Candidate<T>> all) {
    String names = some(all.stream().flatMap(it -> it.names().stream()));
    return names.isEmpty() ? "" : "; --tag takes " + names;
  }

  private static String some(Stream<String> words) {
    return words.distinct().limit(8).map(word -> Text.plain(word, 120)).collect(joining(", "));
  }
}
