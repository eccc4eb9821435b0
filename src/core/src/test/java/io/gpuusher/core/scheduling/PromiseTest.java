package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.core.scheduling.Scheduling.board;
import static io.gpuusher.core.scheduling.Scheduling.held;
import static io.gpuusher.core.scheduling.Scheduling.linkedPair;
import static io.gpuusher.core.scheduling.Scheduling.running;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.PodStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PromiseTest {
  private final Scheduling stage = new Scheduling(board("pairs", Boards.pairs(4)), node("plain"));

  @Test
  void aPromiseThatDependsOnFreeGpusGetsOneNode() {
    stage.put(board("twin", Boards.pairs(4)));

    assertThat(stage.filter(linkedPair("p")))
        .isEqualTo(Map.of("pairs", "passes", "plain", "FactUnknown"));
    assertThat(stage.filter(linkedPair("q")))
        .isEqualTo(Map.of("pairs", "NodeReserved", "plain", "FactUnknown", "twin", "passes"));
  }

  @Test
  void aSwitchedBoardIsNeverClosed() {
    var boards =
        new Scheduling(board("a", Topology.nvSwitch(8, 18)), board("b", Topology.nvSwitch(8, 18)));

    assertThat(boards.filter(linkedPair("p"))).isEqualTo(Map.of("a", "passes", "b", "passes"));
    assertThat(boards.filter(pod("q"))).isEqualTo(Map.of("a", "passes", "b", "passes"));
  }

  @Test
  void withoutAnAgentTheNodeIsClosedUntilThePodStarts() {
    stage.filter(linkedPair("p"));
    stage.now = stage.now.plus(Duration.ofMinutes(5));
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "NodeReserved");

    stage.bind(linkedPair("p"), "pairs");
    assertThat(stage.filter(pod("q").needs("mode", "warn"))).containsEntry("pairs", "NodeReserved");

    stage.put(running(linkedPair("p"), "pairs"));
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void withAnAgentItIsClosedUntilTheDevicesAreReported() {
    stage.put(board("pairs", Boards.pairs(4)).devices(held("", "", "", "")));
    stage.put(running(linkedPair("p"), "pairs"));
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "NodeReserved");

    stage.put(board("pairs", Boards.pairs(4)).devices(held("p", "p", "", "")));
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void aPodThatNeverStartsDoesNotCloseItsNodeForGood() {
    stage.bind(linkedPair("p"), "pairs");
    stage.now = stage.now.plus(Duration.ofMinutes(3));

    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void aDeletedPodOpensItsNode() {
    stage.filter(linkedPair("p"));
    stage.filter(pod("q"));
    stage.fleet.removePod("uid-p");

    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void aFailedBindingOpensTheNode() {
    stage.filter(linkedPair("p"));
    stage.put(failed(linkedPair("p"), "SchedulerError", "running PreBind plugin"));

    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void aPodWhoseBindingKeepsFailingLetsTheWaitingPodsGoFirst() {
    stage.filter(linkedPair("p"));
    var failing = failed(linkedPair("p"), "SchedulerError", "running PreBind plugin");
    stage.put(failing);
    assertThat(stage.filter(failing)).containsEntry("pairs", "passes");
    assertThat(stage.filter(pod("q"), "pairs")).containsEntry("pairs", "NodeReserved");

    assertThat(stage.filter(failing)).containsEntry("pairs", "NodeReserved");

    assertThat(stage.filter(pod("q"), "pairs")).containsEntry("pairs", "passes");
  }

  @Test
  void theFailureOfAnEarlierAttemptKeepsTheNodeClosedAndALaterOneOpensIt() {
    stage.filter(linkedPair("p"));
    stage.put(failed(linkedPair("p"), "Unschedulable", "Insufficient cpu"));
    stage.woken();
    stage.now = stage.now.plusSeconds(60);
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "NodeReserved");

    stage.put(failed(linkedPair("p"), "Unschedulable", "rejected by a Permit plugin"));
    assertThat(stage.filter(pod("q"))).containsEntry("pairs", "passes");
  }

  @Test
  void aPodThatAnotherReplicaRefusedForAReservationIsWoken() {
    stage.put(
        failed(pod("reserved"), "Unschedulable", "1 node(s) NodeReserved: pod needs free GPUs"));
    stage.put(failed(pod("full"), "Unschedulable", "1 Insufficient nvidia.com/gpu"));
    assertThat(stage.woken()).isEmpty();

    stage.now = stage.now.plusSeconds(15);
    assertThat(stage.woken()).containsExactly("reserved");
    assertThat(stage.woken()).isEmpty();
  }

  private static PodBuilder failed(PodBuilder pod, String reason, String message) {
    var condition = new PodStatus.Scheduled(false, reason, message, null);
    return pod.status(new PodStatus("Pending", "", condition, null, null, null, null, null));
  }

  @Test
  void aRetryIsNotBlockedByItsOwnPromise() {
    stage.filter(linkedPair("p"));

    assertThat(stage.filter(linkedPair("p"))).containsEntry("pairs", "passes");
  }

  @Test
  void unboundPodsCountAgainstEveryNodeThatPassedThem() {
    for (String name : List.of("x", "y")) {
      stage.filter(pod(name));
    }
    assertThat(stage.filter(linkedPair("p"))).containsEntry("pairs", "NodeReserved");
    assertThat(stage.woken()).isEmpty();

    stage.bind(pod("x"), "plain");
    assertThat(stage.woken()).containsExactly("p");
    assertThat(stage.woken()).isEmpty();
    assertThat(stage.filter(linkedPair("p"))).containsEntry("pairs", "passes");
  }

  @Test
  void aPodRefusedOnAStaleViewIsWoken() {
    stage.filter(pod("p").needs("features", "bf16"));
    assertThat(stage.woken()).isEmpty();

    stage.put(node("plain").a100());
    assertThat(stage.woken()).containsExactly("p");
  }

  @Test
  void aPodThatTheWatchNeverShowsIsForgotten() {
    stage.placement.filter(pod("ghost").tracked(), stage.all());
    assertThat(stage.placement.podsInFlight()).isOne();

    stage.now = stage.now.plusSeconds(10);
    stage.woken();
    assertThat(stage.placement.podsInFlight()).isZero();
  }
}
