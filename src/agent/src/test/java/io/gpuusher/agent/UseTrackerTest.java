package io.gpuusher.agent;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.UseReport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives the tracker as the agent does, with a poll every ten seconds of a simulated clock. */
class UseTrackerTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
  private static final String CARD = "GPU-a";
  private static final Holder TRAINER = new Holder("ml/train", "u1", false);
  private static final Holder SUCCESSOR = new Holder("ml/train", "u2", false);
  private static final Hardware HARDWARE =
      new Hardware(
          List.of(new Gpu(0, CARD, Gpu.Facts.UNKNOWN, "", false)),
          GpuDetails.parse(
              "<uuid>GPU-a</uuid><minor_number>3</minor_number>",
              "GPU 0 (UUID: GPU-a) MIG (UUID: MIG-1)",
              "",
              1),
          "",
          Map.of());

  private final List<Instant> writes = new ArrayList<>();
  private UseTracker tracker = new UseTracker(Map.of(), START);
  private Instant now = START;
  private Map<String, Holder> holders = Map.of();
  private UseReport report = UseReport.NONE;

  @BeforeEach
  void startOnAFreeCard() {
    hold(null);
  }

  private void hold(@Nullable Holder holder) {
    holders = holder == null ? Map.of() : Map.of(CARD, holder);
    report();
  }

  private void report() {
    tracker.setHolders(holders, now);
    UseReport before = report;
    report = tracker.report(now).getOrDefault(CARD, UseReport.NONE);
    tracker.written(now);
    if (!report.equals(before)) {
      writes.add(now);
    }
  }

  private void poll(@Nullable UseReading reading) {
    now = now.plusSeconds(10);
    tracker.record(reading == null ? Map.of() : Map.of(CARD, reading), now);
    report();
  }

  private void run(int minutes, long usedMiB, boolean working) {
    for (int poll = 0; poll < minutes * 6; poll++) {
      poll(new UseReading(usedMiB, working));
    }
  }

  private CardUse use() {
    return requireNonNull(report.current());
  }

  /** Replaces the tracker with one that has only the annotation to go by. */
  private void restartAfter(Duration downtime) {
    var assigned = Set.of(new AssignedDevice(TRAINER.pod(), CARD));
    String annotation =
        DevicesJson.write(
                HARDWARE, assigned, Map.of(TRAINER.pod(), TRAINER.uid()), Map.of(CARD, report))
            .toString();
    now = now.plus(downtime);
    tracker = new UseTracker(DevicesJson.readUse(annotation), now);
    report();
  }

  @Test
  void aCardIsIdleAfterTenQuietMinutesAndItsIdlePeriodsAddUp() {
    hold(TRAINER);
    run(5, 9000, true);
    Instant quiet = now.plusSeconds(10);
    run(10, 9000, false);
    assertThat(use().idleSince()).isNull();

    run(51, 9000, false);
    assertThat(use().idleSince()).isEqualTo(quiet);

    run(6, 9000, true);
    run(9, 9000, false);
    run(6, 9000, true);
    assertThat(use()).isEqualTo(new CardUse(9216, true, false, null, null, 61 * 60 - 10));
  }

  @Test
  void aChangeOfMemoryIsWork() {
    hold(TRAINER);
    for (int round = 0; round < 8; round++) {
      run(8, 900 + 2 * (round % 2), false);
    }

    assertThat(use()).isEqualTo(new CardUse(1024, true, false, null, null, 0));
  }

  @Test
  void aPeakIsProvisionalUntilHalfAnHourOfWorkWasSeen() {
    hold(TRAINER);
    run(120, 4000, false);
    run(29, 4000, true);
    assertThat(use().peakProvisional()).isTrue();

    run(6, 4000, true);
    assertThat(use().peakProvisional()).isFalse();
  }

  @Test
  void aCardThatStaysIdleIsConfirmedOnceAnHour() {
    hold(TRAINER);
    run(30, 4000, false);
    writes.clear();
    run(24 * 60, 4000, false);

    assertThat(writes).hasSize(24);
    assertThat(use().idleSinceAt(now)).contains(START.plusSeconds(10));
    assertThat(use().idleSinceAt(now.plus(Duration.ofHours(2))))
        .as("once the agent is dead")
        .isEmpty();
  }

  @Test
  void timeWithoutReadingsIsNeitherIdleNorEvidenceForThePeak() {
    hold(TRAINER);
    run(40, 4000, true);
    run(30, 4000, false);
    for (int poll = 0; poll < 6 * 60; poll++) {
      poll(null);
    }

    assertThat(use()).isEqualTo(new CardUse(4096, true, false, null, null, 30 * 60 - 10));
  }

  @Test
  void aRestartKeepsThePeakAndOnlyTheConfirmedIdleTime() {
    hold(TRAINER);
    run(40, 9000, true);
    run(100, 2000, false);
    CardUse before = use();
    writes.clear();

    restartAfter(Duration.ofHours(9));
    run(4, 2000, false);
    assertThat(writes).as("the earlier agent may just have written").isEmpty();

    run(2, 2000, false);
    long confirmed = Duration.between(before.idleSince(), before.idleSeenAt()).toSeconds();
    assertThat(confirmed).isBetween(3600L, 6000L);
    assertThat(use()).isEqualTo(new CardUse(9216, true, false, null, null, confirmed));
  }

  @Test
  void aPodThatCameWhileNoAgentRanInheritsNothingAndHasNoWholePeak() {
    hold(TRAINER);
    run(40, 9000, true);
    holders = Map.of(CARD, SUCCESSOR);

    restartAfter(Duration.ofMinutes(1));
    assertThat(report.current()).isNull();

    run(40, 1000, true);
    assertThat(use()).isEqualTo(new CardUse(1024, false, true, null, null, 0));
  }

  @Test
  void aSuccessorStartsAfreshAndTheFinalPeakOfItsPredecessorIsKept() {
    hold(TRAINER);
    run(1, 9000, true);
    run(1, 40_000, true);
    assertThat(use().peakMemoryMiB()).isEqualTo(9216);

    Instant pollBegan = now;
    now = now.plusSeconds(1);
    hold(SUCCESSOR);
    tracker.record(Map.of(CARD, new UseReading(40_000, true)), pollBegan);
    assertThat(report).isEqualTo(new UseReport(null, "", "u1", 40_192));

    run(6, 1000, true);
    assertThat(use().peakMemoryMiB()).isEqualTo(1024);
  }

  @Test
  void aUidThatIsUnknownForAWhileIsNoNewHolder() {
    hold(TRAINER);
    run(1, 9000, true);
    hold(new Holder(TRAINER.pod(), "", false));
    run(6, 1000, true);
    assertThat(use().peakMemoryMiB()).isEqualTo(9216);

    hold(SUCCESSOR);
    assertThat(report.current()).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void useAloneWritesTheNodeAtMostOnceInFiveMinutes(boolean claimed) {
    var random = new Random(7);
    List<Instant> handovers = new ArrayList<>();
    for (int step = 0; step < 2000; step++) {
      if (random.nextInt(8) == 0) {
        hold(random.nextInt(4) == 0 ? null : new Holder("ml/p" + step, "u" + step, claimed));
        // The report names a device plugin's holder, so such a write is not for use alone.
        if (!claimed) {
          handovers.add(now);
        }
      }
      run(
          1 + random.nextInt(7),
          random.nextInt(3) == 0 ? random.nextInt(80_000) : 500,
          random.nextInt(4) == 0);
    }

    writes.removeAll(handovers);
    assertThat(writes).hasSizeGreaterThan(200);
    for (int at = 1; at < writes.size(); at++) {
      assertThat(Duration.between(writes.get(at - 1), writes.get(at)))
          .isGreaterThanOrEqualTo(Duration.ofMinutes(5));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GPU-a, false, true",
    "nvidia3, false, true",
    "gpu-3, true, true",
    "gpu-0, true, false",
    "GPU-a::1, false, false",
    "MIG-1, false, false",
    "gpu-3-mig-9-0-4, true, false"
  })
  void onlyAWholeCardIsMeasured(String deviceId, boolean claimed, boolean measured) {
    var one = new AssignedDevice("ml/a", deviceId, claimed);
    var other = new AssignedDevice("ml/b", deviceId, claimed);

    assertThat(Holder.byCard(HARDWARE, Set.of(one), Map.of()))
        .isEqualTo(measured ? Map.of(CARD, new Holder("ml/a", "", claimed)) : Map.of());
    assertThat(Holder.byCard(HARDWARE, Set.of(one, other), Map.of())).as("when shared").isEmpty();
  }
}
