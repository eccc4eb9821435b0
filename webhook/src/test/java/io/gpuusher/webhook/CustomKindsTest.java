package io.gpuusher.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.workload.PodSet;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Json;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Where the templates of the custom kinds that Kueue manages are found and patched. */
class CustomKindsTest {
  private static final String TEMPLATE =
      """
      {"metadata": {"annotations": {"gpu-usher.io/features": "bf16"}},
       "spec": {"containers": [{"name": "a", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}}""";
  private static final Admission ADMISSION =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);

  /** In {@code spec}, GPU stands for a template that asks for a GPU. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      LeaderWorkerSet | {"leaderWorkerTemplate": {"size": 3, "leaderTemplate": {"spec": {}}, "workerTemplate": GPU}} | /spec/leaderWorkerTemplate/workerTemplate        | 2
      RayCluster      | {"workerGroupSpecs": [{"groupName": "g", "replicas": 2, "numOfHosts": 4, "template": GPU}]}  | /spec/workerGroupSpecs/0/template                | 8
      RayJob          | {"rayClusterSpec": {"headGroupSpec": {"template": GPU}}}                                     | /spec/rayClusterSpec/headGroupSpec/template      | 1
      PyTorchJob      | {"pytorchReplicaSpecs": {"Worker": {"replicas": 3, "template": GPU}}}                        | /spec/pytorchReplicaSpecs/Worker/template        | 3
      MPIJob          | {"mpiReplicaSpecs": {"Launcher": {"template": {"spec": {}}}, "Worker": {"template": GPU}}}   | /spec/mpiReplicaSpecs/Worker/template            | 1
      """)
  void onlyTheGpuTemplateIsPatched(String kind, String spec, String path, int pods) {
    String workload =
        """
        {"metadata": {"name": "w", "labels": {"kueue.x-k8s.io/queue-name": "q"}}, "spec": %s}"""
            .formatted(spec.replace("GPU", TEMPLATE));
    var review =
        new WorkloadReview(kind, "ml", Json.read(workload.getBytes(UTF_8), PodSet.FIELDS), null);

    var templates = review.gpuTemplates(new PodDecoder(GpuResources.DEFAULT), Claims.NONE);
    ReviewResponse reply = review.reply(templates, ADMISSION::decide, Fixtures.fleet(List.of()));

    assertThat(templates).extracting(it -> it.set().pods()).containsExactly(pods);
    JsonNode patch = Json.MAPPER.readTree(reply.response().get("patch").binaryValue());
    assertThat(patch.valueStream().map(it -> it.get("path").asString()))
        .filteredOn(it -> it.startsWith("/spec"))
        .allMatch(it -> it.startsWith(path + "/spec/"))
        .contains(path + "/spec/tolerations", path + "/spec/affinity");
  }
}
