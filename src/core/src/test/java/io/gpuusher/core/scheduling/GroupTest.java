package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.core.scheduling.Scheduling.running;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.PodGroup;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class GroupTest {
  private static final String SIZE = "leaderworkerset.sigs.k8s.io/size";

  private final Scheduling stage = new Scheduling();

  /** Nodes of four GPUs, named after their clique. */
  private void clique(String name, int nodes, String leaf) {
    for (int at = 0; at < nodes; at++) {
      stage.put(
          node(name + at)
              .gpus(4)
              .label("nvidia.com/gpu.clique", name)
              .label("fabric.topograph.run/tier-0", leaf));
    }
  }

  private static List<PodBuilder> job(String name, int pods) {
    return IntStream.range(0, pods)
        .mapToObj(at -> pod(name + at).gpus(4).owner("Job", name))
        .toList();
  }

  private String cliquesOf(List<PodBuilder> pods) {
    return stage.burst(pods).stream().map(node -> node.substring(0, 1)).collect(joining());
  }

  static Stream<Arguments> kinds() {
    return Stream.of(
        argumentSet("annotation", (Mark) (pod, id) -> pod.needs("group", id)),
        argumentSet("Job", (Mark) (pod, id) -> pod.owner("Job", id)),
        argumentSet("MPIJob", (Mark) (pod, id) -> pod.owner("MPIJob", id)),
        argumentSet("PyTorchJob", label("training.kubeflow.org/job-name")),
        argumentSet("RayCluster", label("ray.io/cluster")),
        argumentSet(
            "JobSet",
            (Mark)
                (pod, id) ->
                    pod.label("jobset.sigs.k8s.io/jobset-name", id)
                        .owner("Job", pod.build().name())),
        argumentSet(
            "LeaderWorkerSet",
            (Mark)
                (pod, id) ->
                    pod.label("leaderworkerset.sigs.k8s.io/name", "set")
                        .label("leaderworkerset.sigs.k8s.io/group-index", id)));
  }

  interface Mark extends BiFunction<PodBuilder, String, PodBuilder> {}

  private static Mark label(String key) {
    return (pod, id) -> pod.label(key, id);
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void recognisesAGroupWithinItsNamespace(Mark mark) {
    String key = PodGroup.keyOf(mark.apply(pod("a"), "one").tracked());

    assertThat(key)
        .isNotNull()
        .isEqualTo(PodGroup.keyOf(mark.apply(pod("b"), "one").tracked()))
        .isNotEqualTo(PodGroup.keyOf(mark.apply(pod("c"), "two").tracked()))
        .isNotEqualTo(PodGroup.keyOf(mark.apply(pod("d").namespace("other"), "one").tracked()));
  }

  @Test
  void replicasOfADeploymentAreNoGroup() {
    assertThat(PodGroup.of(pod("a").owner("ReplicaSet", "web").tracked())).isNull();
  }

  @Test
  void aGroupOfUnknownSizeTakesTheRoomiestClique() {
    clique("a", 3, "x");
    clique("b", 6, "x");
    clique("c", 4, "x");

    assertThat(cliquesOf(job("j", 1))).isEqualTo("b");
  }

  @Test
  void aGroupOfKnownSizeTakesTheTightestCliqueWithRoom() {
    clique("a", 3, "x");
    clique("b", 6, "x");
    clique("c", 4, "x");

    assertThat(cliquesOf(job("j", 4).stream().map(pod -> pod.annotation(SIZE, "4")).toList()))
        .isEqualTo("cccc");
  }

  @Test
  void aGroupTooBigForAnyCliqueStaysUnderOneSwitch() {
    clique("a", 4, "x");
    clique("b", 3, "y");
    clique("c", 3, "y");

    assertThat(cliquesOf(job("j", 5))).isEqualTo("bbbcc");
  }

  @Test
  void groupsThatArriveInterleavedKeepApart() {
    clique("a", 4, "x");
    clique("b", 4, "x");
    List<PodBuilder> first = job("j", 3);
    List<PodBuilder> second = job("k", 3);

    assertThat(
            cliquesOf(
                IntStream.range(0, 6)
                    .mapToObj(
                        at -> (at % 2 == 0 ? first : second).get(at / 2).annotation(SIZE, "3"))
                    .toList()))
        .isEqualTo("ababab");
  }

  @Test
  void aReplacementJoinsTheOthers() {
    clique("a", 8, "x");
    clique("b", 2, "x");
    List<PodBuilder> pods = job("j", 2);
    stage.put(running(pods.get(0), "b0"));

    assertThat(cliquesOf(pods.subList(1, 2))).isEqualTo("b");
  }

  private void mixedFleet() {
    stage.put(node("t4").t4()).put(node("a100").a100()).put(node("h100").h100());
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void withoutFabricLabelsAGroupTakesOneNode(Mark mark) {
    mixedFleet();
    stage.put(node("whole").a100().gpus(4));

    assertThat(
            stage.burst(
                IntStream.range(0, 4).mapToObj(at -> mark.apply(pod("p" + at), "one")).toList()))
        .containsOnly("whole");
  }

  @Test
  void aGroupTooBigForAnyNodeKeepsToOneModelAndZone() {
    mixedFleet();
    for (String name : List.of("x1", "y1", "y2", "y3")) {
      stage.put(node(name).a100().label("topology.kubernetes.io/zone", name.substring(0, 1)));
    }

    assertThat(cliquesOf(job("j", 3).stream().map(pod -> pod.gpus(1)).toList())).isEqualTo("yyy");
  }

  @Test
  void aJobOfOnePodIsPackedLikeAnyPod() {
    stage.put(node("roomy").gpus(8)).put(node("tight").gpus(1));

    assertThat(stage.burst(List.of(pod("p").owner("Job", "once")))).containsExactly("tight");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ReplicaSet", "StatefulSet"})
  void replicasSpanTwoNodesAndThenPack(String kind) {
    List.of("a", "b", "c").forEach(name -> stage.put(node(name).gpus(4)));

    assertThat(
            stage.burst(
                IntStream.range(0, 6).mapToObj(at -> pod("p" + at).owner(kind, "web")).toList()))
        .startsWith("a", "b")
        .containsOnly("a", "b");
  }

  @Test
  void replicasShareANodeWhereNoOtherFitsAsWell() {
    stage.put(node("known").a100().gpus(2)).put(node("unknown").gpus(2));

    assertThat(
            stage.burst(
                Stream.of("p", "q")
                    .map(name -> pod(name).owner("ReplicaSet", "web").args("--dtype", "bf16"))
                    .toList()))
        .containsOnly("known");
  }
}
