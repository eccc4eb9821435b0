package io.gpuusher.core.node;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The variants in the {@link Catalogue} that a product name could mean.
 *
 * @param exact false if the name has words that no variant has, as the name of a vGPU or a laptop
 *     card does
 * @param fraction the memory of the product if it is known to be a fraction of a card, such as a
 *     vGPU
 */
public record ModelMatch(List<GpuModel> variants, boolean exact, @Nullable MemoryRange fraction) {
  static final ModelMatch NONE = new ModelMatch(List.of(), false, null);

  /** Returns the facts that hold whichever of the variants the product is. */
  StatedFacts facts() {
    MemoryRange memory =
        exact
            ? variants.stream()
                .map(model -> MemoryRange.exactly(model.memoryMiB()))
                .reduce(MemoryRange::span)
                .orElse(null)
            : fraction;
    return new StatedFacts(null, agreed(GpuModel::capability).orElse(null), memory, null, null);
  }

  /**
   * Narrows the match to the variants of about this nominal size. If all variants are larger, the
   * product is taken to be a fraction of a card.
   */
  ModelMatch ofSize(MemoryRange nominal) {
    List<GpuModel> near =
        variants.stream()
            .filter(
                model -> Math.abs(model.memoryMiB() - nominal.mostMiB()) <= nominal.mostMiB() / 8)
            .toList();
    if (!near.isEmpty()) {
      return new ModelMatch(near, exact, fraction);
    }
    boolean isFraction = variants.stream().allMatch(model -> nominal.mostMiB() < model.memoryMiB());
    return new ModelMatch(variants, false, fraction == null && isFraction ? nominal : fraction);
  }

  <T> Optional<T> agreed(Function<GpuModel, T> fact) {
    List<T> values = variants.stream().map(fact).distinct().toList();
    return values.size() == 1 ? Optional.of(values.get(0)) : Optional.empty();
  }
}
