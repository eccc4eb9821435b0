package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.events.model.EventType;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks the billed time when a watch falls behind, and when etcd is restored from a backup. */
class UnseenTimeTest extends InWorld {
  @Test
  void aWatchThatCatchesUpBillsNothingThatItDidNotSee() {
    String deleted = world.runPod("deleted");
    String lost = world.runPod("lost");
    world.run(10);
    a.watching = false;
    world.run(5);
    world.delete(deleted);
    world.failWithoutTime(lost);
    world.run(40);
    a.watching = true;
    world.settle();

    assertThat(topic.data(EventType.POD_RELEASED))
        .map(data -> data.get("gpuSeconds") + " " + data.get("estimated"))
        .containsExactly("15 false", "9 true");
    assertThat(topic.gaps()).containsExactly("WatchLate");
  }

  @Test
  void aStandbyThatSawTheEndInTimeTellsItInstead() {
    b.start();
    String lost = world.runPod("lost");
    world.run(10);
    a.watching = false;
    world.run(2);
    world.failWithoutTime(lost);
    world.run(4);
    a.watching = true;
    world.settle();

    assertThat(topic.data(EventType.POD_RELEASED))
        .map(data -> data.get("gpuSeconds") + " " + data.get("estimated"))
        .containsExactly("12 false");
    assertThat(topic.gaps()).isEmpty();
  }

  @Test
  void anEstimateReachesAsFarAsAnyPublisherWatched() {
    b.start();
    String uid = world.runPod("job");
    world.run(10);
    a.stop();
    world.run(100);
    b.stop();
    world.delete(uid);
    a.start();
    world.settle();

    assertThat(topic.data(EventType.POD_RELEASED).get(0).get("gpuSeconds").asInt())
        .isBetween(109, 110);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatFollowsARestoreIsToldThoughItsVersionsAreOld(boolean whileStopped) {
    b.start();
    world.run(5);
    Runnable restore = world.backUp();
    String undone = world.runPod("undone");
    IntStream.range(0, 50).forEach(i -> shortLife("p" + i));
    if (whileStopped) {
      world.replicas.forEach(Replica::stop);
    }
    restore.run();
    String listed = world.runPod("listed");
    world.replicas.forEach(whileStopped ? Replica::start : Replica::relist);
    String brief = shortLife("brief");
    world.settle();

    assertThat(topic.podEvents(undone)).containsExactly("observed", "placed", "released*");
    assertThat(topic.podEvents(listed)).containsExactly("observed*", "placed*");
    assertThat(topic.podEvents(brief)).isEqualTo(WHOLE);
    assertThat(topic.gaps())
        .containsOnlyOnce("ClusterRestored")
        .doesNotContain("NotRunning", "WatchExpired");
    assertThat(world.replicas).allMatch(replica -> replica.outbox.backlog().depth() == 0);
  }
}
