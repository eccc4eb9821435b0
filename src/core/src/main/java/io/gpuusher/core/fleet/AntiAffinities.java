package io.gpuusher.core.fleet;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSelector;
import java.util.List;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Keeps the selectors of all pods' required anti-affinity, so that {@link #maySelect} need not look
 * at every pod. The replicas of a workload share one entry. An instance is immutable.
 *
 * @param pods the number of pods that have each term
 */
record AntiAffinities(PMap<Term, Integer> pods) {
  static final AntiAffinities NONE = new AntiAffinities(HashTreePMap.empty());

  /** A term, with the namespace of the pods that have it. */
  record Term(String namespace, PodSelector selector) {
    static List<Term> allOf(Pod pod) {
      return pod.spec().constraints().repelled().stream()
          .map(selector -> new Term(pod.namespace(), selector))
          .toList();
    }
  }

  AntiAffinities plus(List<Term> terms, int change) {
    PMap<Term, Integer> changed = pods;
    for (Term term : terms) {
      changed = Counts.plus(changed, term, change);
    }
    return new AntiAffinities(changed);
  }

  /** Namespace selectors are taken to match, which errs towards true. */
  boolean maySelect(Pod pod) {
    for (Term term : pods.keySet()) {
      PodSelector selector = term.selector();
      if ((selector.selectsNamespaces()
              || selector.namespacesFrom(term.namespace()).contains(pod.namespace()))
          && selector.matches(pod.labels())) {
        return true;
      }
    }
    return false;
  }
}
