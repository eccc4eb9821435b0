package io.gpuusher.insight.explain;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.insight.explain.Explaining.EXPLAINER;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.format.yaml.Documents;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@EnabledIf(Corpus.PRESENT)
class RealManifestsTest {
  private static final Fleet FLEET =
      Fixtures.fleet(
          List.of(
              node("new").h100().gpus(8).driver("570.86.15").allocatable(200_000, 2L << 40).build(),
              node("old").t4().gpus(8).driver("525.60.13").allocatable(200_000, 2L << 40).build(),
              node("mig").a100().gpus(0).gpus("nvidia.com/mig-1g.5gb", 7).build()));

  /** For each GPU template: kind, GPUs, needs, and the nodes that fit. */
  private static final String EXPECTED =
      """
      aibrix-affinity-init-deployment: Deployment 1 [a GPU that runs kernels for 7.0;7.5;8.0;8.6;8.9;9.0, CUDA 12.1, \
      23.1Gi of GPU memory] []
      eks-gpu-init-container: Deployment 1 [] [new, old]
      eks-pytorchjob: PyTorchJob 1 [a large GPU, since its model cannot be sized] []
      eks-visible-devices-deployment: Deployment 1 [CUDA 12.5, a large GPU, since its model cannot be sized] [new, old]
      gke-dra-deployment: Deployment 1 [] []
      gke-kueue-job: Job 1 [] []
      gke-nccl-pods: Pod 4 [] []; Pod 4 [] []
      gke-statefulset: StatefulSet 1 [] []
      hami-visible-devices-no-resource:
      homelab-ollama-statefulset: StatefulSet 1 [a GPU that runs kernels for 5.0+PTX, CUDA 12.0, \
      a large GPU, since its model cannot be sized] [new, old]
      instaslice-mig-multicontainer: Deployment 2 [CUDA 12.4] [mig]
      k3d-runtimeclass-pod: Pod 1 [] [new, old]
      k8s-vllm-deployment: Deployment 1 [compute capability 8.0 for bf16, a GPU that runs kernels for \
      7.0;7.5;8.0;8.9;9.0;10.0;12.0, CUDA 12.8, 1.9Gi of GPU memory, 3.0Gi of GPU memory] [new, old]
      kai-pytorchjob: PyTorchJob 1 [] [new, old]; PyTorchJob 1 [] [new, old]
      kserve-inferenceservice: InferenceService 1 [a large GPU, since its model cannot be sized] []
      kserve-nodename: InferenceService 1 [a large GPU, since its model cannot be sized] [new, old]
      kubeflow-mpijob: MPIJob 1 [] [new, old]
      kubeflow-trainjob: TrainJob 1 [] [new, old]
      kuberay-raycluster: RayCluster 4 [CUDA 12.6] [new, old]
      kuberay-rayservice: RayService 8 [compute capability 7.5, CUDA 12.8, 46.3Gi of GPU memory, \
      separate GPUs] [new, old]
      lws-vllm: LeaderWorkerSet 8 [compute capability 8.0 for bf16, a GPU that runs kernels for \
      7.0;7.5;8.0;8.6;8.9;9.0, CUDA 12.1, 47.8Gi of GPU memory, 59.0Gi of GPU memory, separate GPUs] [new]; \
      LeaderWorkerSet 8 [a GPU that runs kernels for 7.0;7.5;8.0;8.6;8.9;9.0, CUDA 12.1, \
      a large GPU, since its model cannot be sized] [new, old]
      nvidia-deployment: Deployment 1 [] []
      nvidia-dra-pod: Pod 1 [] []
      nvidia-gfd-daemonset-three-terms:
      nvidia-job: Job 1 [CUDA 11.7] [new, old]
      nvidia-mig-pod: Pod 1 [CUDA 12.5] []
      nvidia-pod: Pod 1 [CUDA 12.5] [new]
      vllm-sidecar-deployment: Deployment 1 [compute capability 8.0 for bf16, 6.4Gi of GPU memory, 7.8Gi of GPU \
      memory] [new, old]
      """;

  static List<String> files() {
    return Corpus.names("manifests");
  }

  private static String facts(String text) {
    return Explaining.explain(text, FLEET).workloads().stream()
        .map(
            report ->
                "%s %d %s %s"
                    .formatted(
                        report.kind(),
                        report.pod().demand().total(),
                        report.needs().all().stream().map(need -> need.condition().what()).toList(),
                        report.nodes().stream()
                            .filter(Scored::fits)
                            .map(Scored::name)
                            .sorted()
                            .toList()))
        .collect(joining("; "));
  }

  @Test
  void everyFileGivesItsFacts() {
    assertThat(
            files().stream()
                .map(
                    file ->
                        (file.replace(".yaml", ": ") + facts(Corpus.read("manifests/" + file)))
                            .strip()))
        .containsExactlyElementsOf(EXPECTED.lines().toList());
  }

  @ParameterizedTest
  @MethodSource("files")
  void rewritingChangesOnlyAffinityAndTolerations(String file) {
    String text = Corpus.read("manifests/" + file);

    String rewritten = EXPLAINER.rewrite(Explaining.manifest(text), FLEET);

    assertThat(facts(rewritten)).isEqualTo(facts(text));
    assertThat(rest(rewritten)).isEqualTo(rest(text));
    assertThat(
            Explaining.explain(rewritten, FLEET).workloads().stream()
                .flatMap(it -> it.changes().stream()))
        .noneMatch(change -> change.startsWith("affinity") || change.startsWith("toleration"));
  }

  private static List<JsonNode> rest(String text) {
    List<JsonNode> roots = Documents.parse(text).stream().map(it -> it.root().node()).toList();
    for (JsonNode root : roots) {
      for (String key :
          List.of(
              "runtimePatches", "affinity", "tolerations", "explain.gpu-usher.io/added-affinity")) {
        root.findParents(key).forEach(parent -> ((ObjectNode) parent).remove(key));
      }
      root.findParents("annotations").stream()
          .filter(parent -> parent.get("annotations").isEmpty())
          .forEach(parent -> ((ObjectNode) parent).remove("annotations"));
    }
    return roots;
  }
}
