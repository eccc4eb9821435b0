package io.gpuusher.core.filter;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.verdict.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Checks on generated fleets that judging by kinds of node agrees with judging every node. */
class NodeKindsTest {
  private static final long GIB = 1L << 30;
  private final Random random = new Random(1);

  private Node node(int index) {
    NodeBuilder node = Fixtures.node("n" + index).gpus(2L * random.nextInt(3));
    if (random.nextInt(4) > 0) {
      node = random.nextBoolean() ? node.t4() : node.a100();
    }
    if (random.nextInt(4) == 0) {
      node.taint("team", "a", "NoSchedule");
    }
    return node.label("zone", "z" + random.nextInt(2))
        .allocatable(8000, (7 + random.nextInt(3)) * GIB)
        .build();
  }

  private PodBuilder pod(String name) {
    return Fixtures.pod(name)
        .gpus(1 + random.nextInt(3))
        .requests(3000L * random.nextInt(4), 3L * random.nextInt(4) * GIB);
  }

  private PodBuilder constrained(PodBuilder pod) {
    var notFirst = Requirement.notIn(Requirement.NODE_NAME, List.of("n0", "n1"));
    return switch (random.nextInt(6)) {
      case 0 -> pod.needs("features", "bf16");
      case 1 -> pod.needs("interconnect", "nvlink");
      case 2 -> pod.on("n" + random.nextInt(9));
      case 3 ->
          pod.constraints(
              new NodeConstraints(Map.of("zone", "z0"), List.of(), List.of(), false, false));
      case 4 ->
          pod.constraints(
              NodeConstraints.NONE.with(
                  List.of(new SelectorTerm(List.of(), List.of(notFirst))), List.of()));
      default -> pod;
    };
  }

  @Test
  void everyNodeGetsTheVerdictOfItsOwnCheckWhileTheFleetChanges() {
    var builder = new FleetBuilder(Catalogue.BUILT_IN);
    int shared = 0;
    for (int round = 0; round < 300; round++) {
      int index = random.nextInt(60);
      if (random.nextInt(10) == 0) {
        builder.removeNode("n" + index);
      } else if (round < 100 || random.nextBoolean()) {
        builder.putNode(node(index));
      } else {
        builder.putPod(pod("running-" + round).on("n" + index).tracked());
      }
      Fleet fleet = builder.snapshot();
      PodInfo pod = PodInfo.of(fleet, constrained(pod("p")).tracked());
      var filter = new NodeFilter();

      Map<String, Verdict> byKind = new HashMap<>();
      for (NodeFilter.Judged judged : filter.checkAll(pod, fleet)) {
        judged.nodes().forEach(node -> byKind.put(node.name(), judged.verdict()));
        shared += judged.nodes().size() - 1;
      }

      assertThat(byKind)
          .as("round " + round)
          .isEqualTo(
              fleet.nodes().stream()
                  .collect(Collectors.toMap(NodeState::name, it -> filter.check(pod, it, fleet))));
      for (NodeFilter.Judged judged : filter.checkAllDecisively(pod, fleet)) {
        assertThat(judged.nodes())
            .allMatch(
                it -> filter.check(pod, it, fleet).decisive().equals(judged.verdict().decisive()));
      }
      Predicate<NodeState> fits = it -> filter.fitsWhenEmpty(pod, it, fleet);
      assertThat(NodeFilter.representatives(pod, fleet).anyMatch(fits))
          .as("round " + round)
          .isEqualTo(fleet.gpuNodes().anyMatch(fits));
    }
    assertThat(shared).as("nodes that were not checked themselves").isGreaterThan(1000);
  }
}
