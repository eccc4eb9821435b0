package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.Constraint;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.GpuFacts;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * Evaluates the single terms of an {@code NVIDIA_REQUIRE_*} expression, such as {@code cuda>=12.4},
 * against a node's facts. A term is unknown where the node lacks the fact.
 *
 * @param relaxed whether a {@code cuda>=} term holds on any driver of the same CUDA major version
 */
record NodeTerms(GpuFacts node, boolean relaxed) implements Function<Constraint, Truth> {
  private static final Set<String> CONSUMER_BRANDS =
      Set.of("geforce", "geforcertx", "titan", "titanrtx");

  @Override
  public Truth apply(Constraint term) {
    return switch (term.key()) {
      case CUDA -> cuda(term);
      case DRIVER -> driver(term);
      case ARCH -> arch(term);
      case BRAND -> brand(term);
    };
  }

  private Truth cuda(Constraint term) {
    Version cuda = node.cuda();
    if (cuda == null) {
      return Truth.UNKNOWN;
    }
    return Truth.of(
        term.holds(cuda.compareTo(term.version()))
            || (relaxed && term.isCudaFloor() && cuda.major() == term.version().major()));
  }

  private Truth driver(Constraint term) {
    Version driver = node.driver();
    OptionalInt order =
        driver == null ? OptionalInt.empty() : driver.compareDriverTo(term.version());
    return order.isEmpty() ? Truth.UNKNOWN : Truth.of(term.holds(order.getAsInt()));
  }

  private Truth arch(Constraint term) {
    return node.capabilities().stream()
        .map(
            gpu ->
                Truth.of(
                    term.holds(Version.of(gpu.major(), gpu.minor()).compareTo(term.version()))))
        .reduce(
            node.capabilities().isEmpty() || node.partial() ? Truth.UNKNOWN : Truth.YES,
            Truth::and);
  }

  /**
   * No node label gives the brand. The GPU model shows only whether the card is a consumer card, so
   * a term can be decided only if it names a brand of the other group.
   */
  private Truth brand(Constraint term) {
    Boolean consumer = node.consumer();
    boolean otherSide = consumer != null && consumer != CONSUMER_BRANDS.contains(term.value());
    return otherSide ? Truth.of(term.holds(1)) : Truth.UNKNOWN;
  }
}
