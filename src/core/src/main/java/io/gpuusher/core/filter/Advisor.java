package io.gpuusher.core.filter;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.filter.Remedies.Effort;
import io.gpuusher.core.filter.Remedies.Remedy;
import io.gpuusher.core.needs.MemoryPlan;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the smallest change that would let a pod run in this fleet. The advisor is told each node's
 * verdict, prices the {@link Remedies} for each distinct verdict, and words the cheapest set as
 * {@link Advice}. So a large model is advised to take two H100s, and not eight of the L4s that most
 * nodes have. An instance serves one pod on one thread.
 */
public final class Advisor {
  /** The nodes that gave one verdict, of which {@code node} is the roomiest. */
  private record Alike(Verdict verdict, Node node, int count) {}

  /** A serious reason against some nodes, with the change that removes it. */
  private record Step(Reason reason, Remedy remedy) {}

  /** Everything that has to change for the pod to run on some nodes, the gravest step first. */
  private record Route(Alike nodes, List<Step> steps) {
    int effort() {
      return steps.stream().mapToInt(it -> it.remedy().effort().weight).sum();
    }

    boolean needsHardware() {
      return steps.stream().anyMatch(Advisor::needsHardware);
    }

    long plannedGpus() {
      return steps.stream()
          .flatMap(it -> Stream.ofNullable(it.remedy().plan()))
          .mapToLong(MemoryPlan::gpus)
          .max()
          .orElse(0);
    }

    long shortfallMiB() {
      return steps.stream().mapToLong(it -> it.reason().shortfallMiB()).max().orElse(0);
    }
  }

  private final Pod pod;
  private final Remedies remedies;
  private final Map<Verdict, Alike> alike = new LinkedHashMap<>();

  public Advisor(Pod pod, Needs needs) {
    this.pod = pod;
    this.remedies = new Remedies(pod, needs);
  }

  public void add(Node node, Verdict verdict) {
    add(node, verdict, 1);
  }

  /** Adds {@code count} nodes that are like this one and gave the same verdict. */
  void add(Node node, Verdict verdict, int count) {
    alike.merge(
        verdict,
        new Alike(verdict, node, count),
        (known, added) ->
            new Alike(verdict, remedies.roomier(known.node(), node), known.count() + count));
  }

  /**
   * Returns whether some node, once it has room, would run the pod with no serious reason against
   * it.
   */
  public boolean hasSuitableNode() {
    return alike.keySet().stream()
        .anyMatch(it -> it.reasons().stream().noneMatch(Remedies::isSerious));
  }

  /**
   * Returns why the pod will not run, or nothing if some node suits it. If the pod can be scheduled
   * but is expected to fail, the advice is about the nodes to which it can go.
   */
  public List<Advice> forPod() {
    if (hasSuitableNode()) {
      return List.of();
    }
    List<Advice> advice = among(it -> it.objections().stream().noneMatch(Remedies::isSerious));
    advice = advice.isEmpty() ? among(Verdict::fitsWhenEmpty) : advice;
    return advice.isEmpty() ? forRefusedNodes() : advice;
  }

  /** Returns what would open the nearest of the nodes that refuse the pod. */
  public List<Advice> forRefusedNodes() {
    return among(it -> !it.fitsWhenEmpty());
  }

  /**
   * Returns whether the pod's selector or affinity keeps it from nodes that would otherwise suit
   * it.
   */
  public boolean suitsUnselectedNodes() {
    return cheapest(Advisor::isUnselected).filter(it -> beyondSelection(it).isEmpty()).isPresent();
  }

  /**
   * Advises on the nodes that the pod selects, since its author had those in mind. Other nodes come
   * in only as an alternative, or if the pod selects none.
   */
  private List<Advice> among(Predicate<Verdict> which) {
    Optional<Route> selected =
        cheapest(which.and(it -> it.distance().compareTo(Distance.NOT_SELECTED) < 0));
    if (selected.isEmpty()) {
      return cheapest(which.and(Advisor::isUnselected)).map(it -> word(it, null)).orElse(List.of());
    }
    // The DaemonSet controller and Kueue choose their pods' nodes, so the author cannot widen that.
    Route unselected =
        pod.isOfDaemonSet() || WrongFlavor.isQueued(pod)
            ? null
            : cheapest(Advisor::isUnselected).orElse(null);
    return word(selected.get(), unselected);
  }

  private Optional<Route> cheapest(Predicate<Verdict> which) {
    return alike.values().stream()
        .filter(it -> which.test(it.verdict()))
        .map(this::route)
        .min(
            Comparator.comparing(Route::needsHardware)
                .thenComparingLong(it -> it.needsHardware() ? it.shortfallMiB() : 0)
                .thenComparingInt(Route::effort)
                .thenComparingLong(Route::plannedGpus)
                .thenComparingLong(Route::shortfallMiB)
                .thenComparingLong(it -> -remedies.offered(it.nodes().node()))
                .thenComparingInt(it -> -it.nodes().count()));
  }

  /** A likely need beside a proven one of the same code would only repeat its problem. */
  private Route route(Alike nodes) {
    List<Reason> serious = nodes.verdict().reasons().stream().filter(Remedies::isSerious).toList();
    List<Reason> decisive = nodes.verdict().decisive();
    return new Route(
        nodes,
        serious.stream()
            .filter(
                it ->
                    !it.effect().isDoubt()
                        || serious.stream()
                            .noneMatch(
                                other ->
                                    !other.effect().isDoubt() && other.code().equals(it.code())))
            .map(it -> new Step(it, remedies.of(it, nodes.node())))
            .sorted(
                Comparator.<Step, Boolean>comparing(it -> it.reason().effect().isDoubt())
                    .thenComparing(it -> it.reason().effect() == Effect.UNENFORCED)
                    .thenComparing(it -> !decisive.contains(it.reason()))
                    .thenComparingInt(it -> -it.remedy().effort().weight))
            .toList());
  }

  private List<Advice> word(Route route, @Nullable Route unselected) {
    List<Advice> advice = new ArrayList<>();
    Set<String> given = new HashSet<>();
    // Other hardware is no advice for a pod that already has nodes to go to.
    boolean hopeless =
        route.needsHardware()
            && !route.nodes().verdict().fitsWhenEmpty()
            && alike.keySet().stream().anyMatch(Verdict::fitsWhenEmpty);
    for (Step step : route.steps()) {
      Reason reason = step.reason();
      // A new driver, for example, is of no use on a card that is too small.
      String fix = hopeless || !given.add(step.remedy().fix()) ? "" : fix(step, route);
      if (advice.isEmpty() && unselected != null && !fix.isEmpty()) {
        fix = withOtherNodes(fix, route, unselected);
      } else if (advice.isEmpty() && NodeSelection.namesItsNode(pod)) {
        fix = "remove nodeName, or " + fix;
      }
      hopeless |= needsHardware(step);
      advice.add(
          new Advice(
              reason.code(),
              reason.effect(),
              problem(reason, route),
              fix,
              fix.isEmpty() ? "" : remedies.overrule(reason),
              route.nodes().verdict().decisive().contains(reason)));
    }
    return List.copyOf(advice);
  }

  private String problem(Reason reason, Route route) {
    Node node = route.nodes().node();
    if (reason.code().equals(ReasonCode.GPU_MEMORY_TOO_SMALL) && hasLargestGpu(node)) {
      return "the pod "
          + reason.need()
          + ", and the largest GPU here"
          + inBrackets(node)
          + " has "
          + reason.found().replace(" per GPU", "");
    }
    int others =
        nodesWith(
            route,
            it ->
                it.code().equals(reason.code())
                    && it.need().equals(reason.need())
                    && !it.found().equals(reason.found()));
    return reason.statement(
            nodesWith(
                route, it -> it.need().equals(reason.need()) && it.found().equals(reason.found())))
        + (others == 0
            ? ""
            : ", and " + others + " more " + (others == 1 ? "falls" : "fall") + " short too");
  }

  /** Counts the nodes with such a reason, on the route's side of the pod's selector. */
  private int nodesWith(Route route, Predicate<Reason> which) {
    return alike.values().stream()
        .filter(it -> isUnselected(it.verdict()) == isUnselected(route.nodes().verdict()))
        .filter(it -> it.verdict().reasons().stream().anyMatch(which.and(Remedies::isSerious)))
        .mapToInt(Alike::count)
        .sum();
  }

  /** A plan holds for one GPU model only, so it names that model unless the problem already has. */
  private String fix(Step step, Route route) {
    Node node = route.nodes().node();
    boolean named =
        step.reason().code().equals(ReasonCode.GPU_MEMORY_TOO_SMALL) && hasLargestGpu(node);
    return step.remedy().plan() == null || named
        ? step.remedy().fix()
        : "for " + nodesLike(node) + ", " + step.remedy().fix();
  }

  /** Adds the nodes outside the pod's selector to the fix, if they suit the pod better. */
  private String withOtherNodes(String fix, Route selected, Route unselected) {
    String allow =
        "let the pod's selector or affinity allow " + nodesLike(unselected.nodes().node());
    List<String> further = beyondSelection(unselected);
    if (selected.needsHardware() && !unselected.needsHardware()) {
      return Stream.concat(Stream.of(allow), further.stream()).collect(joining("; also "));
    }
    return further.isEmpty() ? allow + ", or " + fix : fix;
  }

  private static List<String> beyondSelection(Route route) {
    return route.steps().stream()
        .filter(it -> it.reason().distance() != Distance.NOT_SELECTED)
        .map(it -> it.remedy().fix())
        .distinct()
        .toList();
  }

  private boolean hasLargestGpu(Node node) {
    return node.facts().slices().isEmpty()
        && !pod.isBound()
        && alike.values().stream()
            .allMatch(it -> remedies.memoryMiB(it.node()) <= remedies.memoryMiB(node));
  }

  private static boolean isUnselected(Verdict verdict) {
    return verdict.distance() == Distance.NOT_SELECTED;
  }

  private static boolean needsHardware(Step step) {
    return step.remedy().effort() == Effort.HARDWARE && !step.reason().effect().isDoubt();
  }

  private static String nodesLike(Node node) {
    return modelOf(node)
        .map(it -> "the " + it + " nodes")
        .orElse("nodes such as " + Text.plain(node.name(), 63));
  }

  private static String inBrackets(Node node) {
    return modelOf(node).map(it -> " (" + it + ")").orElse("");
  }

  private static Optional<String> modelOf(Node node) {
    return Optional.ofNullable(node.facts().model())
        .map(it -> Text.plain(Catalogue.BUILT_IN.nameOf(it), 40));
  }
}
