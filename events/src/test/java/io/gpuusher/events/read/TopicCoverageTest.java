package io.gpuusher.events.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.model.SnapshotEvents;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopicCoverageTest {
  private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
  private static final Instant NOW = NOON.plusSeconds(3600);

  private final TopicCoverage coverage = new TopicCoverage();

  @Test
  void aTopicThatHasLostNothingIsBilledWholeUnlessItIsEmpty() {
    assertThat(fault(Instant.MIN, new TopicCoverage.Start(0, null))).contains("holds no events");
    add(GapEvents.event(GapCause.NOT_RUNNING, NOON, NOON), NOON);
    assertThat(fault(Instant.MIN, new TopicCoverage.Start(0, NOON))).isEmpty();
  }

  @Test
  void aPeriodMustNotReachBackBeforeTheFirstThingThatWasWatched() {
    var start = new TopicCoverage.Start(0, NOW);
    Instant longBefore = NOON.minusSeconds(86_400);
    add(new Event(EventType.POD_PLACED, "old", "k", "s", longBefore, true, Json.object()), NOW);
    add(new Event(EventType.NODE_CHANGED, "node", "k", "s", NOON, true, Json.object()), NOW);

    assertThat(fault(NOON.minusSeconds(1), start))
        .isEqualTo(
            "the stream began later, and the topic is complete only from 2026-03-01T12:00:00Z on; give --since 2026-03-01T12:00:00Z or later");
    assertThat(coverage.fault(List.of(start), Instant.MIN, NOON, true, NOW)).isPresent();
    assertThat(fault(NOON, start)).as("though Kafka was down for the first hour").isEmpty();
  }

  @Test
  void thePartitionThatLostTheLatestRecordsDecides() {
    TopicCoverage.Start[] starts = {
      new TopicCoverage.Start(5, NOON),
      new TopicCoverage.Start(9, NOON.plusMillis(60_500)),
      new TopicCoverage.Start(0, NOW)
    };
    snapshot(NOW, 5L, 20L, 0L);

    assertThat(fault(NOON.plusSeconds(60), starts))
        .contains("complete only from 2026-03-01T12:01:01Z on");
    assertThat(fault(NOON.plusSeconds(61), starts)).isEmpty();
  }

  @Test
  void anEmptiedPartitionLostItsRecordsBeforeTheSnapshotThatCoversThem() {
    snapshot(NOON, 7L);
    assertThat(fault(Instant.MIN, new TopicCoverage.Start(7, null)))
        .contains("from 2026-03-01T12:00:00Z on");
  }

  @Test
  void runningPodsNeedASnapshotThatIsNewerThanTheLoss() {
    var start = new TopicCoverage.Start(8, NOON);
    snapshot(NOON, 7L);
    assertThat(fault(NOON, start)).contains("no service has listed the running pods");
    assertThat(coverage.fault(List.of(start), NOON, Instant.MAX, false, NOW)).isEmpty();
    snapshot(NOW, 8L);
    assertThat(fault(NOON, start)).isEmpty();
  }

  @Test
  void aTopicThatReplacesAnotherIsCompleteFromItsFirstRecord() {
    add(GapEvents.event(GapCause.TOPIC_LOST, Instant.EPOCH, NOON), NOON);
    snapshot(NOON, 0L, 0L);
    assertThat(
            fault(Instant.MIN, new TopicCoverage.Start(0, NOW), new TopicCoverage.Start(0, NOON)))
        .contains("from 2026-03-01T12:00:00Z on");
  }

  private String fault(Instant since, TopicCoverage.Start... starts) {
    return coverage.fault(List.of(starts), since, Instant.MAX, true, NOW).orElse("");
  }

  private void snapshot(Instant sent, Long... offsets) {
    add(SnapshotEvents.part(sent, sent, List.of(offsets), 1, true, Json.array()), sent);
  }

  private void add(Event event, Instant sent) {
    coverage.add(ReceivedEvent.parse(event.toJson("/c")).orElseThrow(), sent);
  }
}
