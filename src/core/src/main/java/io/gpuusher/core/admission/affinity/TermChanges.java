package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.ArrayList;
import java.util.List;

/**
 * The additions to a pod's required node affinity.
 *
 * @param byTerm for each of the pod's own terms, one list of added requirements for each copy that
 *     replaces the term. A term with no copies stays as it is. A pod without terms counts as having
 *     a single empty one.
 */
public record TermChanges(List<List<List<Requirement>>> byTerm) {
  public static final TermChanges NONE = new TermChanges(List.of());

  public boolean isEmpty() {
    return byTerm.stream().allMatch(List::isEmpty);
  }

  /**
   * Returns the pod's terms after the changes. The first copy of a term replaces it, and further
   * copies go to the end, which is the order that the JSON Patch produces.
   */
  public List<SelectorTerm> applyTo(List<SelectorTerm> own) {
    if (isEmpty()) {
      return own;
    }
    List<SelectorTerm> terms =
        new ArrayList<>(own.isEmpty() ? List.of(new SelectorTerm(List.of(), List.of())) : own);
    for (int i = 0; i < byTerm.size(); i++) {
      SelectorTerm term = terms.get(i);
      List<List<Requirement>> copies = byTerm.get(i);
      if (!copies.isEmpty()) {
        terms.set(i, term.and(copies.get(0)));
        copies.stream().skip(1).map(term::and).forEach(terms::add);
      }
    }
    return List.copyOf(terms);
  }
}
