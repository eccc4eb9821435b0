package io.gpuusher.core.pod;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One term of a node affinity, whose requirements must all hold. As in Kubernetes, an empty term
 * matches no node.
 */
public record SelectorTerm(List<Requirement> expressions, List<Requirement> fields) {
  public boolean isEmpty() {
    return expressions.isEmpty() && fields.isEmpty();
  }

  public boolean matches(String nodeName, Map<String, String> labels) {
    if (!Requirement.allMatch(expressions, labels)) {
      return false;
    }
    return fields.isEmpty()
        ? !expressions.isEmpty()
        : failures(nodeName, labels).findAny().isEmpty();
  }

  public Stream<Requirement> failures(String nodeName, Map<String, String> labels) {
    return Stream.concat(
        expressions.stream().filter(it -> !it.matches(labels)),
        fields.stream().filter(it -> !it.matches(Map.of(Requirement.NODE_NAME, nodeName))));
  }

  public SelectorTerm and(List<Requirement> more) {
    List<Requirement> onLabels = new ArrayList<>(expressions);
    List<Requirement> onFields = new ArrayList<>(fields);
    more.forEach(it -> (it.isField() ? onFields : onLabels).add(it));
    return new SelectorTerm(List.copyOf(onLabels), List.copyOf(onFields));
  }
}
