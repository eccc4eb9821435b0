package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.PodSelector;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.List;
import java.util.stream.Stream;

/**
 * Decodes the scheduling constraints of a pod spec: node selector, affinity and tolerations. It
 * also notes whether the pod has constraints that only kube-scheduler can evaluate.
 */
public final class ConstraintsDecoder {
  public static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
  public static final String PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

  /**
   * Each preferred term that the webhook adds also asks that this label not exist, which holds on
   * every node. An author's preference turns off packing and nominations. Usher's own terms only
   * repeat how the extender ranks nodes, so they are marked and do not count as preferences.
   */
  public static final String ADDED_MARKER = "status.gpu-usher.io/added";

  private static final String CLAIM = "persistentVolumeClaim";

  /** The other kinds of volume that only some nodes can mount, or of which a node takes few. */
  static final List<String> ATTACHED_VOLUMES =
      List.of(
          "ephemeral",
          "awsElasticBlockStore",
          "azureDisk",
          "cinder",
          "gcePersistentDisk",
          "iscsi",
          "rbd");

  private static final Fields CONTAINER =
      Fields.of("resources").and("ports", Fields.of("hostPort"));

  /** The fields of a pod spec that this class needs beyond those of {@link PodSpecDecoder}. */
  static final Fields FIELDS =
      Fields.of("preemptionPolicy")
          .and("volumes", Fields.of(ATTACHED_VOLUMES.toArray(String[]::new)).and(CLAIM, Fields.ALL))
          .and("containers", CONTAINER)
          .and("initContainers", CONTAINER);

  private ConstraintsDecoder() {}

  static NodeConstraints decode(Field spec, GpuResources gpus) {
    Field affinity = spec.get("affinity");
    List<String> spread =
        spec.get("topologySpreadConstraints")
            .map(constraint -> constraint.get("whenUnsatisfiable").text());
    boolean otherPods =
        spread.contains("DoNotSchedule")
            || hasRequired(affinity, "podAffinity")
            || hasRequiredAntiAffinity(spec);
    return new NodeConstraints(
        spec.get("nodeSelector").textMap(),
        SharedValues.of(terms(affinity.get("nodeAffinity").get(REQUIRED))),
        SharedValues.of(spec.get("tolerations").map(ConstraintsDecoder::toleration)),
        PreferencesDecoder.decode(spec),
        otherPods,
        spec.get("preemptionPolicy").text().equals("Never") || hasUncountedRequests(spec, gpus),
        volumeClaims(spec),
        affinity.get("podAntiAffinity").get(REQUIRED).items().stream()
            .filter(term -> term.get("labelSelector").isPresent())
            .map(ConstraintsDecoder::podSelector)
            .toList());
  }

  /** Returns whether the pod keeps other pods away from it. */
  static boolean hasRequiredAntiAffinity(Field spec) {
    return hasRequired(spec.get("affinity"), "podAntiAffinity");
  }

  /** Decodes the pods that a term of an anti-affinity or a spread constraint selects. */
  static PodSelector podSelector(Field term) {
    return new PodSelector(
        labelSelector(term.get("labelSelector")),
        term.get("namespaces").map(Field::text),
        term.get("namespaceSelector").isPresent());
  }

  static List<String> volumeClaims(Field spec) {
    return spec.get("volumes").items().stream()
        .map(volume -> volume.get(CLAIM))
        .filter(Field::isPresent)
        .map(claim -> claim.get("claimName").text())
        .toList();
  }

  private static boolean hasUncountedRequests(Field spec, GpuResources gpus) {
    for (Field volume : spec.get("volumes").items()) {
      if (ATTACHED_VOLUMES.stream().anyMatch(kind -> volume.get(kind).isPresent())) {
        return true;
      }
    }
    for (String list : List.of("initContainers", "containers")) {
      for (Field container : spec.get(list).items()) {
        if (hasHostPort(container) || requestsOtherResource(container, gpus)) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean hasHostPort(Field container) {
    for (Field port : container.get("ports").items()) {
      if (port.get("hostPort").integer(0) != 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether the container requests anything but CPU, memory and GPUs. A request of zero
   * fits every node and is ignored; the webhook adds such a marker to pods whose GPUs come from
   * claims.
   */
  private static boolean requestsOtherResource(Field container, GpuResources gpus) {
    Field requests = container.get("resources").get("requests");
    for (String name : requests.keys()) {
      if (!name.equals("cpu")
          && !name.equals("memory")
          && !gpus.includes(name)
          && !requests.get(name).node().asString("").equals("0")) {
        return true;
      }
    }
    return false;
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

  /** Converts a label selector's {@code matchLabels} and {@code matchExpressions} into one list. */
  public static List<Requirement> labelSelector(Field selector) {
    return Stream.concat(
            selector.get("matchLabels").textMap().entrySet().stream()
                .map(it -> new Requirement(it.getKey(), "In", List.of(it.getValue()))),
            selector.get("matchExpressions").map(ConstraintsDecoder::requirement).stream())
        .toList();
  }

  static boolean hasRequired(Field affinity, String kind) {
    return !affinity.get(kind).get(REQUIRED).items().isEmpty();
  }

  static List<SelectorTerm> terms(Field nodeSelector) {
    return nodeSelector.get("nodeSelectorTerms").map(ConstraintsDecoder::term);
  }

  static SelectorTerm term(Field field) {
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
