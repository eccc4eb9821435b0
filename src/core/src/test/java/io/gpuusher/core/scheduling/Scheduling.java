package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static java.util.stream.Collectors.joining;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.score.Ranking;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A test fixture for the extender's decisions, with a fleet and a clock that the test controls. */
final class Scheduling {
  static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  static final NodeConstraints PREFERRING =
      new NodeConstraints(Map.of(), List.of(), List.of(), true, false);

  final FleetBuilder fleet = new FleetBuilder(Catalogue.BUILT_IN);
  final Placement placement;
  Instant now = START;

  Scheduling(NodeBuilder... nodes) {
    this(PlacementSettings.DEFAULT, nodes);
  }

  Scheduling(PlacementSettings settings, NodeBuilder... nodes) {
    placement = new Placement(settings, () -> now);
    Arrays.stream(nodes).forEach(this::put);
  }

  static NodeBuilder board(String name, Topology topology) {
    return node(name).gpus(topology.gpus()).topology(topology.toString());
  }

  /** An agent's report: the name of each GPU's holder, or an empty one. */
  static Device[] held(String... pods) {
    return IntStream.range(0, pods.length)
        .mapToObj(
            at ->
                new Device(
                    at,
                    "GPU-" + at,
                    pods[at].isEmpty() ? "" : "default/" + pods[at],
                    "",
                    true,
                    false,
                    "",
                    null,
                    StatedFacts.NONE))
        .toArray(Device[]::new);
  }

  static PodBuilder linkedPair(String name) {
    return pod(name).gpus(2).needs("interconnect", "nvlink");
  }

  static PodBuilder running(PodBuilder pod, String node) {
    return pod.on(node).status(new PodStatus("Running", "", null, START, START, null, null, null));
  }

  Scheduling put(NodeBuilder node) {
    fleet.putNode(node.build());
    return this;
  }

  Scheduling put(PodBuilder... pods) {
    Arrays.stream(pods).forEach(pod -> fleet.putPod(pod.tracked()));
    return this;
  }

  Scheduling bind(PodBuilder pod, String node) {
    return put(
        pod.on(node).status(new PodStatus("Pending", "", null, now, null, null, null, null)));
  }

  Candidates all() {
    Fleet snapshot = fleet.snapshot();
    return Candidates.named(snapshot, snapshot.nodes().stream().map(NodeState::name).toList());
  }

  private Candidates withGpus() {
    Fleet snapshot = fleet.snapshot();
    return Candidates.named(
        snapshot,
        snapshot.nodes().stream()
            .filter(it -> it.node().allocatable().totalGpus() > 0)
            .map(NodeState::name)
            .toList());
  }

  /** For each node that is not simply dropped: "passes", or its refusal codes. */
  Map<String, String> filter(PodBuilder pod) {
    put(pod);
    Candidates nodes = all();
    return describe(placement.filter(pod.tracked(), nodes), nodes);
  }

  /** Filters a pod for which the scheduler has found room on only one node. */
  Map<String, String> filter(PodBuilder pod, String node) {
    Candidates nodes = Candidates.named(put(pod).fleet.snapshot(), List.of(node));
    return describe(placement.filter(pod.tracked(), nodes), nodes);
  }

  /** Filters as the extender does, moving the clock for as long as the answer is put off. */
  Map<String, String> filterPatiently(PodBuilder pod) {
    return filterPatiently(pod, () -> {});
  }

  /** {@code meanwhile} runs after every 100 ms of waiting. */
  Map<String, String> filterPatiently(PodBuilder pod, Runnable meanwhile) {
    put(pod);
    Instant called = now;
    while (true) {
      Candidates nodes = withGpus();
      Optional<FilterResult> filtered =
          placement.filterOrWait(pod.tracked(), nodes, Duration.between(called, now));
      if (filtered.isPresent()) {
        return describe(filtered.get(), nodes);
      }
      now = now.plusMillis(100);
      meanwhile.run();
    }
  }

  private static Map<String, String> describe(FilterResult filtered, Candidates nodes) {
    Map<String, String> answer = new TreeMap<>();
    for (int place = 0; place < nodes.size(); place++) {
      Rejection rejection = filtered.rejection(place);
      if (rejection != null) {
        answer.put(
            nodes.name(place),
            rejection.refusals().stream().map(it -> it.code().toString()).collect(joining(","))
                + (rejection.awaitsEvictions() ? " until evicted" : ""));
      } else if (filtered.passes(place)) {
        answer.put(nodes.name(place), "passes");
      }
    }
    return answer;
  }

  Map<String, Integer> scores(PodBuilder pod) {
    put(pod);
    Candidates nodes = all();
    Ranking ranking = placement.prioritize(pod.tracked(), nodes).orElseThrow();
    return IntStream.range(0, nodes.size())
        .boxed()
        .collect(Collectors.toMap(nodes::name, ranking::score));
  }

  /**
   * Schedules pods one after another as kube-scheduler does, with a watch that shows none bound.
   */
  List<String> burst(List<PodBuilder> pods) {
    pods.forEach(this::put);
    Fleet snapshot = fleet.snapshot();
    Map<String, Long> free = new TreeMap<>();
    snapshot.nodes().forEach(it -> free.put(it.name(), it.free().totalGpus()));
    List<String> chosen = new ArrayList<>();
    for (PodBuilder builder : pods) {
      TrackedPod pod = builder.tracked();
      long gpus = pod.pod().demand().total();
      Candidates nodes =
          Candidates.named(
              snapshot, free.keySet().stream().filter(it -> free.get(it) >= gpus).toList());
      placement.filter(pod, nodes);
      String node = nodes.name(placement.prioritize(pod, nodes).orElseThrow().winner());
      free.merge(node, -gpus, Long::sum);
      chosen.add(node);
    }
    return chosen;
  }

  /** Runs the preempt verb, with victims that are given by pod name. */
  Map<String, List<String>> preempt(PodBuilder pod, String node, String... victims) {
    put(pod);
    Map<String, List<String>> answer = new HashMap<>();
    placement
        .preempt(
            fleet.snapshot(),
            pod.tracked(),
            Map.of(node, Arrays.stream(victims).map(it -> "uid-" + it).toList()))
        .forEach(
            (name, uids) -> answer.put(name, uids.stream().map(it -> it.substring(4)).toList()));
    return answer;
  }

  List<String> woken() {
    now = now.plusSeconds(1);
    return placement.catchUp(fleet.snapshot()).stream().map(Pod::name).toList();
  }
}
