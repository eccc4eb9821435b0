package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Explains, for {@link NodeFilter}, why a pod's node name, selector, affinity or tolerations keep
 * it off a node. An instance belongs to one snapshot, whose label values it uses for spelling
 * hints.
 */
final class NodeSelection {
  static final String NODE_IN_TROUBLE =
      "repair the node, whose conditions in kubectl describe node show the fault";

  private static final String KUBERNETES_TAINTS = "node.kubernetes.io/";

  /**
   * The DaemonSet controller adds tolerations for these taints to its pods, so a template need not
   * have them.
   */
  private static final Set<String> DAEMONS_TOLERATE =
      Set.of(
          "not-ready:NoExecute",
          "unreachable:NoExecute",
          "disk-pressure:NoSchedule",
          "memory-pressure:NoSchedule",
          "pid-pressure:NoSchedule",
          "unschedulable:NoSchedule");

  private final Fleet fleet;
  private final Map<Map.Entry<String, String>, String> hints = new HashMap<>();

  NodeSelection(Fleet fleet) {
    this.fleet = fleet;
  }

  boolean isOf(Fleet other) {
    return fleet.equals(other);
  }

  /**
   * Returns whether the pod's author set its {@code nodeName}. A scheduler writes that field when
   * it binds a pod, so only a pod that does not exist yet is sure to have it from its author.
   */
  static boolean namesItsNode(Pod pod) {
    return pod.isBound() && pod.status().created() == null && pod.status().scheduled() == null;
  }

  static Optional<Reason> elsewhere(Pod pod, Node node) {
    String name = pod.spec().nodeName();
    for (PodClaim claim : pod.spec().claims()) {
      ResourceClaim found = claim.found();
      if (found != null && found.isAllocated() && !found.node().equals(node.name())) {
        return Optional.of(
            Reason.refusal(
                new ReasonCode("NodeNameMismatch", Distance.UNRELATED),
                "is tied to " + Text.plain(found.node(), 253) + " (its claim is allocated there)",
                "another name",
                "give the pod a claim that is not allocated yet"));
      }
    }
    if (name.isEmpty() || name.equals(node.name())) {
      return Optional.empty();
    }
    boolean exists = !namesItsNode(pod);
    return Optional.of(
        Reason.refusal(
            new ReasonCode("NodeNameMismatch", Distance.UNRELATED),
            exists
                ? "is already bound to " + Text.plain(name, 253)
                : "is tied to " + Text.plain(name, 253) + " (its nodeName)",
            "another name",
            exists
                ? "replace the pod, since a bound pod cannot move"
                : "remove nodeName, so that a scheduler chooses the node"));
  }

  /**
   * Returns the reasons for which the pod's constraints exclude the node. If the GPU rules have
   * already {@code refused} the node, the affinity that Usher added is not reported, since it would
   * repeat that refusal.
   */
  List<Reason> against(Pod pod, Node node, boolean refused) {
    NodeConstraints constraints = pod.spec().constraints();
    return node.admits(constraints)
        ? List.of()
        : Stream.of(
                selector(pod, node).stream(),
                affinity(constraints.terms(), node, refused, fleet).stream(),
                taints(pod, node))
            .flatMap(reasons -> reasons)
            .toList();
  }

  private Optional<Reason> selector(Pod pod, Node node) {
    return pod.spec().constraints().selector().entrySet().stream()
        .filter(wanted -> !wanted.getValue().equals(node.labels().get(wanted.getKey())))
        .min(Map.Entry.comparingByKey())
        .map(
            wanted ->
                Reason.refusal(
                    new ReasonCode("NodeSelectorMismatch", Distance.NOT_SELECTED),
                    "selects " + Text.plain(wanted.getKey() + "=" + wanted.getValue(), 200),
                    node.labels().containsKey(wanted.getKey()) ? "another value" : "no such label",
                    selectorFix(pod, Map.entry(wanted.getKey(), wanted.getValue()))));
  }

  private String selectorFix(Pod pod, Map.Entry<String, String> wanted) {
    return WrongFlavor.chosenFor(pod, fleet)
        .filter(flavor -> flavor.nodeLabels().containsKey(wanted.getKey()))
        .map(
            flavor ->
                "Kueue wrote that selector for the flavor "
                    + Text.plain(flavor.name(), 63)
                    + ", so only a new workload can go elsewhere")
        .orElseGet(
            () ->
                "change the nodeSelector, or label the node"
                    + hints.computeIfAbsent(wanted, this::hint));
  }

  /** Suggests the most similar label value, if no GPU node has the wanted value. */
  private String hint(Map.Entry<String, String> wanted) {
    Set<String> values =
        fleet
            .gpuNodes()
            .flatMap(state -> Stream.ofNullable(state.node().labels().get(wanted.getKey())))
            .map(label -> Text.plain(label, 63))
            .collect(Collectors.toCollection(TreeSet::new));
    return values.contains(wanted.getValue()) ? "" : Spelling.hint(wanted.getValue(), values);
  }

  /**
   * Reports the first failing requirement of the term that comes nearest to matching, and prefers
   * the author's requirements to Usher's.
   */
  private static Optional<Reason> affinity(
      List<SelectorTerm> terms, Node node, boolean refused, Fleet fleet) {
    if (terms.isEmpty() || terms.stream().anyMatch(it -> it.matches(node.name(), node.labels()))) {
      return Optional.empty();
    }
    Predicate<Requirement> own =
        requirement ->
            !NodeProfile.mayBeOurs(requirement, fleet.catalogue())
                && !fleet.cluster().queues().mayExcludeFlavor(requirement);
    List<Requirement> nearest =
        terms.stream()
            .filter(term -> !term.isEmpty())
            .map(term -> term.failures(node.name(), node.labels()).toList())
            .min(Comparator.comparingLong(failed -> failed.stream().filter(own).count()))
            .orElse(List.of());
    if (nearest.isEmpty() || nearest.stream().anyMatch(own)) {
      return Optional.of(
          mismatch(
              Distance.NOT_SELECTED,
              nearest.stream()
                  .filter(own)
                  .findFirst()
                  .map(failed -> failed.describe() + " (its node affinity)")
                  .orElse("nothing (its node affinity has only empty terms)"),
              "change the node affinity, or label the node"));
    }
    Requirement added = nearest.get(0);
    return refused
        ? Optional.empty()
        : Optional.of(
            mismatch(
                Distance.UNFIT,
                added.describe() + " (node affinity that Usher may have added)",
                fixFor(added)));
  }

  /** Returns the advice for a node that the rules accept and Usher's own affinity excludes. */
  private static String fixFor(Requirement added) {
    if (AgentLabels.KEYS.contains(added.key())) {
      return "the label is out of date: start the node's agent, or run kubectl label node NODE "
          + added.key()
          + "-";
    }
    return added.operator().equals("NotIn")
        ? "create the pod again, so that Usher plans its affinity for today's nodes"
        : "run GPU Feature Discovery on the node, or set unlabelledNodes: allow";
  }

  private static Reason mismatch(Distance distance, String required, String fix) {
    return Reason.refusal(
        new ReasonCode("NodeAffinityMismatch", distance),
        "requires " + required,
        "labels that do not match",
        fix);
  }

  /**
   * Reports the taints that the pod does not tolerate. A pod that names its node skips the
   * scheduler, and the kubelet heeds only NoExecute.
   */
  private static Stream<Reason> taints(Pod pod, Node node) {
    return node.taints().stream()
        .filter(taint -> !pod.isBound() || taint.effect().equals("NoExecute"))
        .filter(
            taint ->
                !pod.isOfDaemonSet()
                    || !DAEMONS_TOLERATE.contains(taint.toString().replace(KUBERNETES_TAINTS, "")))
        .filter(taint -> pod.spec().constraints().untolerated(List.of(taint)).isPresent())
        .map(NodeSelection::untolerated);
  }

  private static Reason untolerated(Taint taint) {
    if (taint.equals(Taint.CORDON)) {
      return new Reason(
          new ReasonCode("NodeCordoned", Distance.BUSY),
          Effect.WAITS,
          "needs a node that takes new pods",
          "been cordoned",
          "run kubectl uncordon NODE once its maintenance is over");
    }
    if (taint.key().equals(Taint.DEFRAG_KEY)) {
      return new Reason(
          ReasonCode.unfit("TaintNotTolerated"),
          Effect.WAITS,
          "needs a node that takes new pods",
          "the taint " + Taint.DEFRAG_KEY + ", while pods are moved",
          "wait for usher defrag --apply to end; if it has, run usher defrag --release");
    }
    return Reason.refusal(
        ReasonCode.unfit("TaintNotTolerated"),
        "does not tolerate " + Text.plain(taint.toString(), 200),
        "that taint",
        taint.key().startsWith(KUBERNETES_TAINTS)
            ? NODE_IN_TROUBLE
            : "add a toleration to the pod, or add one for all GPU pods to Usher's setting tolerations");
  }
}
