package io.gpuusher.e2e.placement;

import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/** Bursts of pods of one to eight GPUs, with random departures in between. */
final class Churn {
  private static final double LOAD = 0.8;
  private static final double LEAVING = 0.35;
  private static final int[] SIZES = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 4, 4, 4, 8};

  private Churn() {}

  /**
   * Every run offers the same pods. One that is refused is withdrawn before the next burst.
   *
   * @return what the pods of several GPUs were given
   */
  static List<Kubelets.Allocation> run(
      Stage stage, Map<String, Topology> boards, int rounds, UnaryOperator<PodJson> dress) {
    var random = new Random(7);
    int gpus = boards.values().stream().mapToInt(Topology::gpus).sum();
    Map<String, Integer> offered = new LinkedHashMap<>();
    int created = 0;
    try (var kubelets = new Kubelets(stage, boards)) {
      for (int round = 0; round < rounds; round++) {
        List<PodJson> burst = new ArrayList<>();
        while (offered.values().stream().mapToInt(Integer::intValue).sum() < LOAD * gpus) {
          String name = "p" + created++;
          offered.put(name, SIZES[random.nextInt(SIZES.length)]);
          burst.add(dress.apply(PodJson.of(name, offered.get(name))));
        }
        for (JsonNode pod : Pods.burst(stage, burst)) {
          if (Stage.nodeOf(pod).isEmpty()) {
            delete(stage, Pods.name(pod));
          } else {
            kubelets.await(Pods.name(pod));
          }
        }
        for (String name : List.copyOf(offered.keySet())) {
          if (random.nextDouble() < LEAVING) {
            offered.remove(name);
            delete(stage, name);
          }
        }
      }
      return kubelets.history().stream().filter(it -> it.gpus().size() > 1).toList();
    }
  }

  private static void delete(Stage stage, String pod) {
    stage.api().send("DELETE", Api.PODS + "/" + pod + "?gracePeriodSeconds=0", null);
  }
}
