package io.gpuusher.core.pod;

import java.util.List;
import java.util.Map;

/**
 * The pods that a term of an anti-affinity or a spread constraint selects.
 *
 * @param namespaces the namespaces that the term names; empty for the namespace of its own pod
 * @param selectsNamespaces whether the term has a namespace selector, which Usher does not evaluate
 */
public record PodSelector(
    List<Requirement> labels, List<String> namespaces, boolean selectsNamespaces) {
  public boolean matches(Map<String, String> podLabels) {
    return Requirement.allMatch(labels, podLabels);
  }

  /** Returns the namespaces that are selected by name, for a term of a pod in {@code own}. */
  public List<String> namespacesFrom(String own) {
    return namespaces.isEmpty() ? List.of(own) : namespaces;
  }
}
