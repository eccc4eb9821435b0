package io.gpuusher.cluster.object;

import io.gpuusher.cluster.json.Field;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import java.util.List;
import java.util.stream.Stream;

/** Reads what a pod spec says about nodes. */
public final class ConstraintsDecoder {
  public static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
  public static final String PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

  private ConstraintsDecoder() {}

  static NodeConstraints decode(Field spec) {
    Field affinity = spec.get("affinity");
    List<String> spread =
        spec.get("topologySpreadConstraints")
            .map(constraint -> constraint.get("whenUnsatisfiable").text());
    boolean preferences =
        spread.contains("ScheduleAnyway")
            || has(affinity, PREFERRED, "nodeAffinity", "podAffinity", "podAntiAffinity");
    boolean otherPods =
        spread.contains("DoNotSchedule")
            || has(affinity, REQUIRED, "podAffinity", "podAntiAffinity");
    return new NodeConstraints(
        spec.get("nodeSelector").textMap(),
        affinity
            .get("nodeAffinity")
            .get(REQUIRED)
            .get("nodeSelectorTerms")
            .map(ConstraintsDecoder::term),
        spec.get("tolerations").map(ConstraintsDecoder::toleration),
        preferences,
        otherPods);
  }

  public static Toleration toleration(Field field) {
    Field seconds = field.get("tolerationSeconds");
    return new Toleration(
        field.get("key").text(),
        field.get("operator").text().equals("Exists"),
        field.get("value").text(),
        field.get("effect").text(),
        seconds.isPresent() ? seconds.integer(0) : null);
  }

  /** All that a label selector requires. */
  public static List<Requirement> labelSelector(Field selector) {
    return Stream.concat(
            selector.get("matchLabels").textMap().entrySet().stream()
                .map(it -> new Requirement(it.getKey(), "In", List.of(it.getValue()))),
            selector.get("matchExpressions").map(ConstraintsDecoder::requirement).stream())
        .toList();
  }

  private static boolean has(Field affinity, String strength, String... kinds) {
    for (String kind : kinds) {
      if (!affinity.get(kind).get(strength).items().isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private static SelectorTerm term(Field field) {
    return new SelectorTerm(
        field.get("matchExpressions").map(ConstraintsDecoder::requirement),
        field.get("matchFields").map(ConstraintsDecoder::requirement));
  }

  static Requirement requirement(Field field) {
    return new Requirement(
        field.get("key").text(),
        field.get("operator").text(),
        field.get("values").map(Field::text));
  }
}
