package io.gpuusher.cluster.decode;

import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.ClusterDetails.AntiAffinityTerm;
import io.gpuusher.core.defrag.ClusterDetails.Footprint;
import io.gpuusher.core.defrag.ClusterDetails.Volume;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.PodSelector;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Decodes what a plan of moves must know of pods, nodes and volumes beyond the fleet. It reads
 * whole objects, which only the commands fetch.
 */
public record FootprintDecoder(GpuResources gpus) {
  /**
   * The amount of what a node does not limit. Only a hand-written node omits its number of pods.
   */
  private static final long UNLIMITED = 1L << 46;

  public Footprint pod(Field pod, String namespace) {
    Field spec = pod.get("spec");
    List<String> claims = new ArrayList<>(ConstraintsDecoder.volumeClaims(spec));
    for (Field volume : spec.get("volumes").items()) {
      if (volume.get("ephemeral").isPresent()) {
        claims.add(pod.get("metadata").get("name").text() + "-" + volume.get("name").text());
      }
    }
    return new Footprint(
        SharedValues.of(namespace),
        SharedValues.of(spec.get("nodeName").text()),
        SharedValues.of(SharedValues.textMap(pod.get("metadata").get("labels"), key -> true)),
        SharedValues.of(requests(spec)),
        spec
            .get("affinity")
            .get("podAntiAffinity")
            .get(ConstraintsDecoder.REQUIRED)
            .items()
            .stream()
            .filter(term -> term.get("labelSelector").isPresent())
            .map(term -> antiAffinity(term, namespace))
            .toList(),
        List.copyOf(claims),
        unsupported(spec));
  }

  /** Returns how much a node has of everything but CPU, memory and GPUs. */
  public Map<String, Long> node(Field node) {
    Field status = node.get("status");
    Map<String, Long> has =
        new HashMap<>(Map.of("pods", UNLIMITED, "ephemeral-storage", UNLIMITED));
    has.putAll(
        further(status.get(status.get("allocatable").isPresent() ? "allocatable" : "capacity")));
    return has;
  }

  /** Returns how many volumes of each driver a node can attach. */
  public static Map<String, Long> csiNode(Field node) {
    Map<String, Long> limits = new HashMap<>();
    for (Field driver : node.get("spec").get("drivers").items()) {
      limits.put(
          ClusterDetails.CSI_DRIVER + driver.get("name").text(),
          driver.get("allocatable").get("count").integer(UNLIMITED));
    }
    return limits;
  }

  /** Decodes a PersistentVolume. The result is empty if its nodes or its limits cannot be told. */
  public static Optional<Volume> volume(Field volume) {
    Field spec = volume.get("spec");
    List<SelectorTerm> nodes = VolumeDecoder.affinityOf(volume);
    boolean local = spec.get("local").isPresent() || spec.get("hostPath").isPresent();
    if (nodes == null || !(local || spec.get("csi").isPresent() || spec.get("nfs").isPresent())) {
      return Optional.empty();
    }
    boolean singleNode =
        spec.get("accessModes").map(Field::text).stream().noneMatch(mode -> mode.endsWith("Many"));
    return Optional.of(new Volume(nodes, spec.get("csi").get("driver").text(), singleNode, local));
  }

  /**
   * Adds up all containers, although init containers do not run beside the rest, which errs high.
   */
  private Map<String, Long> requests(Field spec) {
    Map<String, Long> sum = new HashMap<>(Map.of("pods", 1L));
    String hostPort = spec.get("hostNetwork").bool(false) ? "containerPort" : "hostPort";
    for (String list : List.of("initContainers", "containers")) {
      for (Field container : spec.get(list).items()) {
        Map<String, Long> own = further(container.get("resources").get("limits"));
        own.putAll(further(container.get("resources").get("requests")));
        own.forEach((resource, amount) -> sum.merge(resource, amount, Long::sum));
        container.get("ports").map(port -> port.get(hostPort).integer(0)).stream()
            .filter(port -> port != 0)
            .forEach(port -> sum.put(ClusterDetails.HOST_PORT + port, 1L));
      }
    }
    sum.values().removeIf(amount -> amount == 0);
    return Map.copyOf(sum);
  }

  private Map<String, Long> further(Field amounts) {
    Map<String, Long> found = new HashMap<>();
    for (String name : amounts.keys()) {
      if (!name.equals("cpu") && !name.equals("memory") && !gpus.includes(name)) {
        found.put(name, amounts.get(name).units());
      }
    }
    return found;
  }

  /** A namespace selector is taken to match every namespace, which errs towards a conflict. */
  private static AntiAffinityTerm antiAffinity(Field term, String ownNamespace) {
    PodSelector pods = ConstraintsDecoder.podSelector(term);
    return new AntiAffinityTerm(
        term.get("topologyKey").text(),
        pods.selectsNamespaces() ? List.of() : pods.namespacesFrom(ownNamespace),
        pods.labels());
  }

  private static String unsupported(Field spec) {
    if (ConstraintsDecoder.hasRequired(spec.get("affinity"), "podAffinity")) {
      return "a required pod affinity";
    }
    if (spec.get("topologySpreadConstraints").items().stream()
        .anyMatch(it -> !it.get("whenUnsatisfiable").text().equals("ScheduleAnyway"))) {
      return "a required topology spread";
    }
    boolean namesDisk =
        spec.get("volumes").items().stream()
            .flatMap(volume -> volume.keys().stream())
            .anyMatch(
                kind ->
                    !kind.equals("ephemeral")
                        && ConstraintsDecoder.ATTACHED_VOLUMES.contains(kind));
    return namesDisk ? "a disk that is named in its spec" : "";
  }
}
