package io.gpuusher.core.node;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The known GPU models, and the node labels by which clouds name them. The catalogue supplies the
 * compute capability and memory of a node that only names its model or instance type.
 */
public final class Catalogue {
  private static final Pattern WORD_BREAK = Pattern.compile("[^a-z0-9]+");

  /** A vGPU profile names its gigabytes, as in {@code A10-4Q} or {@code A100D-20C}. */
  private static final Pattern VGPU_PROFILE = Pattern.compile("[1-9]\\d{0,2}[qc]");

  private static final Set<String> FILLER =
      Set.of("", "nvidia", "tesla", "geforce", "generation", "edition");

  public static final Catalogue BUILT_IN =
      new Catalogue(CatalogueFiles.models(), CatalogueFiles.labels());

  /** A node label, such as an instance type, that implies a GPU model. */
  public record ModelLabel(String key, String value, String model) {}

  private record Entry(GpuModel model, Set<String> name, Set<String> variant) {}

  private final List<Entry> entries;
  private final List<ModelLabel> labels;
  private final Map<String, Map<String, String>> modelsByLabel = new LinkedHashMap<>();
  private final Map<ModelLabel, StatedFacts> factsByLabel = new LinkedHashMap<>();

  /** Thousands of nodes name a few products, and a search reads the whole catalogue. */
  private final Map<String, ModelMatch> matches = Collections.synchronizedMap(new WeakHashMap<>());

  private Catalogue(List<GpuModel> models, List<ModelLabel> labels) {
    this.entries =
        models.stream()
            .map(model -> new Entry(model, words(model.name()), words(model.variant())))
            .toList();
    this.labels = labels;
    for (ModelLabel label : labels) {
      if (modelsByLabel
              .computeIfAbsent(label.key(), key -> new HashMap<>())
              .putIfAbsent(label.value(), label.model())
          == null) {
        factsByLabel.put(label, match(label.model()).facts());
      }
    }
  }

  /**
   * Returns a catalogue with the operator's entries added. They replace built-in entries of the
   * same name or label.
   */
  public Catalogue extend(List<GpuModel> moreModels, List<ModelLabel> moreLabels) {
    Stream<GpuModel> kept =
        models().stream()
            .filter(
                model ->
                    moreModels.stream()
                        .noneMatch(added -> words(added.name()).equals(words(model.name()))));
    return new Catalogue(
        Stream.concat(moreModels.stream(), kept).toList(),
        Stream.concat(moreLabels.stream(), labels.stream()).toList());
  }

  public List<GpuModel> models() {
    return entries.stream().map(Entry::model).toList();
  }

  /** Returns the facts that each label implies for a node that has no other GPU label. */
  public Map<ModelLabel, StatedFacts> factsByLabel() {
    return Collections.unmodifiableMap(factsByLabel);
  }

  public boolean knowsInstanceType(String name) {
    return modelsByLabel.getOrDefault(InstanceType.LABEL, Map.of()).containsKey(name);
  }

  public Set<String> labelKeys() {
    return Collections.unmodifiableSet(modelsByLabel.keySet());
  }

  /**
   * Returns the catalogue's name for a product, such as T4 for Tesla-T4, or the product itself if
   * it is unknown.
   */
  public String nameOf(String product) {
    return match(product).agreed(GpuModel::name).orElse(product);
  }

  public boolean knows(String product) {
    return !match(product).variants().isEmpty();
  }

  /** Returns true if no variant of this product has an NVLink connector. */
  public boolean lacksNvLink(String product) {
    return match(product).agreed(GpuModel::lacksNvLink).orElse(false);
  }

  /** Returns the model that a node's labels imply. Keys are tried in the order of the data file. */
  Optional<String> modelOf(Map<String, String> nodeLabels) {
    return modelsByLabel.entrySet().stream()
        .flatMap(
            byValue ->
                Stream.ofNullable(
                    byValue.getValue().get(nodeLabels.getOrDefault(byValue.getKey(), ""))))
        .findFirst();
  }

  /**
   * Finds the variants that a product name could mean. The model is the one with the longest name
   * whose words all occur in the product. Of its variants, those that share the most words with the
   * product are kept.
   */
  public ModelMatch match(String product) {
    return matches.computeIfAbsent(product, this::search);
  }

  private ModelMatch search(String product) {
    Set<String> words = words(product);
    List<Entry> named =
        best(
            entries.stream().filter(entry -> words.containsAll(entry.name())).toList(),
            entry -> entry.name().size());
    List<Entry> nearest =
        best(named, entry -> entry.variant().stream().filter(words::contains).count());
    List<Entry> exact =
        nearest.stream()
            .filter(
                entry ->
                    words.stream()
                        .allMatch(
                            word -> entry.name().contains(word) || entry.variant().contains(word)))
            .toList();
    return new ModelMatch(
        (exact.isEmpty() ? nearest : exact).stream().map(Entry::model).toList(),
        !exact.isEmpty(),
        vgpuMemory(words));
  }

  private static @Nullable MemoryRange vgpuMemory(Set<String> words) {
    return words.stream()
        .filter(VGPU_PROFILE.asMatchPredicate())
        .findFirst()
        .map(
            profile ->
                MemoryRange.nominal(Long.parseLong(profile.substring(0, profile.length() - 1))))
        .orElse(null);
  }

  private static List<Entry> best(List<Entry> entries, ToLongFunction<Entry> measure) {
    long most = entries.stream().mapToLong(measure).max().orElse(0);
    return entries.stream().filter(entry -> measure.applyAsLong(entry) == most).toList();
  }

  public static Set<String> words(String text) {
    return WORD_BREAK
        .splitAsStream(text.toLowerCase(Locale.ROOT))
        .filter(word -> !FILLER.contains(word))
        .collect(Collectors.toUnmodifiableSet());
  }
}
