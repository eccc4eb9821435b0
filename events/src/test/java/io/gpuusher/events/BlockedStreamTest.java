package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import org.junit.jupiter.api.Test;

/** Checks that neither an oversized record nor a stuck replica can block the event stream. */
class BlockedStreamTest extends InWorld {
  @Test
  void aHugeOwnerIsCutAndThePodIsStillBilled() {
    String uid = world.create(Fixtures.pod("job").owner("Job", "x".repeat(600_000)).on("a100"));
    world.delete(uid);
    world.run(1);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(topic.records).allMatch(event -> event.toString().length() < 2500);
  }

  @Test
  void anEventThatKafkaRefusesIsShortened() {
    topic.rejects = body -> body.contains("x".repeat(200));
    String uid = world.create(Fixtures.pod("job").owner("Job", "x".repeat(250)).on("a100"));
    world.delete(uid);
    world.run(1);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(topic.gaps()).isEmpty();
  }

  @Test
  void oneThatItRefusesInAnyFormBecomesAGap() {
    topic.rejects = body -> body.contains("uid-bad:io.gpuusher.pod.placed");
    String bad = shortLife("bad");
    String good = shortLife("good");

    assertThat(topic.podEvents(bad)).containsExactly("observed", "released");
    assertThat(topic.podEvents(good)).isEqualTo(WHOLE);
    assertThat(topic.gaps()).containsExactly("EventRefused");
  }

  @Test
  void aBrokerThatRefusesEverythingCostsNoEvent() {
    topic.rejects = body -> true;
    String uid = shortLife("job");
    topic.rejects = body -> false;
    world.run(1);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
  }

  @Test
  void aPublisherThatAloneCannotReachKafkaHandsOver() {
    b.start();
    world.run(5);
    a.reachesKafka = false;
    String uid = shortLife("job");
    world.run(15);

    assertThat(topic.podEvents(uid)).isEqualTo(WHOLE);
    assertThat(topic.gaps()).isEmpty();
    assertThat(a.outbox.backlog().depth()).isZero();
  }

  @Test
  void itDoesSoEvenToAStandbyThatSawLessAndSendsTheRestLater() {
    a.reachesKafka = false;
    String early = shortLife("early");
    b.start();
    String late = shortLife("late");
    world.settle();
    assertThat(topic.podEvents(late)).isEqualTo(WHOLE);
    assertThat(topic.gaps()).containsExactly("StoreLost");

    a.reachesKafka = true;
    world.settle();
    assertThat(topic.podEvents(early)).isEqualTo(WHOLE);
  }

  @Test
  void whileKafkaIsDownForAllTheLeaseStays() {
    b.start();
    world.run(5);
    topic.down = true;
    shortLife("job");
    for (int second = 0; second < 60; second++) {
      topic.down = second < 40;
      world.run(1);
      assertThat(a.isPublishing()).isTrue();
    }
  }
}
