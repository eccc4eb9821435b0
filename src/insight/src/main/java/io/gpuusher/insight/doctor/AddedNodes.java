package io.gpuusher.insight.doctor;

import static java.util.stream.Collectors.joining;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.EquivalenceKey;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Nodes that are not there yet, as given to {@code usher doctor --what-if-nodes}. Reports which
 * waiting pods they would take. The new nodes count as empty, without the pods of their DaemonSets.
 */
public record AddedNodes(List<Order> orders) {
  private static final Pattern ORDER = Pattern.compile("(\\d{1,9})\\s*[xX×]\\s*(\\S+)");
  private static final int MAX_NODES = 5_000;

  /** A number of copies of the node, or of nodes of the instance type, that has this name. */
  public record Order(int count, String name) {}

  /** Reads words such as {@code 2xgpu-7}. Throws {@link BadInput} for a mistake. */
  public static AddedNodes parse(List<String> words) {
    List<Order> orders = new ArrayList<>();
    for (String word : words) {
      Matcher order = ORDER.matcher(word.strip());
      if (!order.matches() || Integer.parseInt(order.group(1)) < 1) {
        throw new BadInput(
            "--what-if-nodes: expected a count and a node or an instance type, such as 2xp5.48xlarge, found "
                + Text.quote(word));
      }
      orders.add(new Order(Integer.parseInt(order.group(1)), order.group(2)));
    }
    if (orders.stream().mapToLong(Order::count).sum() > MAX_NODES) {
      throw new BadInput("--what-if-nodes: at most " + MAX_NODES + " nodes can be added");
    }
    return new AddedNodes(orders);
  }

  /**
   * Returns the one finding. Throws {@link BadInput} for a name that is neither a node nor a type.
   */
  public Checkup check(Fleet fleet, Decoders readers, List<Toleration> tolerations) {
    List<NodeState> added = new ArrayList<>();
    for (Order order : orders) {
      Node model = model(order.name(), fleet, readers);
      for (int copy = 0; copy < order.count(); copy++) {
        added.add(NodeState.empty(copyOf(model, "new-" + (added.size() + 1), readers)));
      }
    }
    List<TrackedPod> waiting =
        new WaitingDemand(fleet)
            .lackingRoom().stream().flatMap(List::stream).sorted(Defragmenter.QUEUE_ORDER).toList();
    var filter = new NodeFilter();
    Set<EquivalenceKey> hopeless = new HashSet<>();
    List<TrackedPod> placed = new ArrayList<>();
    for (TrackedPod pod : waiting) {
      EquivalenceKey kind = pod.equivalenceKey(fleet.cluster());
      if (!hopeless.contains(kind) && place(PodInfo.of(fleet, pod), added, fleet, filter)) {
        placed.add(pod);
      } else {
        hopeless.add(kind);
      }
    }
    return new Checkup(NodeGroup.of(fleet, tolerations), List.of(finding(placed, waiting, added)));
  }

  private static boolean place(PodInfo pod, List<NodeState> nodes, Fleet fleet, NodeFilter filter) {
    for (int at = 0; at < nodes.size(); at++) {
      NodeState node = nodes.get(at);
      if (node.free().holds(pod.amounts())
          && node.pods().stream()
              .noneMatch(other -> repels(pod.pod(), other.pod()) || repels(other.pod(), pod.pod()))
          && filter.check(pod, node, fleet).reasons().stream().noneMatch(AddedNodes::keepsOff)) {
        List<TrackedPod> pods =
            Stream.concat(node.pods().stream(), Stream.of(pod.tracked())).toList();
        nodes.set(at, node.with(pods, node.free().minus(pod.amounts())));
        return true;
      }
    }
    return false;
  }

  private static boolean repels(Pod pod, Pod other) {
    return pod.spec().constraints().repelled().stream().anyMatch(it -> it.matches(other.labels()));
  }

  /** A fact that is unknown of an instance type, such as its driver, is taken to suit the pod. */
  private static boolean keepsOff(Reason reason) {
    return reason.effect().compareTo(Effect.WAITS) >= 0
        && !reason.code().equals(ReasonCode.FACT_UNKNOWN)
        && !reason.code().equals(ReasonCode.SCHEDULER_WAITS);
  }

  private Finding finding(
      List<TrackedPod> placed, List<TrackedPod> waiting, List<NodeState> added) {
    String nodes =
        orders.stream()
            .map(
                order ->
                    Phrases.count(order.count(), "more node")
                        + " like "
                        + Text.plain(order.name(), 253))
            .collect(joining(" and "));
    List<String> details = new ArrayList<>();
    long unused = added.stream().filter(node -> node.pods().isEmpty()).count();
    if (unused > 0) {
      details.add(unused + " of the new nodes would stay empty.");
    }
    long unchecked =
        placed.stream()
            .map(it -> it.pod().spec().constraints())
            .filter(it -> it.needsSearch() || it.dependsOnOtherPods())
            .count();
    if (unchecked > 0) {
      details.add(
          "The volumes, ports, further resources or pod affinity of "
              + Phrases.count(unchecked, "pod")
              + " were not checked.");
    }
    return Finding.of(
            Code.NODES_WOULD_PLACE,
            Severity.NOTE,
            "%s would take %d of %s, with %d of their %s"
                .formatted(
                    nodes,
                    placed.size(),
                    Phrases.count(waiting.size(), "waiting pod"),
                    gpusOf(placed),
                    Phrases.count(gpusOf(waiting), "GPU")),
            placed.size() == waiting.size()
                ? "none; no pod would be left waiting for room"
                : "usher doctor says which GPU model the other pods wait for",
            StuckPods.keys(placed))
        .because(details);
  }

  private static long gpusOf(List<TrackedPod> pods) {
    return pods.stream().mapToLong(it -> it.pod().demand().total()).sum();
  }

  /** Prefers a node of the fleet to the catalogue, because it has the pool's labels and driver. */
  private static Node model(String name, Fleet fleet, Decoders readers) {
    List<Node> nodes = fleet.gpuNodes().map(NodeState::node).toList();
    return Stream.concat(
            nodes.stream().filter(node -> node.name().equals(name)),
            nodes.stream()
                .filter(node -> name.equalsIgnoreCase(node.labels().get(InstanceType.LABEL))))
        .findFirst()
        .or(
            () ->
                Optional.of(name)
                    .filter(fleet.catalogue()::knowsInstanceType)
                    .map(type -> ofType(type, readers)))
        .orElseThrow(
            () ->
                new BadInput(
                    "--what-if-nodes: "
                        + Text.quote(name)
                        + " is neither a GPU node nor a known instance type"
                        + Spelling.hint(name, nodes.stream().map(Node::name).toList())));
  }

  private static Node ofType(String name, Decoders readers) {
    InstanceType type =
        InstanceType.PROVIDERS.stream()
            .flatMap(group -> InstanceType.of(group, readers.catalogue()).stream())
            .filter(it -> name.equals(it.labels().get(InstanceType.LABEL)))
            .findFirst()
            .orElse(
                new InstanceType(Map.of(InstanceType.LABEL, name), InstanceType.gpusOf(name), 0));
    ObjectNode node = Json.object();
    type.labels().forEach(node.putObject("metadata").put("name", name).putObject("labels")::put);
    // The catalogue knows no type's memory, and not every type's CPU, so those refuse no pod.
    node.withObject("/status/allocatable")
        .put("cpu", type.cpus() == 0 ? "1P" : String.valueOf(type.cpus()))
        .put("memory", "1P")
        .put(GpuResources.WHOLE, type.gpus());
    return readers.node(Field.root(node));
  }

  private static Node copyOf(Node node, String name, Decoders readers) {
    Map<String, String> labels = new HashMap<>(node.labels());
    labels.put("kubernetes.io/hostname", name);
    var copy =
        new Node(
            name,
            name,
            "",
            null,
            labels,
            node.taints().stream().filter(NodeSetup::keepsPodsOut).toList(),
            node.allocatable().plusGpus(node.facts().withdrawn()),
            node.facts().inService(),
            node.topology(),
            List.of(),
            List.of(),
            "",
            "");
    return readers.nodeReader().withLessons(copy, List.of());
  }
}
