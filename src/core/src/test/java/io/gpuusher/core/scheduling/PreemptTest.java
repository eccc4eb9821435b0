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
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PreemptTest {
  private final PodBuilder urgent = linkedPair("urgent").priority(100);

  /** Returns a full node on which pods a and b hold one NVLink pair, and c and d the other. */
  private static Scheduling fullNode(int... priorities) {
    var stage = new Scheduling(board("n", Boards.pairs(4)).devices(held("a", "b", "c", "d")));
    for (int at = 0; at < 4; at++) {
      stage.put(running(pod("abcd".substring(at, at + 1)).priority(priorities[at]), "n"));
    }
    return stage;
  }

  @Test
  void dropsUnfitAndUnlabelledNodes() {
    var stage = new Scheduling(node("a100").a100(), node("bare"), node("t4").t4());
    PodBuilder pod = pod("p").needs("features", "bf16");

    assertThat(stage.preempt(pod, "t4", "v")).isEmpty();
    assertThat(stage.preempt(pod, "bare", "v")).isEmpty();
    assertThat(stage.preempt(pod, "a100", "v")).isEqualTo(Map.of("a100", List.of("v")));
    assertThat(stage.preempt(pod.needs("mode", "warn"), "t4", "v")).containsKey("t4");
  }

  @Test
  void keepsVictimsThatFreeAPair() {
    assertThat(fullNode(0, 0, 0, 0).preempt(urgent, "n", "c", "d"))
        .containsEntry("n", List.of("c", "d"));
  }

  @Test
  void swapsVictimsForTheCheapestPairAndKeepsThoseWithoutGpus() {
    assertThat(fullNode(1, 9, 2, 3).preempt(urgent, "n", "a", "c", "cpu"))
        .containsEntry("n", List.of("c", "d", "cpu"));
  }

  @Test
  void neverEvictsAnEqual() {
    assertThat(fullNode(1, 100, 2, 100).preempt(urgent, "n", "a", "c")).isEmpty();
  }

  @Test
  void keepsAVictimWhoseCpuIsNeeded() {
    Scheduling stage =
        fullNode(1, 9, 2, 3).put(running(pod("a").priority(1).requests(60_000, 0), "n"));

    assertThat(stage.preempt(urgent.requests(8_000, 0), "n", "a", "c"))
        .containsEntry("n", List.of("c", "d", "a"));
  }

  @Test
  void withoutAnAgentEvictsUntilAPairIsSure() {
    Scheduling stage = fullNode(1, 2, 3, 4).put(board("n", Boards.pairs(4)));

    assertThat(stage.preempt(urgent, "n", "a", "b")).containsEntry("n", List.of("a", "b", "c"));
  }

  @Test
  void victimsCountAsGoneForThatPodAlone() {
    Scheduling stage = fullNode(1, 9, 2, 3);
    stage.preempt(urgent, "n", "a", "c");

    assertThat(stage.filter(linkedPair("other"))).containsEntry("n", "InterconnectTooWeak");
    assertThat(stage.filter(urgent)).containsEntry("n", "passes");
  }

  @Test
  void waitsWithoutEvictingMoreWhileAVictimMayStillBeThere() {
    Scheduling stage = fullNode(1, 9, 2, 3);
    stage.preempt(urgent, "n", "a", "c");
    stage.fleet.removePod("uid-a");
    stage.fleet.removePod("uid-c");
    urgent.status(new PodStatus("Pending", "n", null, null, null, null, null, null));
    stage.put(board("twin", Topology.nvSwitch(2, 12)));
    stage.put(running(pod("x"), "twin"), running(pod("y"), "twin"));

    assertThat(stage.filter(urgent, "n")).containsEntry("n", "NodeReserved until evicted");
    assertThat(stage.preempt(urgent, "twin", "x", "y")).isEmpty();
    assertThat(stage.filter(pod("small"))).containsEntry("n", "NodeReserved");

    stage.fleet.removePod("uid-d");
    assertThat(stage.woken()).containsExactly("urgent");
  }

  @Test
  void evictsNothingWhileTheOtherPairOfANodeMayTurnOutFree() {
    Scheduling stage =
        fullNode(0, 0, 0, 0).put(board("empty", Boards.pairs(4)).devices(held("", "", "", "")));
    stage.bind(linkedPair("first"), "empty");

    assertThat(stage.filter(urgent, "empty")).containsEntry("empty", "NodeReserved");
    assertThat(stage.preempt(urgent, "n", "a", "b")).isEmpty();

    stage.put(board("empty", Boards.pairs(4)).devices(held("first", "first", "", "")));
    assertThat(stage.woken()).containsExactly("urgent");
  }

  @Test
  void aPodThatWasWokenAndFindsTheRoomTakenMayEvict() {
    Scheduling stage = fullNode(0, 0, 0, 0).put(board("empty", Boards.pairs(4)));
    stage.filter(linkedPair("first"));
    stage.filter(urgent, "empty");
    assertThat(stage.preempt(urgent, "n", "a", "b")).isEmpty();
    stage.fleet.removePod("uid-first");
    assertThat(stage.woken()).containsExactly("urgent");

    assertThat(stage.preempt(urgent, "n", "a", "b")).containsKey("n");
  }

  @Test
  void noReservationIsSoLongThatThePodEvictsInstead() {
    Scheduling stage = fullNode(0, 0, 0, 0).put(board("empty", Boards.pairs(4)));
    stage.filter(linkedPair("first"));

    for (int minute = 0; minute < 10; minute++) {
      stage.filter(urgent, "empty");
      assertThat(stage.preempt(urgent, "n", "a", "b")).isEmpty();
      stage.now = stage.now.plusSeconds(60);
    }
  }

  @Test
  void aReservationThatEndsWithinTheAttemptCausesNoEviction() {
    Scheduling stage = fullNode(0, 0, 0, 0).put(board("empty", Boards.pairs(4)));
    stage.filter(linkedPair("first"));
    stage.filter(urgent, "empty");
    stage.fleet.removePod("uid-first");
    assertThat(stage.woken()).containsExactly("urgent");

    assertThat(stage.preempt(urgent, "n", "a", "b")).isEmpty();
  }

  @Test
  void aPodMayEvictOnceTheNodeThatWasReservedIsFull() {
    var stage = new Scheduling(board("n", Boards.pairs(4)));
    PodBuilder pod = pod("urgent").priority(100);
    stage.filter(linkedPair("first"));
    assertThat(stage.filter(pod)).containsEntry("n", "NodeReserved");

    assertThat(stage.preempt(pod, "n", "first")).containsKey("n");
  }

  @Test
  void aPodKeepsItsNominationWhileTheNodeThatItClearedIsReserved() {
    var stage = new Scheduling(board("n", Boards.pairs(4)));
    var refused = new PodStatus.Scheduled(false, "Unschedulable", "", null);
    stage.filter(linkedPair("first"));

    assertThat(
            stage.filter(
                pod("p")
                    .status(new PodStatus("Pending", "n", refused, null, null, null, null, null))))
        .containsEntry("n", "NodeReserved until evicted");
  }
}
