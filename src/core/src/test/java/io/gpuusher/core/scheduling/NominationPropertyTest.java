package io.gpuusher.core.scheduling;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSelector;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.Preferences;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Checks nominations on random fleets and queues against a naive model of kube-scheduler, which
 * shares no logic with Usher. The model takes a pod's nominated node if it has one, and otherwise
 * searches and breaks ties at random.
 */
class NominationPropertyTest {
  private static final PlacementSettings ANY_SIZE = new PlacementSettings(0, true, List.of(), 0);
  private static final int SEEDS = 60;

  /** A fleet of this size has enough nodes for the nomination of a pod with a volume. */
  private static final int LARGE = 140;

  @Test
  void everyPodGetsANodeThatTheSchedulerAllowsAndScoresHighest() {
    int nominated = 0;
    int withVolumes = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      var cluster = new Cluster(seed, seed % 20 == 0 ? LARGE : 12 + seed % 8, true);
      List<PodBuilder> queue = cluster.queue(true);
      for (PodBuilder builder : queue) {
        Pod pod = builder.build();
        List<String> allowed = cluster.allowed(pod);
        if (allowed.isEmpty()) {
          break;
        }
        List<String> best = cluster.best(pod, allowed);
        boolean hasNomination = cluster.nominations.containsKey(pod.name());

        assertThat(cluster.schedule(builder)).as("seed %d, %s", seed, pod.name()).isIn(best);

        nominated += hasNomination ? 1 : 0;
        withVolumes += hasNomination && !pod.spec().constraints().volumeClaims().isEmpty() ? 1 : 0;
      }
    }
    assertThat(nominated).isGreaterThan(2 * SEEDS);
    assertThat(withVolumes).isPositive();
  }

  @Test
  void aPodWithoutPreferencesGetsTheNodeOfASearch() {
    int nominated = 0;
    for (int seed = 0; seed < 4; seed++) {
      var nominating = new Cluster(seed, LARGE, true).withSteadyPrices();
      var searching = new Cluster(seed, LARGE, false).withSteadyPrices();

      assertThat(nominating.queue(false).stream().map(nominating::schedule).toList())
          .as("seed %d", seed)
          .isEqualTo(searching.queue(false).stream().map(searching::schedule).toList());

      nominated += nominating.nominations.size();
    }
    assertThat(nominated).isGreaterThan(20);
  }

  /** A random fleet, with the model of the scheduler and the Usher that serves it. */
  private static final class Cluster {
    final Map<String, String> nominations = new HashMap<>();
    private final Random random;
    private final boolean nominates;
    private final Scheduling usher = new Scheduling(ANY_SIZE);
    private final Map<String, Map<String, String>> labels = new TreeMap<>();
    private final Map<String, Long> freeGpus = new HashMap<>();
    private final List<Pod> bound = new ArrayList<>();

    Cluster(int seed, int nodes, boolean nominates) {
      this.random = new Random(seed * 7919L);
      this.nominates = nominates;

      IntStream.range(0, nodes).forEach(at -> addNode("n" + at));
      IntStream.range(0, 12).forEach(at -> addBoundPod("b" + at, "n" + random.nextInt(nodes)));
      usher.fleet.changeVolumes(
          all -> all.withClaim("default/data", "disk").withVolume("disk", List.of(zone("0"))));
    }

    /**
     * Adds so many gated pods that packing keeps its prices for the whole queue. While Usher knows
     * few pods it reprices after each, and a later search would then rank by other prices than the
     * nomination did.
     */
    Cluster withSteadyPrices() {
      IntStream.range(0, LARGE)
          .forEach(at -> usher.put(pod("gated" + at).gpus(1L << (at % 3)).gated()));
      return this;
    }

    private void addNode(String name) {
      Map<String, String> own = new HashMap<>(Map.of("host", name, "pool", oneOf("a", "a", "b")));
      if (random.nextInt(10) > 0) {
        own.put("zone", oneOf("0", "0", "1", "2"));
      }
      NodeBuilder node =
          oneOf(node(name).a100().gpus(4), Scheduling.board(name, Boards.pairs(8)).a100());
      usher.put(node.labels(own));
      labels.put(name, own);
      freeGpus.put(name, node.build().allocatable().totalGpus());
    }

    private void addBoundPod(String name, String node) {
      var deletion = oneOf(null, null, Scheduling.START);
      PodBuilder pod =
          pod(name)
              .gpus(freeGpus.get(node) > 0 ? random.nextInt(2) : 0)
              .namespace(oneOf("default", "default", "other"))
              .label("app", oneOf("web", "web", "db"))
              .on(node)
              .status(new PodStatus("Running", "", null, null, null, null, deletion, null));
      if (pod.build().isGpuPod()) {
        usher.put(pod);
      } else {
        usher.fleet.book(pod.build());
      }
      record(pod.build());
    }

    private void record(Pod pod) {
      bound.add(pod);
      freeGpus.merge(pod.spec().nodeName(), -pod.demand().total(), Long::sum);
    }

    /** Queues two workloads of six pods each. */
    List<PodBuilder> queue(boolean withPreferences) {
      List<PodBuilder> pods = new ArrayList<>();
      for (String app : List.of("web", "db")) {
        var constraints =
            new NodeConstraints(
                oneOf(Map.of(), Map.of("pool", "a")),
                List.of(),
                List.of(),
                withPreferences ? preferences(app) : Preferences.NONE,
                false,
                false,
                labels.size() == LARGE ? oneOf(List.of(), List.of("data")) : List.of(),
                List.of());
        // Links outrank preferences in a search too, so only pods without any get two GPUs.
        long gpus = withPreferences ? 1 : oneOf(1, 2);
        for (int replica = 0; replica < 6; replica++) {
          var created = Scheduling.START.plusSeconds(pods.size());
          pods.add(
              pod(app + replica)
                  .gpus(gpus)
                  .owner("ReplicaSet", app)
                  .label("app", app)
                  .constraints(constraints)
                  .status(new PodStatus("Pending", "", null, created, null, null, null, null)));
        }
      }
      pods.forEach(usher::put);
      return pods;
    }

    private Preferences preferences(String app) {
      var replicas =
          new PodSelector(List.of(new Requirement("app", "In", List.of(app))), List.of(), false);
      return new Preferences(
          oneOf(List.of(), List.of(), List.of(new Preferences.NodeTerm(1, zone(oneOf("0", "1"))))),
          oneOf(List.of("host"), List.of("zone"), List.of("host", "zone")).stream()
              .map(key -> new Preferences.Spread(key, replicas, List.of(), random.nextBoolean()))
              .toList(),
          false);
    }

    /** Schedules and binds one pod, and returns its node. */
    String schedule(PodBuilder builder) {
      Pod pod = builder.build();
      Fleet fleet = usher.fleet.snapshot();
      String nominated = nominations.get(pod.name());
      Candidates offered =
          Candidates.named(fleet, nominated == null ? allowed(pod) : List.of(nominated));
      List<String> passed =
          Arrays.stream(usher.placement.filter(builder.tracked(), offered).passedPositions())
              .mapToObj(offered::name)
              .toList();
      String node = passed.get(0);
      if (passed.size() > 1) {
        var ranking =
            usher
                .placement
                .prioritize(builder.tracked(), Candidates.named(fleet, passed))
                .orElseThrow();
        List<String> best =
            ranking.isDecisive() ? List.of(passed.get(ranking.winner())) : best(pod, passed);
        node = best.get(random.nextInt(best.size()));
      }
      if (nominates) {
        usher
            .placement
            .nominateAfter(pod, fleet)
            .forEach(it -> nominations.put(it.pod().name(), it.node()));
      }
      usher.bind(builder, node);
      record(builder.build());
      return node;
    }

    List<String> allowed(Pod pod) {
      boolean hasVolume = !pod.spec().constraints().volumeClaims().isEmpty();
      return labels.keySet().stream()
          .filter(node -> freeGpus.get(node) >= pod.demand().total() && selects(pod, node))
          .filter(node -> !hasVolume || "0".equals(labels.get(node).get("zone")))
          .toList();
    }

    private boolean selects(Pod pod, String node) {
      return labels
          .get(node)
          .entrySet()
          .containsAll(pod.spec().constraints().selector().entrySet());
    }

    List<String> best(Pod pod, List<String> nodes) {
      long least = nodes.stream().mapToLong(node -> penalty(pod, node)).min().orElseThrow();
      return nodes.stream().filter(node -> penalty(pod, node) == least).toList();
    }

    private long penalty(Pod pod, String node) {
      Preferences preferences = pod.spec().constraints().preferences();
      long penalty = 0;
      for (Preferences.NodeTerm term : preferences.nodes()) {
        String zone = term.term().expressions().get(0).values().get(0);
        penalty += zone.equals(labels.get(node).get("zone")) ? 0 : 3;
      }
      for (Preferences.Spread spread : preferences.spreads()) {
        penalty +=
            spread.isConstraint() && lacksAKey(pod, node)
                ? 1_000
                : bound.stream().filter(other -> counts(pod, spread, node, other)).count();
      }
      return penalty;
    }

    private boolean counts(Pod pod, Preferences.Spread spread, String node, Pod other) {
      String theirs = other.spec().nodeName();
      String domain = labels.get(node).get(spread.topologyKey());
      boolean ignoredByConstraints =
          other.status().deletion() != null || !selects(pod, theirs) || lacksAKey(pod, theirs);
      return domain != null
          && domain.equals(labels.get(theirs).get(spread.topologyKey()))
          && other.namespace().equals(pod.namespace())
          && other.labels().equals(pod.labels())
          && !(spread.isConstraint() && ignoredByConstraints);
    }

    private boolean lacksAKey(Pod pod, String node) {
      return pod.spec().constraints().preferences().spreads().stream()
          .anyMatch(it -> it.isConstraint() && !labels.get(node).containsKey(it.topologyKey()));
    }

    private static SelectorTerm zone(String zone) {
      return new SelectorTerm(List.of(new Requirement("zone", "In", List.of(zone))), List.of());
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
      return choices[random.nextInt(choices.length)];
    }
  }
}
