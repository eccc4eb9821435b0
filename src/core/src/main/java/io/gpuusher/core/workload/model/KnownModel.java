package io.gpuusher.core.workload.model;

import io.gpuusher.core.text.DataFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A published model, read from a row of {@code models.txt}.
 *
 * @param gib the size of the published weights
 * @param quantization the format in which the model is published, or null for 16 bits
 * @param cache the shape of its KV cache, or null if Usher cannot compute that
 */
record KnownModel(
    double gib,
    boolean bf16,
    @Nullable Quantization quantization,
    boolean hasExperts,
    @Nullable KvCache cache) {
  /** After a family's name, each of these words marks a sibling model of another size. */
  private static final Set<String> OTHER_SIZES =
      Set.of(
          "tiny", "nano", "micro", "mini", "small", "lite", "flash", "air", "medium", "large", "xl",
          "pro", "max", "distill", "vl", "v", "ocr");

  /** A name's parameter count and its family's may differ by this factor, as names are rounded. */
  private static final double SAME_SIZE = 1.5;

  private record Family(List<String> tokens, boolean hasCount, KnownModel model) {}

  private static final Map<String, KnownModel> BY_REPOSITORY = new HashMap<>();

  /**
   * The families by their first token. Each list has the longest name first, so that the most
   * specific name wins.
   */
  private static final Map<String, List<Family>> FAMILIES = new HashMap<>();

  static {
    for (List<String> row : DataFile.rows(KnownModel.class, "models.txt")) {
      KnownModel model = ofRow(row);
      for (String name : DataFile.words(row.get(1))) {
        for (String suffix : DataFile.words(row.get(2))) {
          BY_REPOSITORY.put(
              row.get(0) + "/" + name + (suffix.equals("-") ? "" : "-" + suffix), model);
        }
        var parsed = new ModelName(name);
        FAMILIES
            .computeIfAbsent(parsed.tokens().get(0), first -> new ArrayList<>())
            .add(new Family(parsed.tokens(), parsed.likelyParameters() > 0, model));
      }
    }
    FAMILIES
        .values()
        .forEach(it -> it.sort(Comparator.comparingInt(family -> -family.tokens().size())));
  }

  private static KnownModel ofRow(List<String> row) {
    List<String> type = DataFile.words(row.get(4));
    return new KnownModel(
        Double.parseDouble(row.get(3)),
        type.contains("bf16"),
        Quantization.among(type).orElse(null),
        type.contains("moe"),
        row.get(6).isEmpty() ? null : KvCache.parse(row.get(6), Long.parseLong(row.get(5))));
  }

  /** Returns the row for exactly this repository, whose name must be in lower case. */
  static Optional<KnownModel> exactly(String repository) {
    return Optional.ofNullable(BY_REPOSITORY.get(repository));
  }

  /** Returns the row of the model of which the named model seems to be a copy or a fine-tune. */
  static Optional<KnownModel> familyOf(ModelName name) {
    List<String> tokens = name.tokens();
    for (int start = 0; start < tokens.size(); start++) {
      List<String> rest = tokens.subList(start, tokens.size());
      for (Family family : FAMILIES.getOrDefault(rest.get(0), List.of())) {
        int length = family.tokens().size();
        if (rest.size() >= length
            && rest.subList(0, length).equals(family.tokens())
            && (family.hasCount()
                || family.model().isSameSize(name, rest.subList(length, rest.size())))) {
          return Optional.of(family.model());
        }
      }
    }
    return Optional.empty();
  }

  int bits() {
    return quantization == null ? 16 : quantization.bits();
  }

  /**
   * Returns whether a name that starts with this family's name is a model of the same size. A
   * family name without a parameter count, such as GLM-5, also begins the names of later versions
   * and smaller siblings.
   */
  private boolean isSameSize(ModelName name, List<String> following) {
    double stated = Weights.gibOf(name.likelyParameters(), bits());
    if (stated > 0) {
      return stated < gib * SAME_SIZE && gib < stated * SAME_SIZE;
    }
    String next = following.isEmpty() ? "" : following.get(0);
    boolean laterVersion =
        next.length() == 1 && Character.isDigit(next.charAt(0)) && following.indexOf("bit") != 1;
    return !laterVersion && !OTHER_SIZES.contains(next);
  }
}
