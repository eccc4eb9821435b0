package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A planned change of the NVIDIA driver, as given to {@code usher doctor --what-if-driver}. Reports
 * the GPUs that the driver does not support, and the pods that would stop or start fitting.
 *
 * @param selector the labels of the nodes that get the driver; empty for all GPU nodes
 */
public record DriverChange(Version driver, Map<String, String> selector) {
  /**
   * The first driver branch that supports each GPU generation, which is the branch of the first
   * CUDA release for that generation.
   */
  private static final NavigableMap<Capability, Integer> FIRST_BRANCH =
      new TreeMap<>(
          Map.of(
              new Capability(8, 0), 450,
              new Capability(8, 6), 455,
              new Capability(8, 9), 520,
              new Capability(10, 0), 570));

  /**
   * The last driver branch that supports the GPUs below each compute capability, from NVIDIA's
   * deprecation schedule.
   */
  private static final NavigableMap<Capability, Integer> LAST_BRANCH =
      new TreeMap<>(Map.of(new Capability(5, 0), 470, new Capability(7, 5), 580));

  public boolean appliesTo(Node node) {
    return node.isGpuNode() && node.labels().entrySet().containsAll(selector.entrySet());
  }

  void check(Fleet fleet, EnforcePreview enforcement, FindingCollector findings) {
    fleet.nodes().stream()
        .map(NodeState::node)
        .filter(this::appliesTo)
        .forEach(it -> checkGpuSupport(it, findings));
    checkRunning(fleet, enforcement, findings);
    checkUnscheduled(fleet.waiting(), "waiting pod", StuckPods::keys, fleet, enforcement)
        .forEach(findings::add);
  }

  /**
   * Reports the unscheduled {@code pods} that fit some node today and would fit none after the
   * change, or the reverse.
   *
   * @param noun what the message calls such a pod, for example "waiting pod"
   */
  List<Finding> checkUnscheduled(
      Collection<TrackedPod> pods,
      String noun,
      Function<List<TrackedPod>, List<String>> names,
      Fleet fleet,
      EnforcePreview enforcement) {
    List<Finding> findings = new ArrayList<>();
    var filter = new NodeFilter();
    for (List<TrackedPod> alike : StuckPods.alike(pods, fleet)) {
      TrackedPod first = alike.get(0);
      // After the change, admission would give the pod a new node affinity. So this filter drops
      // only the nodes that are ruled out for reasons other than the pod's GPU needs.
      PodInfo pod = PodInfo.of(fleet, first);
      List<Node> nodes =
          filter.checkAll(pod, fleet).stream()
              .filter(it -> it.verdict().distance().compareTo(Distance.TOO_SMALL) < 0)
              .flatMap(it -> it.nodes().stream())
              .map(NodeState::node)
              .toList();
      long before = fitting(nodes.stream().map(Node::facts), first, enforcement);
      long after =
          fitting(
              nodes.stream()
                  .filter(it -> stillWorks(it) && staysSelected(it, first.pod()))
                  .map(this::after),
              first,
              enforcement);
      if ((before == 0) != (after == 0)) {
        findings.add(waiting(names.apply(alike), noun, before, after));
      }
    }
    return findings;
  }

  /**
   * Returns whether the pod's {@code nodeSelector} still matches the node after GPU Feature
   * Discovery has labelled the node with its new driver branch.
   */
  private boolean staysSelected(Node node, Pod pod) {
    String branch = String.valueOf(driver.major());
    return !appliesTo(node)
        || Stream.of(DiscoveryLabels.DRIVER_BRANCH, DiscoveryLabels.OLD_DRIVER_BRANCH)
            .allMatch(
                key ->
                    pod.spec().constraints().selector().getOrDefault(key, branch).equals(branch));
  }

  private void checkGpuSupport(Node node, FindingCollector findings) {
    unsupported(node)
        .ifPresent(
            advice ->
                findings.add(
                    Code.DRIVER_LACKS_GPU,
                    Severity.ERROR,
                    node,
                    "GPUs (%s) that driver %s does not support"
                        .formatted(Phrases.orUnknown(node.facts().model()), driver),
                    advice));
  }

  private Optional<String> unsupported(Node node) {
    for (Capability gpu : node.facts().capabilities()) {
      Map.Entry<Capability, Integer> first = FIRST_BRANCH.floorEntry(gpu);
      if (first != null && driver.major() < first.getValue()) {
        return Optional.of("give these nodes driver " + first.getValue() + " or later");
      }
      Map.Entry<Capability, Integer> last = LAST_BRANCH.higherEntry(gpu);
      if (last != null && driver.major() > last.getValue()) {
        return Optional.of("keep these nodes on driver " + last.getValue() + " or earlier");
      }
    }
    return Optional.empty();
  }

  private void checkRunning(Fleet fleet, EnforcePreview enforcement, FindingCollector findings) {
    Map<String, RefusalCounts> broken = new HashMap<>();
    Map<String, RefusalCounts> freed = new HashMap<>();
    for (BoundPod bound : BoundPod.allOf(fleet).filter(it -> appliesTo(it.node())).toList()) {
      if (!stillWorks(bound.node())) {
        findings.add(
            Code.DRIVER_WOULD_BREAK,
            Severity.ERROR,
            bound.pod(),
            "GPUs that driver " + driver + " does not support",
            "leave their nodes out of the change");
        continue;
      }
      List<Reason> before = enforcement.refusals(bound.tracked(), bound.node().facts());
      List<Reason> after = enforcement.refusals(bound.tracked(), after(bound.node()));
      if (before.isEmpty() != after.isEmpty()) {
        (before.isEmpty() ? broken : freed)
            .computeIfAbsent(images(bound), key -> new RefusalCounts())
            .add(bound, before.isEmpty() ? after : before);
      }
    }
    broken.forEach((images, tally) -> findings.add(ofRunning(true, images, tally)));
    freed.forEach((images, tally) -> findings.add(ofRunning(false, images, tally)));
  }

  private Finding ofRunning(boolean breaks, String images, RefusalCounts tally) {
    return Finding.of(
            breaks ? Code.DRIVER_WOULD_BREAK : Code.DRIVER_WOULD_FREE,
            breaks ? Severity.ERROR : Severity.NOTE,
            "with driver %s, %s of %s would %s"
                .formatted(
                    driver,
                    Phrases.count(tally.pods().size(), "running pod"),
                    images,
                    breaks ? "no longer fit" : "fit, though they are refused now"),
            breaks
                ? tally.reasons().get(0).reason().fix()
                : "none is needed, since the change only helps these pods",
            tally.pods())
        .because(
            RefusalCounts.lines(tally.reasons()).stream()
                .map(line -> (breaks ? "then " : "today ") + line)
                .toList());
  }

  private Finding waiting(List<String> pods, String noun, long before, long after) {
    String lead = "with driver " + driver + ", " + Phrases.count(pods.size(), noun);
    return after == 0
        ? Finding.of(
            Code.DRIVER_WOULD_BREAK,
            Severity.ERROR,
            lead + " would fit no node in place of " + before,
            "leave some of those nodes out of the change",
            pods)
        : Finding.of(
            Code.DRIVER_WOULD_FREE,
            Severity.NOTE,
            lead + " would fit " + Phrases.count(after, "node") + " in place of none",
            "none is needed, since the change only helps these pods",
            pods);
  }

  private static long fitting(Stream<GpuFacts> nodes, TrackedPod pod, EnforcePreview enforcement) {
    Map<GpuFacts, Boolean> fits = new HashMap<>();
    return nodes
        .filter(it -> fits.computeIfAbsent(it, facts -> enforcement.refusals(pod, facts).isEmpty()))
        .count();
  }

  private boolean stillWorks(Node node) {
    return !appliesTo(node) || unsupported(node).isEmpty();
  }

  private GpuFacts after(Node node) {
    return appliesTo(node) ? node.facts().withDriver(driver) : node.facts();
  }

  private static String images(BoundPod bound) {
    return Text.plain(String.join(" and ", new TreeSet<>(bound.byImage().keySet())), 300);
  }
}
