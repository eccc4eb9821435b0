package io.gpuusher.events.read;

import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.ModelMatch;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A name from the price file, parsed as {@code [MODEL [MIG PROFILE]] [RESOURCE] [SHARING]}. A part
 * that the name lacks is empty.
 *
 * @param words the words of the model, without generic ones such as NVIDIA and Tesla
 * @param variants the entries of the GPU catalogue that the model can mean
 * @param catalogued whether the catalogue knows every word, which it does not for a vGPU or a typo
 */
record PriceName(
    String text,
    Set<String> words,
    Set<GpuModel> variants,
    boolean catalogued,
    String profile,
    String resource,
    String sharing) {
  private static final Pattern PARTS =
      Pattern.compile(
          """
          (?<model>.*?)
          (?:[\\ -](?:mig[\\ -]?)?(?<profile>(?:\\d+c\\.)?\\d+g\\.\\d+gb[a-z+.]*(?:-me)?))?
          (?<shared>[\\ -]shared)?
          (?:\\ (?<resource>\\S+/\\S+|\\S*[a-z]\\.[a-z]\\S*))?
          (?:\\ (?<sharing>time[\\ -]?slicing|mps|mig))?""",
          Pattern.COMMENTS);
  private static final int LONGEST = 400;

  static PriceName of(String text, Catalogue catalogue) {
    String plain = Text.plain(text.replaceAll("[\\s\\h]+", " ").strip(), LONGEST);
    Matcher parts = PARTS.matcher(" " + plain.toLowerCase(Locale.ROOT));
    String model = parts.matches() ? parts.group("model") : plain;
    String resource = part(parts, "resource");
    String sharing = fold(part(parts, "sharing"));
    // GPU Feature Discovery appends SHARED to the model of a shared card. Unless the name says how
    // the card is shared, keep that word, so that the name is not mistaken for the whole card's.
    if (sharing.isEmpty() && !resource.endsWith(GpuResources.SHARED_SUFFIX)) {
      model += part(parts, "shared");
    }
    model = inCatalogueWords(model, catalogue);
    ModelMatch match = catalogue.match(model);
    return new PriceName(
        text,
        Catalogue.words(model),
        Set.copyOf(match.variants()),
        match.exact(),
        part(parts, "profile"),
        resource,
        sharing);
  }

  private static String part(Matcher parts, String name) {
    return parts.matches() && parts.group(name) != null ? parts.group(name) : "";
  }

  /**
   * Normalizes common spellings, such as {@code 80 GB} or {@code 80G} for 80GB, and {@code RTX4090}
   * or {@code 4090} for RTX 4090.
   */
  private static String inCatalogueWords(String model, Catalogue catalogue) {
    String spaced =
        model.replaceAll("\\b(\\d+) ?gi?b?\\b", "$1gb").replaceAll("\\b([rg]tx)(?=a?\\d)", "$1 ");
    return !catalogue.knows(spaced) && catalogue.knows("rtx " + spaced) ? "rtx " + spaced : spaced;
  }

  /**
   * Normalizes a name for comparison. nvidia-smi writes a model with spaces, and the node's label
   * with dashes.
   */
  static String fold(String name) {
    return Text.fold(name).replace("-", "");
  }

  /** Returns whether the two names have the same MIG profile, resource and sharing. */
  boolean isForSameUnitAs(PriceName other) {
    return profile.equals(other.profile)
        && resource.equals(other.resource)
        && sharing.equals(other.sharing);
  }
}
