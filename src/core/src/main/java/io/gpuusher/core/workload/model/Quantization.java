package io.gpuusher.core.workload.model;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.text.DataFile;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A weight format of fewer than 16 bits, read from a row of {@code quantizations.txt}.
 *
 * @param bits the bits for each weight, or 0 if the format's name does not show that
 * @param leastCapability the minimum compute capability on which vLLM runs the format, or null for
 *     any
 * @param onLoad whether, given as a flag, it makes the engine quantize 16-bit weights while loading
 *     them
 */
public record Quantization(
    List<String> words, int bits, @Nullable Capability leastCapability, boolean onLoad) {
  private static final List<Quantization> ALL =
      DataFile.rows(Quantization.class, "quantizations.txt").stream()
          .map(
              row ->
                  new Quantization(
                      DataFile.words(row.get(0)),
                      Integer.parseInt(row.get(1)),
                      Capability.parse(row.get(2)).orElse(null),
                      !row.get(3).isEmpty()))
          .toList();

  /** Returns whether the format is FP8 or FP4, which vLLM emulates on GPUs that lack it. */
  public boolean isFloatingPoint() {
    return words.contains("fp8") || words.contains("fp4");
  }

  public static Optional<Quantization> among(Collection<String> words) {
    return ALL.stream().filter(it -> !Collections.disjoint(it.words, words)).findFirst();
  }
}
