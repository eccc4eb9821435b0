package io.gpuusher.events;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * Checks the stream's guarantees in seeded runs of a busy cluster and two replicas with random
 * faults.
 */
class RandomFaultsTest {
  private static final int SEEDS = Integer.getInteger("usher.seeds", 5);
  private static final int BACK_TO_BACK_GAPS = 28;
  private static final int LIST_AT_CHECKPOINT = 19;
  private static final int STEPS = 80;
  private static final List<String> ORDER =
      List.of("observed", "unschedulable", "placed", "released", "cancelled");

  /** What really happened to each pod, and when. */
  private final Map<String, Map<String, Instant>> truth = new LinkedHashMap<>();

  private World world;
  private Replica a;
  private Replica b;
  private Random random;

  static IntStream seeds() {
    return IntStream.concat(IntStream.range(0, SEEDS), IntStream.of(BACK_TO_BACK_GAPS)).distinct();
  }

  @BeforeEach
  void begin(@TempDir Path folder) {
    world = new World(folder);
    a = world.replica("a").start();
    b = world.replica("b").start();
    world.replicas.forEach(replica -> replica.confirmationLag = Duration.ofSeconds(1));
    world.run(5);
  }

  @AfterEach
  void end() {
    world.close();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void rollingRestartsAndOutagesOfKafkaLeaveNoGapAndNoRepeat(int seed) {
    run(
        seed,
        () -> {
          if (!a.isUp() || !b.isUp()) {
            (a.isUp() ? b : a).start();
            world.run(3);
          } else {
            pick().stop();
          }
        },
        // A backlog may hold gaps that only the other replica can fill, so both are there for it.
        () -> {
          world.replicas.stream().filter(replica -> !replica.isUp()).forEach(Replica::start);
          world.run(15);
        });

    assertThat(world.topic.repeats()).isZero();
    assertThat(world.topic.gaps()).isEmpty();
    truth.forEach(
        (uid, verbs) -> assertThat(told(uid)).as(uid).containsExactlyElementsOf(verbs.keySet()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void whateverBefallsOneReplicaNothingThatTheOtherSawIsLost(int seed) {
    run(seed, () -> harm(a, true), () -> {});

    assertThat(world.topic.gaps()).isEmpty();
    truth.forEach(
        (uid, verbs) -> assertThat(told(uid)).as(uid).containsExactlyElementsOf(verbs.keySet()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void withDisksKeptEveryPlacementIsReleasedAndNoLossIsSilent(int seed) {
    run(seed, () -> harm(pick(), false), () -> {});

    truth.forEach(
        (uid, verbs) -> {
          List<String> told = told(uid);
          assertThat(told)
              .as(uid)
              .isSubsetOf(verbs.keySet())
              .isSortedAccordingTo(Comparator.comparingInt(ORDER::indexOf));
          assertThat(told.contains("released")).as(uid).isEqualTo(told.contains("placed"));
          verbs.forEach(
              (verb, time) ->
                  assertThat(told.contains(verb) || isInGaps(time, time))
                      .as("%s %s", uid, verb)
                      .isTrue());
        });
    for (JsonNode release : world.topic.data(EventType.POD_RELEASED)) {
      Instant billed = Instant.parse(release.get("releasedAt").asString());
      Instant ended = truth.get(release.at("/pod/uid").asString()).get("released");
      assertThat(billed).as("%s", release).isBeforeOrEqualTo(ended);
      Instant unbilled = billed.plusSeconds(1);
      assertThat(ended.isBefore(unbilled) || isInGaps(unbilled, ended))
          .as("%s until %s", release, ended)
          .isTrue();
    }
  }

  /**
   * A replica that was down or behind during a restore of etcd does not know that resource versions
   * went back.
   */
  @ParameterizedTest
  @MethodSource("restoreSeeds")
  void everyPlacementIsReleasedThoughOneReplicaMissedWhatARestoreUndid(int seed) {
    random = new Random(seed);
    busy(5);
    Replica behind = pick();
    Runnable restore = world.backUp();
    Set<String> backedUp = Set.copyOf(world.pods.keySet());
    busy(random.nextInt(3));
    behind.kill();
    busy(1 + random.nextInt(15));
    world.topic.down = random.nextBoolean();
    busy(random.nextInt(5));

    restore.run();
    world.pass(Duration.ofSeconds(5));
    List<Replica> returning = new ArrayList<>(world.replicas);
    Collections.shuffle(returning, random);
    returning.forEach(replica -> replica.watching = false);
    for (Replica replica : returning) {
      backedUp.stream().sorted().filter(world.pods::containsKey).limit(1).forEach(world::delete);
      IntStream.range(0, random.nextInt(15)).forEach(i -> world.runPod("after" + world.version));
      if (replica.isUp()) {
        replica.relist();
      } else {
        replica.start();
      }
      world.run(random.nextInt(3));
    }
    world.topic.down = false;
    world.run(random.nextInt(10));
    List.copyOf(world.pods.keySet()).forEach(world::delete);
    world.run(120);

    assertThat(uidsOf(EventType.POD_RELEASED)).containsAll(uidsOf(EventType.POD_PLACED));
    assertThat(world.replicas).allMatch(replica -> replica.outbox.backlog().depth() == 0);
  }

  static IntStream restoreSeeds() {
    return IntStream.concat(IntStream.range(0, SEEDS), IntStream.of(6, 10, LIST_AT_CHECKPOINT))
        .distinct();
  }

  private void busy(int seconds) {
    for (int second = 0; second < seconds; second++) {
      IntStream.range(0, random.nextInt(4)).forEach(i -> world.runPod("p" + world.version));
      world.run(1);
    }
  }

  private List<String> uidsOf(EventType type) {
    return world.topic.data(type).stream().map(it -> it.at("/pod/uid").asString()).toList();
  }

  private void run(int seed, Runnable trouble, Runnable onKafkaBack) {
    random = new Random(seed);
    for (int step = 0; step < STEPS; step++) {
      for (int i = random.nextInt(4); i > 0; i--) {
        change();
      }
      if (random.nextInt(5) == 0) {
        trouble.run();
      }
      if (random.nextInt(12) == 0) {
        world.topic.down = !world.topic.down;
        if (!world.topic.down) {
          onKafkaBack.run();
        }
      }
      Collections.shuffle(world.replicas, random);
      world.run(1);
    }
    world.topic.down = false;
    for (Replica replica : world.replicas) {
      replica.reachesKafka = true;
      if (!replica.isUp()) {
        replica.start();
      } else if (!replica.watching) {
        replica.relist();
      }
    }
    List.copyOf(world.pods.keySet()).forEach(this::delete);
    world.run(120);
    assertThat(world.replicas).allMatch(replica -> replica.outbox.backlog().depth() == 0);
  }

  private void harm(Replica replica, boolean mayLoseDisk) {
    if (!replica.isUp()) {
      replica.start();
    } else if (!replica.watching) {
      replica.relist();
    } else {
      switch (random.nextInt(mayLoseDisk ? 5 : 4)) {
        case 0 -> replica.stop();
        case 1 -> replica.kill();
        case 2 -> replica.watching = false;
        case 3 -> replica.reachesKafka = !replica.reachesKafka;
        default -> replica.killWithDisk();
      }
    }
  }

  private void change() {
    List<String> uids = List.copyOf(world.pods.keySet());
    int choice = random.nextInt(10);
    if (uids.isEmpty() || choice < 3) {
      String uid = world.create("p" + truth.size());
      truth.put(uid, new LinkedHashMap<>(Map.of("observed", world.now())));
    } else if (choice == 3) {
      world.put(Fixtures.node("t4").t4().driver("550.54." + random.nextInt(3)).build());
    } else {
      advance(uids.get(random.nextInt(uids.size())));
    }
  }

  private void advance(String uid) {
    Map<String, Instant> verbs = truth.get(uid);
    if (verbs.size() == 1 && random.nextInt(8) > 0) {
      world.bind(uid, "a100");
      verbs.put("placed", world.now());
    } else if (verbs.size() == 2 && random.nextBoolean()) {
      world.finish(uid, "Succeeded");
      verbs.put("released", world.now());
    } else {
      delete(uid);
    }
  }

  private void delete(String uid) {
    world.delete(uid);
    truth.get(uid).putIfAbsent(truth.get(uid).size() == 1 ? "cancelled" : "released", world.now());
  }

  private Replica pick() {
    return random.nextBoolean() ? a : b;
  }

  /**
   * Returns the pod's published events. An estimated cancellation says only that a pending pod is
   * gone, so it is ignored for a pod that was not really cancelled.
   */
  private List<String> told(String uid) {
    return world.topic.podEvents(uid).stream()
        .filter(verb -> !verb.equals("cancelled*") || truth.get(uid).containsKey("cancelled"))
        .map(verb -> verb.replace("*", ""))
        .toList();
  }

  /** Returns whether the published gap events cover the whole period. */
  private boolean isInGaps(Instant from, Instant to) {
    Instant covered = from;
    for (JsonNode gap :
        world.topic.data(EventType.STREAM_GAP).stream()
            .sorted(Comparator.comparing(RandomFaultsTest::startOf))
            .toList()) {
      Instant end = Instant.parse(gap.get("to").asString());
      if (!startOf(gap).isAfter(covered) && !end.isBefore(covered)) {
        covered = end;
        if (!covered.isBefore(to)) {
          return true;
        }
      }
    }
    return false;
  }

  private static Instant startOf(JsonNode gap) {
    return requireNonNullElse(JsonTrees.instantOrNull(gap.get("from")), Instant.MIN);
  }
}
