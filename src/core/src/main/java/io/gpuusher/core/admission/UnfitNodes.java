package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stands in for the extender when a pod's scheduler does not call it. It finds the nodes that the
 * planned affinity allows although they can never meet the pod's needs, and excludes them by label
 * or by name.
 */
final class UnfitNodes {
  /**
   * The most values that one exclusion lists. Further nodes stay open, so that the pod stays small.
   */
  static final int MAX_NAMES = 64;

  static final String HOSTNAME = "kubernetes.io/hostname";
  private static final List<String> HARDWARE_LABELS =
      List.of("nvidia.com/gpu.product", "node.kubernetes.io/instance-type");

  /**
   * These refusals may end while the pod waits. A pod's affinity cannot be changed, so they must
   * not go into it.
   */
  private static final Set<ReasonCode> TRANSIENT_REASONS =
      Set.of(
          ReasonCode.FACT_UNKNOWN,
          ReasonCode.GPU_UNHEALTHY,
          ReasonCode.DRIVER_UPGRADING,
          ReasonCode.GPU_RUNTIME_BROKEN);

  /** These refusals are about one node, and say nothing of other nodes with the same hardware. */
  private static final Set<ReasonCode> NOT_OF_HARDWARE =
      Set.of(
          ReasonCode.DRIVER_TOO_OLD,
          ReasonCode.RUNTIME_HANDLER_MISSING,
          ReasonCode.FAILED_HERE_BEFORE);

  private final TrackedPod pod;
  private final Fleet fleet;
  private final Map<String, Boolean> lacksNvLink = new HashMap<>();
  private final List<Requirement> exclusions = new ArrayList<>();
  private final List<NodeState> unfit = new ArrayList<>();
  private final List<Node> mayFit = new ArrayList<>();

  /** The nodes that the extender would refuse and the affinity does not, with the first reason. */
  private final IdentityHashMap<NodeState, Reason> open = new IdentityHashMap<>();

  UnfitNodes(TrackedPod pod, AffinityPlan plan, Fleet fleet, NodeFilter filter) {
    this.pod = pod;
    this.fleet = fleet;
    PodInfo taught = PodInfo.of(fleet, pod);
    PodInfo info = taught.with(taught.ask().lessons().withoutNodeFaults());
    var links = new LinkForecasts();
    for (NodeState state : fleet.gpuNodes().toList()) {
      Node node = state.node();
      List<Reason> refusals =
          filter
              .checkGpus(
                  info,
                  node.facts(),
                  info.promise() == null ? null : links.occupancy(NodeState.empty(node)))
              .objections();
      List<ReasonCode> lasting =
          refusals.stream()
              .map(Reason::code)
              .filter(code -> !TRANSIENT_REASONS.contains(code))
              .toList();
      boolean noConnector = !refusals.isEmpty() && hasNoConnector(node);

      boolean hardwareFailed =
          lasting.contains(ReasonCode.FAILED_HERE_BEFORE)
              && FailureRule.against(info.ask(), node.facts()).stream()
                  .anyMatch(it -> it.refuses() && it.place().isHardware());
      if (!noConnector && !hardwareFailed && NOT_OF_HARDWARE.containsAll(lasting)) {
        mayFit.add(node);
      }
      if (!refusals.isEmpty()
          && plan.allows(node.labels())
          && node.admits(pod.pod().spec().constraints())
          && node.allocatable().holds(Resources.of(pod.pod().spec()))) {
        open.put(state, refusals.get(0));
        if (noConnector || !lasting.isEmpty()) {
          unfit.add(state);
        }
      }
    }
  }

  /**
   * Returns the requirements that exclude the unfit nodes, and removes those nodes from {@link
   * #open}. Call it at most once.
   */
  List<Requirement> exclude() {
    HARDWARE_LABELS.forEach(key -> exclude(key, unfit, mayFit.stream()));
    if (mayNameNodes(fleet)) {
      excludeByName(unfit.stream().filter(open::containsKey).limit(MAX_NAMES).toList());
    }
    return exclusions;
  }

  /**
   * Returns whether an affinity may name single nodes. It may not under Karpenter, which adds no
   * node for a pod whose affinity does so.
   */
  static boolean mayNameNodes(Fleet fleet) {
    return fleet.cluster().pools().isEmpty()
        && fleet.nodes().stream().noneMatch(it -> it.node().labels().containsKey(NodePool.LABEL));
  }

  /**
   * Returns warnings about the needs that stay unenforced, because only the extender could have
   * enforced them.
   */
  List<String> unpromised() {
    String lead =
        "the scheduler "
            + Text.plain(pod.pod().spec().scheduler(), 40)
            + " does not call the extender, so ";
    Stream<String> links =
        pod.needs().interconnect().stream()
            .filter(need -> pod.pod().demand().total() > 1)
            .map(need -> lead + "nothing promises " + need.condition().what());
    Stream<String> nodes =
        Diagnosis.of(open.values().stream().map(Verdict::of)).reasons(it -> true).stream()
            .limit(2)
            .map(count -> lead + "it may ignore this: " + count.message());
    return Stream.concat(links, nodes).toList();
  }

  private boolean hasNoConnector(Node node) {
    String model = node.facts().model();
    return model != null
        && node.topology() == null
        && PodInfo.promiseOf(pod) == Interconnect.NVLINK
        && lacksNvLink.computeIfAbsent(model, fleet.catalogue()::lacksNvLink);
  }

  /** Excludes the values of a label that the unfit nodes have and the spared ones do not. */
  private void exclude(String key, List<NodeState> nodes, Stream<Node> spared) {
    Set<String> values =
        nodes.stream()
            .filter(open::containsKey)
            .flatMap(it -> Stream.ofNullable(it.node().labels().get(key)))
            .collect(Collectors.toCollection(TreeSet::new));
    spared.forEach(node -> values.remove(node.labels().getOrDefault(key, "")));
    if (!values.isEmpty()) {
      Requirement exclusion = Requirement.notIn(key, values.stream().limit(MAX_NAMES).toList());
      exclusions.add(exclusion);
      open.keySet().removeIf(state -> !exclusion.matches(state.node().labels()));
    }
  }

  /**
   * Excludes nodes by their hostname label where that is unique, and otherwise by {@code
   * metadata.name}. The label comes first because a field requirement takes only one name.
   */
  private void excludeByName(List<NodeState> nodes) {
    Set<String> names = nodes.stream().map(NodeState::name).collect(Collectors.toSet());
    exclude(
        HOSTNAME,
        nodes,
        fleet.gpuNodes().map(NodeState::node).filter(node -> !names.contains(node.name())));
    for (NodeState state : nodes) {
      if (open.remove(state) != null) {
        exclusions.add(Requirement.notIn(Requirement.NODE_NAME, List.of(state.name())));
      }
    }
  }
}
