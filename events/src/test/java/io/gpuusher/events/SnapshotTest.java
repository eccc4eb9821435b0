package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.events.model.EventType;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Checks that the publisher sends a snapshot of the running pods whenever the topic may lack their
 * placed events.
 */
class SnapshotTest extends InWorld {
  @Test
  void thereIsOneADayAndOneAfterEachLossThatTheLastDoesNotCover() {
    world.runPod("long");
    shortLife("brief");
    world.run(10);
    assertThat(snapshots()).isEmpty();

    world.pass(Duration.ofDays(1));
    world.run(10);
    topic.start = 3;
    world.run(10);
    assertThat(snapshots()).containsExactly(List.of("long"));

    topic.start = topic.records.size();
    world.run(10);
    assertThat(snapshots()).containsExactly(List.of("long"), List.of("long"));
  }

  @Test
  void manyPodsComeInPartsThatKafkaTakes() {
    IntStream.range(0, 25).forEach(i -> world.runPod("p" + i));
    world.run(1);
    topic.rejects = body -> body.length() > 5000;
    topic.start = 1;
    world.run(5);

    assertThat(snapshots()).map(List::size).containsExactly(10, 10, 5);
    assertThat(topic.data(EventType.STREAM_SNAPSHOT))
        .map(data -> data.get("last").asBoolean())
        .containsExactly(false, false, true);
  }

  @Test
  void aTopicThatWasReplacedWhileNoReplicaRanIsToldOnce() {
    world.runPod("long");
    world.run(5);
    a.stop();
    topic.id = "second";
    topic.records.clear();
    b.start();
    world.settle();
    b.stop();
    b.start();
    world.settle();

    assertThat(topic.gaps()).containsOnlyOnce("TopicLost");
    assertThat(snapshots()).isNotEmpty().containsOnly(List.of("long"));
  }

  private List<List<String>> snapshots() {
    return topic.data(EventType.STREAM_SNAPSHOT).stream()
        .map(
            data ->
                data.get("pods").valueStream().map(pod -> pod.at("/pod/name").asString()).toList())
        .toList();
  }
}
