package io.gpuusher.core.defrag;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Compares plans on small random fleets with a breadth-first search over every sequence of moves.
 * That search has a model of its own, and shares no code with the planner.
 */
class FewestMovesTest {
  private static final int FLEETS = Integer.getInteger("usher.fleets", 200);
  private static final int CORES = 16;

  private record Host(int gpus, boolean large) {}

  /** A pod on the node with the index {@code node}. One that {@code needsLarge} cannot use a T4. */
  private record Guest(int gpus, int cores, boolean needsLarge, boolean movable, int node) {}

  private record World(List<Host> hosts, List<Guest> guests, Guest waiting) {
    List<Integer> start() {
      return guests.stream().map(Guest::node).toList();
    }

    boolean fits(Guest pod, int node, List<Integer> places) {
      int gpus = hosts.get(node).gpus() - pod.gpus();
      int cores = CORES - pod.cores();
      for (int at = 0; at < guests.size(); at++) {
        gpus -= places.get(at) == node ? guests.get(at).gpus() : 0;
        cores -= places.get(at) == node ? guests.get(at).cores() : 0;
      }
      return gpus >= 0 && cores >= 0 && (hosts.get(node).large() || !pod.needsLarge());
    }
  }

  @Test
  void aPlanIsValidAndHasAsFewMovesAsBruteForceFinds() {
    Map<Integer, Integer> fleetsByMoves = new TreeMap<>();
    int chains = 0;
    for (int seed = 0; seed < FLEETS; seed++) {
      World world = world(new Random(seed));
      Fleet fleet = fleetOf(world);
      List<Plan> plans =
          new Defragmenter(fleet, NeedsResolver.DEFAULT, ClusterDetails.NONE)
              .plan(fleet.waiting())
              .plans();
      int fewest = bruteForce(world);

      assertThat(plans.stream().mapToInt(it -> it.moves().size()).sum())
          .as("seed %d: %s", seed, world)
          .isEqualTo(Math.max(0, fewest));
      for (Plan plan : plans) {
        assertThat(isValid(plan, world)).as("seed %d", seed).isTrue();
        chains += plan.moves().stream().allMatch(it -> it.from().equals(plan.node())) ? 0 : 1;
      }
      fleetsByMoves.merge(fewest, 1, Integer::sum);
    }
    // The fleets must cover the cases: no plan, no need of one, several moves, and chains.
    assertThat(fleetsByMoves).containsKeys(-1, 0, 1, 2, 3);
    assertThat(chains).isPositive();
  }

  private static World world(Random random) {
    List<Host> hosts = new ArrayList<>();
    List<Guest> guests = new ArrayList<>();
    for (int node = 0, nodes = 3 + random.nextInt(2); node < nodes; node++) {
      var host = new Host(random.nextInt(4) == 0 ? 4 : 8, random.nextInt(4) > 0);
      hosts.add(host);
      int gpus = host.gpus();
      int cores = CORES;
      for (int tries = 1 + random.nextInt(3); tries > 0; tries--) {
        var guest =
            new Guest(
                1 + random.nextInt(4),
                1 + random.nextInt(7),
                host.large() && random.nextInt(3) == 0,
                random.nextInt(8) > 0,
                node);
        if (guest.gpus() <= gpus && guest.cores() <= cores) {
          guests.add(guest);
          gpus -= guest.gpus();
          cores -= guest.cores();
        }
      }
    }
    return new World(
        hosts,
        guests,
        new Guest(8 - random.nextInt(3), 1 + random.nextInt(12), random.nextBoolean(), false, -1));
  }

  /**
   * Returns the fewest moves, or -1. A pod moves once at most, and never to the node being cleared.
   */
  private static int bruteForce(World world) {
    return IntStream.range(0, world.hosts().size())
        .map(target -> bruteForce(world, target))
        .filter(moves -> moves >= 0)
        .min()
        .orElse(-1);
  }

  private static int bruteForce(World world, int target) {
    Set<List<Integer>> level = Set.of(world.start());
    for (int moves = 0; !level.isEmpty(); moves++) {
      Set<List<Integer>> next = new HashSet<>();
      for (List<Integer> places : level) {
        if (world.fits(world.waiting(), target, places)) {
          return moves;
        }
        for (int at = 0; at < places.size(); at++) {
          Guest guest = world.guests().get(at);
          for (int to = 0; to < world.hosts().size(); to++) {
            if (guest.movable()
                && places.get(at) == guest.node()
                && to != guest.node()
                && to != target
                && world.fits(guest, to, places)) {
              List<Integer> after = new ArrayList<>(places);
              after.set(at, to);
              next.add(after);
            }
          }
        }
      }
      level = next;
    }
    return -1;
  }

  private static boolean isValid(Plan plan, World world) {
    List<Integer> places = new ArrayList<>(world.start());
    for (Plan.Move move : plan.moves()) {
      int at = index(move.pod().name());
      Guest guest = world.guests().get(at);
      if (!guest.movable()
          || places.get(at) != index(move.from())
          || !world.fits(guest, index(move.to()), places)) {
        return false;
      }
      places.set(at, index(move.to()));
    }
    return world.fits(world.waiting(), index(plan.node()), places);
  }

  private static int index(String name) {
    return Integer.parseInt(name.substring(1));
  }

  private static Fleet fleetOf(World world) {
    List<Node> nodes = new ArrayList<>();
    for (Host host : world.hosts()) {
      var node = Fixtures.node("n" + nodes.size()).gpus(host.gpus()).allocatable(CORES * 1000, 1);
      nodes.add((host.large() ? node.h100() : node.t4()).build());
    }
    List<TrackedPod> pods = new ArrayList<>();
    world.guests().forEach(guest -> pods.add(podOf("p" + pods.size(), guest)));
    pods.add(podOf("waiting", world.waiting()));
    return Fixtures.fleet(nodes, pods.toArray(TrackedPod[]::new));
  }

  private static TrackedPod podOf(String name, Guest guest) {
    return Fixtures.pod(name)
        .gpus(guest.gpus())
        .requests(guest.cores() * 1000L, 0)
        .needs("min-gpu-memory", guest.needsLarge() ? "40Gi" : "8Gi")
        .owner(guest.movable() ? "ReplicaSet" : "Job", name)
        .on(guest.node() < 0 ? "" : "n" + guest.node())
        .tracked();
  }
}
