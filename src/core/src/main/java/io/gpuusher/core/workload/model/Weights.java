package io.gpuusher.core.workload.model;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Glob;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The size of a model's weights.
 *
 * @param leastGib what an engine is sure to load, or 0 if nothing proves a size
 * @param fullWidth whether the likely size is that of 16-bit weights, which a flag may still
 *     quantize
 * @param bf16 whether the model's own data type is known to be bfloat16
 * @param basis how the size is known, in words for a message, such as {@code by its name}
 */
public record Weights(
    double leastGib,
    double likelyGib,
    boolean fullWidth,
    boolean bf16,
    @Nullable Quantization quantization,
    String basis) {
  private static final double GIB = 1 << 30;

  /** The share of the files that an engine is sure to load. It may skip draft and vision layers. */
  private static final double LOADED = 0.85;

  /**
   * If a name does not show the precision, a proven bound must allow for weights of this few bits.
   */
  private static final int NARROWEST_USUAL_BITS = 4;

  /** Four-bit formats keep a scale for each group of weights. */
  private static final double FOUR_BIT_SCALES = 1.08;

  /**
   * Quantization leaves the embeddings at 16 bits. They take about this much or, in a small model,
   * the share below.
   */
  private static final double EMBEDDINGS_GIB = 2.3;

  private static final double EMBEDDINGS_SHARE = 0.2;

  private static final List<Glob> BF16_PUBLISHERS =
      DataFile.rows(Weights.class, "bf16-publishers.txt").stream()
          .map(row -> new Glob(row.get(0)))
          .toList();

  static Weights stated(MemorySize size) {
    return new Weights(
        size.mib() / 1024.0, size.mib() / 1024.0, false, false, null, "by models.rules");
  }

  /**
   * Sizes a model from its files on the hub. Engines load 32-bit files at 16 bits, so these count
   * half.
   */
  static Weights of(ModelFiles files) {
    boolean fullWidth = files.quantization().isEmpty();
    double gib = files.bytes() / GIB / (fullWidth && files.dtype().equals("f32") ? 2 : 1);
    return new Weights(
        LOADED * gib,
        gib,
        fullWidth,
        files.dtype().equals("bf16"),
        Quantization.among(List.of(files.quantization())).orElse(null),
        "by the hub");
  }

  static Weights of(KnownModel model) {
    return new Weights(
        LOADED * model.gib(),
        model.gib(),
        model.bits() == 16,
        model.bf16(),
        model.quantization(),
        "as published");
  }

  /**
   * Estimates a model that {@code models.txt} does not list exactly. The parameter count in a
   * repository's name proves a lower bound. A family's row or a folder's name gives only a likely
   * size.
   *
   * @param repository the repository in lower case, or empty for a folder
   */
  static Optional<Weights> estimated(
      ModelName name, Optional<KnownModel> family, String repository) {
    Quantization marked = name.quantization().orElse(null);
    int publishedBits = family.map(KnownModel::bits).orElse(16);
    double publishedGib =
        family.map(KnownModel::gib).orElseGet(() -> gibOf(name.likelyParameters(), 16));
    if (publishedGib == 0 || (marked != null && marked.bits() == 0)) {
      return Optional.empty();
    }
    int bits = marked == null ? publishedBits : marked.bits();
    double likely =
        bits == publishedBits ? publishedGib : narrowed(publishedGib * 16 / publishedBits, bits);
    String basis = family.isPresent() ? "by its family" : "by its name";
    if (repository.isEmpty()) {
      return Optional.of(new Weights(0, likely, bits == 16, false, null, basis));
    }
    double least =
        LOADED * gibOf(name.provenParameters(), marked == null ? NARROWEST_USUAL_BITS : bits);
    boolean bf16 = bits >= 8 && BF16_PUBLISHERS.stream().anyMatch(it -> it.matches(repository));
    return Optional.of(
        new Weights(Math.min(least, likely), likely, bits == 16, bf16, marked, basis));
  }

  /**
   * Returns the weights under an engine's quantization flag. An unknown method is assumed to use 4
   * bits.
   */
  public Weights quantizedBy(String method) {
    if (!fullWidth) {
      return this;
    }
    Quantization flag = Quantization.among(List.of(method.toLowerCase(Locale.ROOT))).orElse(null);
    int bits = flag == null ? NARROWEST_USUAL_BITS : flag.bits();
    return new Weights(
        Math.min(leastGib, LOADED * likelyGib * bits / 16),
        bits == 0 ? 0 : narrowed(likelyGib, bits),
        false,
        bf16 && flag != null && flag.onLoad(),
        flag,
        basis);
  }

  static double gibOf(double parameters, int bits) {
    return parameters * bits / 8 / GIB;
  }

  private static double narrowed(double fullGib, int bits) {
    double scale = bits / 16.0;
    double embeddings = Math.min(EMBEDDINGS_GIB, EMBEDDINGS_SHARE * fullGib);
    return fullGib * scale * (bits == 4 ? FOUR_BIT_SCALES : 1) + embeddings * (1 - scale);
  }
}
