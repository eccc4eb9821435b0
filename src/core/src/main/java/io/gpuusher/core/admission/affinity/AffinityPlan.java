package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The required node affinity that a pod's needs call for, before it is merged with the pod's own.
 *
 * @param alternatives the node selector terms, of which a node must match one. Unlike in
 *     Kubernetes, an empty term here matches every node.
 * @param coarse a single term that allows at least the same nodes. It replaces the alternatives if
 *     merging them with the pod's own terms would exceed {@link #MAX_TERMS}.
 */
public record AffinityPlan(List<List<Requirement>> alternatives, List<Requirement> coarse) {
  /** Bounds what one pod can make kube-scheduler evaluate on every node. */
  public static final int MAX_TERMS = 64;

  private static final int JSON_OF_A_REQUIREMENT = 44;

  static final AffinityPlan NONE = new AffinityPlan(List.of(List.of()), List.of());

  public boolean demandsNothing() {
    return alternatives.stream().anyMatch(List::isEmpty);
  }

  /** Returns the requirements of all terms. */
  Stream<Requirement> requirements() {
    return alternatives.stream().flatMap(List::stream);
  }

  /** Returns this plan with further requirements added to every alternative. */
  public AffinityPlan and(List<Requirement> more) {
    if (more.isEmpty()) {
      return this;
    }
    UnaryOperator<List<Requirement>> extend =
        ours -> Stream.concat(ours.stream(), more.stream()).toList();
    return new AffinityPlan(alternatives.stream().map(extend).toList(), extend.apply(coarse));
  }

  /**
   * Returns this plan with one more label value excluded. Successive values of one key share a
   * requirement, which keeps the pod small.
   */
  public AffinityPlan without(String key, String value) {
    UnaryOperator<List<Requirement>> extend =
        ours -> {
          List<Requirement> extended = new ArrayList<>(ours);
          List<String> values = new ArrayList<>();
          int last = ours.size() - 1;
          if (last >= 0 && ours.get(last).key().equals(key) && !ours.get(last).values().isEmpty()) {
            values.addAll(extended.remove(last).values());
          }
          values.add(value);
          extended.add(Requirement.notIn(key, values));
          return List.copyOf(extended);
        };
    return new AffinityPlan(alternatives.stream().map(extend).toList(), extend.apply(coarse));
  }

  /** Returns the plan that a node meets if it meets this plan or the other. */
  AffinityPlan or(AffinityPlan other) {
    return new AffinityPlan(
        Stream.concat(alternatives.stream(), other.alternatives.stream()).toList(),
        coarse.stream().filter(other.coarse::contains).toList());
  }

  /**
   * Keeps only the {@code NotIn} values that the predicate accepts, given the label's key and the
   * value. A node that has none of the dropped values matches as before. The plan must not have an
   * {@code In} requirement yet, since that would become {@code NotIn}.
   */
  AffinityPlan restrictedTo(BiPredicate<String, String> label) {
    UnaryOperator<List<Requirement>> shorten =
        ours -> ours.stream().flatMap(requirement -> restrictedTo(label, requirement)).toList();
    return new AffinityPlan(
        alternatives.stream().map(shorten).distinct().toList(), shorten.apply(coarse));
  }

  private static Stream<Requirement> restrictedTo(
      BiPredicate<String, String> label, Requirement ours) {
    if (ours.values().isEmpty()) {
      return Stream.of(ours);
    }
    List<String> kept = ours.values().stream().filter(it -> label.test(ours.key(), it)).toList();
    return kept.isEmpty() ? Stream.empty() : Stream.of(Requirement.notIn(ours.key(), kept));
  }

  /** Drops the {@code Exists} requirements of {@code unlabelledNodes: refuse}. */
  AffinityPlan withoutDemandedLabels() {
    UnaryOperator<List<Requirement>> drop =
        ours -> ours.stream().filter(it -> !it.values().isEmpty()).toList();
    return new AffinityPlan(alternatives.stream().map(drop).toList(), drop.apply(coarse));
  }

  /** Estimates how many bytes the plan adds to a pod's JSON. */
  int bytes() {
    return alternatives.stream()
        .flatMap(List::stream)
        .mapToInt(
            it ->
                JSON_OF_A_REQUIREMENT
                    + it.key().length()
                    + String.join("\",\"", it.values()).length())
        .sum();
  }

  public boolean allows(Map<String, String> labels) {
    for (List<Requirement> term : alternatives) {
      if (Requirement.allMatch(term, labels)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Merges the plan into the pod's own terms. Terms are ORed, so each of them must be ANDed with
   * each alternative. The result is empty if even the coarse form would exceed {@link #MAX_TERMS}.
   */
  public Optional<TermChanges> into(List<SelectorTerm> own) {
    if (demandsNothing()) {
      return Optional.of(TermChanges.NONE);
    }
    if (own.isEmpty()) {
      return Optional.of(new TermChanges(List.of(alternatives)));
    }
    if (own.size() > MAX_TERMS) {
      return Optional.empty();
    }
    TermChanges exact =
        new TermChanges(own.stream().map(term -> missing(term, alternatives)).toList());
    if (exact.applyTo(own).size() <= MAX_TERMS) {
      return Optional.of(exact);
    }
    return Optional.of(
        new TermChanges(own.stream().map(term -> missing(term, List.of(coarse))).toList()));
  }

  /**
   * Returns, for each alternative, the requirements that the term does not already imply. An empty
   * term gets none: in Kubernetes it matches no node, and it would start to match if anything were
   * added.
   */
  private static List<List<Requirement>> missing(
      SelectorTerm term, List<List<Requirement>> alternatives) {
    List<List<Requirement>> missing =
        alternatives.stream()
            .map(
                wanted ->
                    wanted.stream()
                        .filter(
                            requirement ->
                                Stream.concat(term.expressions().stream(), term.fields().stream())
                                    .noneMatch(has -> has.implies(requirement)))
                        .toList())
            .toList();
    return term.isEmpty() || missing.stream().anyMatch(List::isEmpty) ? List.of() : missing;
  }

  /**
   * Returns whether the pod's own selector or affinity asks for label values that every alternative
   * excludes.
   */
  public boolean contradicts(NodeConstraints own) {
    List<SelectorTerm> terms =
        own.terms().isEmpty() ? List.of(new SelectorTerm(List.of(), List.of())) : own.terms();
    return terms.stream()
        .allMatch(
            term ->
                alternatives.stream()
                    .allMatch(
                        ours -> ours.stream().anyMatch(r -> rulesOut(r, own.selector(), term))));
  }

  private static boolean rulesOut(
      Requirement ours, Map<String, String> selector, SelectorTerm term) {
    return (selector.containsKey(ours.key()) && !ours.matches(selector))
        || term.expressions().stream()
            .anyMatch(
                wanted ->
                    wanted.key().equals(ours.key())
                        && wanted.operator().equals("In")
                        && wanted.values().stream()
                            .noneMatch(value -> ours.matches(Map.of(ours.key(), value))));
  }
}
