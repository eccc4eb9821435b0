package io.gpuusher.core.admission;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.ClusterQueue;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.Queues;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.QueueRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FlavorExclusionsTest {
  private static final Admission ADMISSION =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
  private static final Map<String, String> SMALL = Map.of("size", "small");
  private static final Map<String, String> LARGE = Map.of("size", "large");

  private final List<Node> nodes = new ArrayList<>();
  private final List<ClusterQueue.FlavorQuotas> quotas = new ArrayList<>();
  private Queues queues = Queues.NONE.withLocalQueue("ml/q", "team");

  private static PodBuilder queued() {
    return pod("p").namespace("ml").label(QueueRequest.QUEUE_LABEL, "q");
  }

  private static PodBuilder bf16() {
    return queued().needs("features", "bf16");
  }

  private static PodBuilder doubtedOnT4() {
    return queued()
        .image("vllm/vllm-openai:v0.8.5")
        .args("--model", "/models/Llama-3.1-8B-Instruct");
  }

  private static ClusterQueue.FlavorQuotas quota(String flavor, long gpus) {
    var quota = new ClusterQueue.Quota(gpus, Long.MAX_VALUE, Long.MAX_VALUE);
    return new ClusterQueue.FlavorQuotas(flavor, Map.of(Fixtures.GPU, quota));
  }

  /** Adds a flavor with one node of four GPUs. A negative quota leaves it out of the queue. */
  private void flavor(String name, Map<String, String> labels, boolean isT4, long gpus) {
    var node = node(name).gpus(4).labels(labels);
    nodes.add((isT4 ? node.t4() : node.a100()).build());
    Node sketch = node(name).labels(labels).build();
    queues = queues.withFlavor(name, new ResourceFlavor(name, labels, List.of(), false, sketch));
    if (gpus >= 0) {
      quotas.add(quota(name, gpus));
    }
    queues = queues.withClusterQueue("team", new ClusterQueue("team", "all", List.copyOf(quotas)));
  }

  private NodeConstraints admitted(PodBuilder builder) {
    Fleet fleet = Fixtures.fleet(ClusterFacts.NONE.withQueues(queues), nodes);
    Pod pod = builder.build();
    var decision = (Decision.Admitted) ADMISSION.decide(pod, fleet);
    return decision.mutation().applyTo(pod, fleet.cluster()).spec().constraints();
  }

  private List<String> openTo(PodBuilder pod) {
    NodeConstraints constraints = admitted(pod);
    return queues.allFlavors().stream()
        .filter(it -> it.accepts(constraints))
        .map(ResourceFlavor::name)
        .toList();
  }

  @Test
  void aDoubtedFlavorIsExcludedOnlyIfTheBetterOneHasQuotaAndNodesForAllPods() {
    flavor("a100", LARGE, false, 2);
    flavor("t4", SMALL, true, 8);
    String size = "kueue.x-k8s.io/pod-group-total-count";

    assertThat(openTo(doubtedOnT4().annotation(size, "2"))).containsExactly("a100");
    assertThat(openTo(doubtedOnT4().annotation(size, "3"))).containsExactly("a100", "t4");

    queues =
        queues.withClusterQueue(
            "lender", new ClusterQueue("lender", "all", List.of(quota("a100", 9))));
    assertThat(openTo(doubtedOnT4().annotation(size, "4"))).containsExactly("a100");
    assertThat(openTo(doubtedOnT4().annotation(size, "5"))).containsExactly("a100", "t4");
  }

  @Test
  void aBetterFlavorOfAnotherQueueOrOfAnUnknownQueueExcludesNoDoubtedOne() {
    flavor("a100", LARGE, false, -1);
    flavor("t4", SMALL, true, 8);
    assertThat(openTo(doubtedOnT4())).contains("t4");

    queues = queues.withLocalQueue("ml/q", null);
    assertThat(openTo(doubtedOnT4())).contains("t4");
    assertThat(openTo(bf16())).containsExactly("a100");
  }

  @Test
  void theLastFlavorIsExcludedOnlyByALabelThatNamesItsGpu() {
    flavor("only", Map.of("pool", "gpu"), true, 8);
    assertThat(openTo(bf16())).containsExactly("only");

    flavor("only", Map.of("accelerator", "nvidia-tesla-t4"), true, 8);
    assertThat(openTo(bf16())).isEmpty();
  }

  @Test
  void aPodWhoseFlavorIsChosenElsewhereGetsNoExclusion() {
    flavor("a100", LARGE, false, 8);
    flavor("t4", SMALL, true, 8);

    assertThat(openTo(doubtedOnT4().label("kueue.x-k8s.io/podset", "main"))).contains("t4");
    assertThat(openTo(doubtedOnT4().label(QueueRequest.PREBUILT_WORKLOAD, "w"))).contains("t4");
    assertThat(openTo(doubtedOnT4().needs("mode", "warn"))).contains("t4");
  }

  @Test
  void aFlavorThatOnlyTwoLabelsTogetherSetApartIsExcluded() {
    flavor("a", Map.of("zone", "1", "size", "large"), false, 8);
    flavor("b", Map.of("zone", "2", "size", "small"), false, 8);
    flavor("t4", Map.of("zone", "1", "size", "small"), true, 8);

    assertThat(openTo(bf16())).containsExactly("a", "b");
  }

  @Test
  void whateverTheLabelsNoFlavorAndNoNodeThatFitsIsExcluded() {
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      nodes.clear();
      quotas.clear();
      queues = Queues.NONE.withLocalQueue("ml/q", "team");
      List<String> fit = new ArrayList<>();
      for (int at = 0; at < 4; at++) {
        Map<String, String> labels = new HashMap<>();
        for (String key : List.of("x", "y", "z")) {
          if (random.nextInt(4) > 0) {
            labels.put(key, "v" + random.nextInt(2));
          }
        }
        boolean isT4 = random.nextBoolean();
        flavor("f" + at, labels, isT4, 8);
        if (!isT4) {
          fit.add("f" + at);
        }
      }
      NodeConstraints constraints = admitted(bf16());

      assertThat(openTo(bf16())).as("round " + round).containsAll(fit);
      assertThat(nodes)
          .as("round " + round)
          .allMatch(it -> !fit.contains(it.name()) || constraints.selects(it.name(), it.labels()));
    }
  }
}
