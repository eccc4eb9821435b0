package io.gpuusher.core.gpu.cuda;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The value of an {@code NVIDIA_REQUIRE_*} variable, as libnvidia-container reads it: spaces
 * separate alternatives, and commas the terms that must all hold.
 */
public record RequireExpression(List<List<Constraint>> alternatives) {
  private static final int MAX_LENGTH = 8192;

  /**
   * Parses an expression, or throws {@link IllegalArgumentException} if no alternative can be read.
   * libnvidia-container fails at a malformed term only once it reaches that term, so the
   * alternatives before it still count.
   */
  public static RequireExpression parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("longer than " + MAX_LENGTH + " characters");
    }
    List<List<Constraint>> alternatives = new ArrayList<>();
    for (String alternative : text.split(" ", -1)) {
      List<String> terms =
          Arrays.stream(alternative.split(",", -1)).filter(term -> !term.isEmpty()).toList();
      List<Constraint> read =
          terms.stream().flatMap(term -> Constraint.parse(term).stream()).toList();
      if (read.size() < terms.size()) {
        break;
      }
      if (!read.isEmpty()) {
        alternatives.add(read);
      }
    }
    if (alternatives.isEmpty()) {
      throw new IllegalArgumentException(
          "expected terms such as cuda>=12.4 or brand=tesla,driver>=535");
    }
    return new RequireExpression(List.copyOf(alternatives));
  }

  public Truth evaluate(Function<Constraint, Truth> node) {
    return alternatives.stream()
        .map(terms -> terms.stream().map(node).reduce(Truth.YES, Truth::and))
        .reduce(Truth.NO, Truth::or);
  }

  /** Returns the lowest CUDA version that any alternative demands with {@code cuda>=}. */
  public Optional<Version> cudaFloor() {
    return alternatives.stream()
        .flatMap(
            terms ->
                terms.stream()
                    .filter(Constraint::isCudaFloor)
                    .map(Constraint::version)
                    .max(Comparator.naturalOrder())
                    .stream())
        .min(Comparator.naturalOrder())
        .flatMap(floor -> Version.cuda(floor.text()));
  }

  /**
   * Returns whether a driver that supports {@code cuda} satisfies the expression, whatever the
   * node's other facts.
   */
  public boolean satisfiedBy(Version cuda) {
    return evaluate(term -> Truth.of(term.isCudaFloor() && cuda.atLeast(term.version())))
        == Truth.YES;
  }

  /** Returns the alternatives that accept certain driver branches in place of a CUDA version. */
  public Optional<RequireExpression> olderBranches() {
    List<List<Constraint>> branches =
        alternatives.stream()
            .filter(terms -> terms.stream().noneMatch(term -> term.key() == Constraint.Key.CUDA))
            .filter(terms -> terms.stream().anyMatch(term -> term.key() == Constraint.Key.DRIVER))
            .toList();
    return branches.isEmpty() ? Optional.empty() : Optional.of(new RequireExpression(branches));
  }

  public Set<Constraint.Key> keys() {
    return alternatives.stream()
        .flatMap(List::stream)
        .map(Constraint::key)
        .collect(Collectors.toSet());
  }

  @Override
  public String toString() {
    return alternatives.stream()
        .map(terms -> terms.stream().map(Constraint::toString).collect(joining(",")))
        .collect(joining(" "));
  }
}
