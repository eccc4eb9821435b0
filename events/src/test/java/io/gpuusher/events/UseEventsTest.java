package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.events.model.EventType;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** Tests the figures of use in {@code pod.released}. */
class UseEventsTest extends InWorld {
  private String uid;
  private Instant placed;

  @BeforeEach
  void placeAPodWithTwoGpus() {
    uid = world.create(Fixtures.pod("job").gpus(2));
    placed = world.now().truncatedTo(ChronoUnit.SECONDS);
    world.bind(uid, "a100");
    world.run(1);
  }

  private void report(String holderUid, CardUse... cards) {
    Device[] devices = new Device[cards.length];
    Arrays.setAll(
        devices,
        at ->
            PodEventsTest.device(at, "default/job", holderUid)
                .withUse(new UseReport(cards[at], "", "", 0)));
    world.put(
        Fixtures.node("a100").a100().gpus(Math.max(1, cards.length)).devices(devices).build());
    world.run(1);
  }

  private static CardUse busy(long peakMiB, long idleSeconds) {
    return new CardUse(peakMiB, false, false, null, null, idleSeconds);
  }

  private CardUse idle(int sinceMinute, int seenMinute) {
    return new CardUse(
        1024,
        false,
        false,
        placed.plusSeconds(sinceMinute * 60L),
        placed.plusSeconds(seenMinute * 60L),
        0);
  }

  private void passUntil(int minute) {
    world.pass(Duration.between(world.now(), placed.plusSeconds(minute * 60L)));
  }

  private String releasedUse() {
    ObjectNode data = (ObjectNode) topic.data(EventType.POD_RELEASED).get(0).deepCopy();
    return data.retain("peakMemoryMiB", "peakProvisional", "idleGpuSeconds").toString();
  }

  private String finishAt(int minute) {
    passUntil(minute);
    world.finish(uid, "Succeeded");
    world.settle();
    return releasedUse();
  }

  @Test
  void aPodThatWasNeverMeasuredHasNoFigures() {
    assertThat(finishAt(60)).isEqualTo("{}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "still names the pod",
        "names a successor",
        "is withdrawn",
        "is gone with its node"
      })
  void theFiguresAreTheSameWhetherAtTheEndTheReport(String state) {
    report(uid, busy(20_480, 900), idle(20, 50));
    switch (state) {
      case "names a successor" -> report("other", busy(70_000, 0), busy(70_000, 0));
      case "is withdrawn" -> report(uid);
      case "is gone with its node" -> world.removeNode("a100");
      default -> {}
    }

    assertThat(finishAt(60))
        .isEqualTo("{\"peakMemoryMiB\":20480,\"idleGpuSeconds\":" + (900 + 40 * 60) + "}");
  }

  @Test
  void aRestartedReplicaRemembersFiguresThatTheNodeNoLongerShows() {
    report(uid, busy(20_480, 900), idle(20, 50));
    report(uid);
    a.kill();
    a.start();
    world.settle();

    assertThat(finishAt(60))
        .isEqualTo("{\"peakMemoryMiB\":20480,\"idleGpuSeconds\":" + (900 + 40 * 60) + "}");
  }

  @Test
  void idleTimeEndsWhereADeadAgentLastConfirmedIt() {
    report(uid, busy(1024, 0), idle(20, 50));

    assertThat(finishAt(600))
        .isEqualTo("{\"peakMemoryMiB\":1024,\"idleGpuSeconds\":" + 30 * 60 + "}");
  }

  @Test
  void aWrongClockCannotMakeAPodIdleForLongerThanItRanAndAPartialPeakIsMarked() {
    report(uid, idle(-600, 50));

    assertThat(finishAt(60))
        .isEqualTo("{\"peakMemoryMiB\":1024,\"peakProvisional\":true,\"idleGpuSeconds\":3600}");
  }

  @ParameterizedTest
  @CsvSource({"2, {}", "7, {\"idleGpuSeconds\":1220}", "500, {\"idleGpuSeconds\":7200}"})
  void aCrashLoopIsIdleWithoutTheAgent(int restarts, String figures) {
    passUntil(60);
    world.crash(uid, restarts);
    world.settle();

    assertThat(releasedUse()).isEqualTo(figures);
  }
}
