package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.Preferences;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.List;

/** Decodes the preferred affinity, anti-affinity and spread constraints of a pod spec. */
final class PreferencesDecoder {
  private PreferencesDecoder() {}

  static Preferences decode(Field spec) {
    Field affinity = spec.get("affinity");
    List<Preferences.NodeTerm> nodes = new ArrayList<>();
    for (Field term : preferredTerms(affinity, "nodeAffinity")) {
      SelectorTerm preference = ConstraintsDecoder.term(term.get("preference"));
      if (!isAdded(preference)) {
        nodes.add(new Preferences.NodeTerm(term.get("weight").integer(0), preference));
      }
    }
    List<Field> spreading = new ArrayList<>();
    preferredTerms(affinity, "podAntiAffinity")
        .forEach(it -> spreading.add(it.get("podAffinityTerm")));
    for (Field constraint : spec.get("topologySpreadConstraints").items()) {
      if (constraint.get("whenUnsatisfiable").text().equals("ScheduleAnyway")) {
        spreading.add(constraint);
      }
    }
    boolean hasOthers =
        !preferredTerms(affinity, "podAffinity").isEmpty()
            || !spreading.stream().allMatch(PreferencesDecoder::isRead);
    return hasOthers
        ? Preferences.UNREAD
        : new Preferences(
            List.copyOf(nodes), spreading.stream().map(PreferencesDecoder::spread).toList(), false);
  }

  private static List<Field> preferredTerms(Field affinity, String kind) {
    return affinity.get(kind).get(ConstraintsDecoder.PREFERRED).items();
  }

  private static boolean isAdded(SelectorTerm preference) {
    return preference.expressions().stream()
        .anyMatch(expression -> expression.key().equals(ConstraintsDecoder.ADDED_MARKER));
  }

  /**
   * Returns whether Usher counts the term's pods as kube-scheduler does. Of a spread constraint,
   * only the default node inclusion policies are read, and no empty selector, which matches no pod
   * there.
   */
  private static boolean isRead(Field term) {
    Field selector = term.get("labelSelector");
    if (isConstraint(term)) {
      return !ConstraintsDecoder.labelSelector(selector).isEmpty()
          && !term.get("nodeAffinityPolicy").text().equals("Ignore")
          && !term.get("nodeTaintsPolicy").text().equals("Honor");
    }
    return selector.isPresent() && !term.get("namespaceSelector").isPresent();
  }

  private static boolean isConstraint(Field term) {
    return term.get("whenUnsatisfiable").isPresent();
  }

  private static Preferences.Spread spread(Field term) {
    return new Preferences.Spread(
        term.get("topologyKey").text(),
        ConstraintsDecoder.podSelector(term),
        term.get("matchLabelKeys").map(Field::text),
        isConstraint(term));
  }
}
