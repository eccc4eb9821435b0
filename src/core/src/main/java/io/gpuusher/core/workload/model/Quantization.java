package io.gpuusher.core.workload.model;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.text.DataFile;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A precision below 16 bits.
 *
 * @param bits zero where the size cannot be told
 * @param leastCapability on which vLLM runs it; null for any
 * @param onLoad as a flag, it quantizes full weights as they are read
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

  /** Whether it is FP8 or FP4, which vLLM emulates on GPUs that lack the format. */
  public boolean isFloatingPoint() {
    return words.contains("fp8") || words.contains("fp4");
  }

  public static Optional<Quantization> among(Collection<String> words) {
    return ALL.stream().filter(it -> !Collections.disjoint(it.words, words)).findFirst();
  }
}
