package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.outbox.Backlog;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Checks how a single replica recovers from crashes and outages. */
class RecoveryTest extends InWorld {
  @Test
  void aKillWhileKafkaIsDownLosesNothing() {
    topic.down = true;
    String uid = shortLife("job");
    a.kill();
    topic.down = false;
    a.start();
    world.settle();

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(topic.repeats()).isZero();
  }

  @Test
  void whatHappenedWhileItWasDownIsReconstructed() {
    String waiting = world.create("waiting");
    String deleted = world.runPod("deleted");
    String finished = world.runPod("finished");
    String steady = world.runPod("steady");
    world.run(60);
    a.stop();
    world.pass(Duration.ofMinutes(10));
    world.bind(waiting, "a100");
    world.delete(deleted);
    world.finish(finished, "Succeeded");
    String successor = world.create(Fixtures.pod("deleted").uid("second").on("a100"));
    a.start();
    world.settle();

    assertThat(topic.podEvents(waiting)).containsExactly("observed", "placed*");
    assertThat(topic.podEvents(deleted)).containsExactly("observed", "placed", "released*");
    assertThat(topic.podEvents(finished)).containsExactly("observed", "placed", "released*");
    assertThat(topic.podEvents(steady)).containsExactly("observed", "placed");
    assertThat(topic.podEvents(successor)).containsExactly("observed*", "placed*");
    assertThat(topic.data(EventType.POD_RELEASED))
        .map(
            data ->
                data.get("outcome").asString()
                    + " "
                    + data.get("gpuSeconds")
                    + " "
                    + data.get("estimated"))
        .containsExactly("unknown 60 true", "succeeded 660 false");
    assertThat(topic.gaps()).containsExactly("NotRunning");
    assertThat(topic.repeats()).isZero();
  }

  @Test
  void anExpiredWatchIsAGapAndItsChangesAreReconstructed() {
    String uid = world.runPod("job");
    world.run(100);
    a.watching = false;
    world.run(20);
    world.delete(uid);
    world.put(Fixtures.node("a100").a100().driver("570.86.15").build());
    a.relist();
    world.settle();

    assertThat(topic.podEvents(uid)).containsExactly("observed", "placed", "released*");
    assertThat(topic.data(EventType.POD_RELEASED).get(0).get("gpuSeconds").asInt())
        .isBetween(99, 100);
    assertThat(topic.gaps()).containsExactly("WatchExpired", "NodeWatchExpired");
    assertThat(topic.data(EventType.NODE_CHANGED).get(1).at("/after/driver").asString())
        .isEqualTo("570.86.15");
  }

  @Test
  void anEventThatFailsIsNotOvertakenByTheNextOfItsPod() {
    topic.refuses = body -> body.contains("pod.placed");
    String uid = world.runPod("job");
    world.delete(uid);
    world.run(2);
    assertThat(topic.podEvents(uid)).containsExactly("observed");

    topic.refuses = body -> false;
    world.run(1);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(a.meters.counter("usher.events.failed").count()).isEqualTo(2);
  }

  @Test
  void aLostAnswerGivesARepeatWithTheSameId() {
    topic.losesAnswerTo = body -> true;
    String uid = world.create("job");
    world.run(1);
    topic.losesAnswerTo = body -> false;
    world.run(1);

    assertThat(topic.podEvents(uid)).containsExactly("observed");
    assertThat(topic.repeats()).isEqualTo(1);
  }

  @Test
  void aFullQueueIsAGapAndEveryPlacementIsStillReleased() {
    a.stop();
    a.queue = 5;
    a.start();
    world.settle();
    List<String> uids = IntStream.range(0, 10).mapToObj(i -> world.runPod("p" + i)).toList();
    world.delete(uids.get(0));
    world.settle();

    assertThat(topic.gaps()).containsExactly("NotRunning", "Overloaded");
    assertThat(topic.podEvents(uids.get(0))).containsExactly("observed", "placed", "released*");
    assertThat(topic.podEvents(uids.get(9))).containsExactly("observed*", "placed*");
  }

  @Test
  void nothingIsKeptOfPodsThatAreGone() {
    for (int round = 0; round < 5; round++) {
      for (int i = 0; i < 400; i++) {
        world.delete(world.runPod(round + "-" + i));
      }
      world.run(1);
    }

    assertThat(topic.data(EventType.POD_RELEASED)).hasSize(2000);
    assertThat(a.journal.states()).as("the node").isEqualTo(1);
    assertThat(a.outbox.backlog()).isEqualTo(new Backlog(0, 0, null, false));
  }
}
