package io.gpuusher.app.explain;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.app.Main;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Checks the exit statuses and counts that a CI pipeline relies on, with files in place of a
 * cluster.
 */
class PipelineTest {
  private static final String NODE =
      """
      ---
      kind: Node
      metadata:
        name: %s
        labels: {pool: %s, nvidia.com/gpu.product: %s, nvidia.com/cuda.driver-version.major: "550"}
      spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
      status: {allocatable: {nvidia.com/gpu: "8", cpu: "64"}}
      """;
  private static final String NODES =
      NODE.formatted("a", "big", "NVIDIA-H100-80GB-HBM3")
          + NODE.formatted("b", "big", "NVIDIA-H100-80GB-HBM3")
          + NODE.formatted("c", "small", "Tesla-T4")
          + "---\n{kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}\n";
  private static final String BUSY =
      "---\n{kind: Pod, metadata: {name: busy}, spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}\n";

  /** A pod template of which two pods fit, one on each H100 node. */
  private static final String BIG =
      "{metadata: {annotations: {gpu-usher.io/features: bf16}}, spec: {containers: [{image: app, resources: {limits: {nvidia.com/gpu: 8}}}]}}";

  @TempDir Path folder;

  private record Run(int status, String out, String err) {
    List<String> values(String key) {
      return Json.read(out).node().findValuesAsString(key);
    }
  }

  private Run usher(String manifest, String more, String line) throws IOException {
    Files.writeString(folder.resolve("work.yaml"), manifest.replace("BIG", BIG));
    Files.writeString(folder.resolve("cluster.txt"), NODES + more.replace("BIG", BIG));
    var out = new StringWriter();
    var err = new StringWriter();
    int status =
        Main.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.of((line + " --no-lookups --nodes @cluster.txt").split(" ", -1))
                .map(word -> word.replace("@", folder + "/"))
                .toArray(String[]::new));
    return new Run(status, out.toString(), err.toString().replace(folder + "/", ""));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      Deployment      | {replicas: 2, template: BIG}                             | 2   | 2   | 0
      Deployment      | {replicas: 0, template: BIG}                             | 0   | 0   | 0
      StatefulSet     | {replicas: 2147483647, template: BIG}                    | 2147483647 | 2 | 1
      Job             | {parallelism: 3, template: BIG}                          | 3   | 2   | 1
      Job             | {parallelism: 3, completions: 2, template: BIG}          | 2   | 2   | 0
      CronJob         | {jobTemplate: {spec: {parallelism: 3, template: BIG}}}   | 3   | 2   | 1
      JobSet          | {jobs: [{replicas: 2, template: {spec: {parallelism: 2, template: BIG}}}]} | 4 | 2 | 1
      PyTorchJob      | {m: {replicas: 1, template: BIG}, w: {replicas: 2, template: BIG}} | 1 2 | 1 1 | 1
      LeaderWorkerSet | {replicas: 1, g: {size: 2, leaderTemplate: BIG, workerTemplate: BIG}} | 1 1 | 1 1 | 0
      LeaderWorkerSet | {replicas: 2, g: {size: 2, workerTemplate: BIG}}         | 4   | 2   | 1
      Workflow        | {parallelism: 9, steps: [BIG, BIG, BIG]}                 | 1 1 1 | 1 1 1 | 0
      Deployment      | {replicas: 9, template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1, cpu: 30}}}]}}} | 9 | 6 | 1
      DaemonSet       | {template: {metadata: {annotations: {gpu-usher.io/features: bf16}}, spec: {tolerations: [{operator: Exists}], containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}}} | 3 | 2 | 1
      """)
  void judgesReplicasTogether(String kind, String spec, String wanted, String fitting, int status)
      throws IOException {
    Run run = usher("kind: " + kind + "\nspec: " + spec, "", "explain -f @work.yaml -o json");

    assertThat(String.join(" ", run.values("replicas"))).isEqualTo(wanted);
    assertThat(String.join(" ", run.values("replicasThatFit"))).isEqualTo(fitting);
    assertThat(run.status()).isEqualTo(status);
  }

  @Test
  void aFullNodeCountsOnlyWhenAskedAndACordonedOneNever() throws IOException {
    String job = "kind: Job\nmetadata: {name: j}\nspec: {parallelism: 2, template: BIG}";
    String cordoned =
        NODE.formatted("b", "big", "NVIDIA-H100-80GB-HBM3")
            .replace("spec: {", "spec: {unschedulable: true, ");

    assertThat(usher(job, BUSY, "explain -f @work.yaml").out())
        .startsWith(
            "Job default/j fits only in part: there is room for 1 of 2 pods, which would hold 8 GPUs");
    assertThat(usher(job, BUSY, "explain -f @work.yaml --ignore-busy").status()).isZero();
    assertThat(usher(job, cordoned, "explain -f @work.yaml --ignore-busy").status()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spec: {hard: {requests.nvidia.com/gpu: 16}} | | 2
      spec: {hard: {requests.nvidia.com/gpu: 7}}  | | 0
      spec: {hard: {requests.nvidia.com/gpu: 7}, scopes: [Terminating]} | | 2
      spec: {hard: {requests.nvidia.com/gpu: 7}}, metadata: {namespace: other} | | 2
      spec: {hard: {requests.nvidia.com/gpu: 16}}, status: {used: {requests.nvidia.com/gpu: 1}} | | 1
      spec: {hard: {requests.nvidia.com/gpu: 16}}, status: {used: {requests.nvidia.com/gpu: 1}} | ' --ignore-busy' | 2
      """)
  void aQuotaCountsInTheClusterAndInTheManifest(String quota, String flag, int fitting)
      throws IOException {
    String object = "\n---\n{kind: ResourceQuota, " + quota + "}\n";
    String job = "kind: Job\nspec: {parallelism: 2, template: BIG}";
    String line = "explain -f @work.yaml -o json" + Objects.toString(flag, "");

    for (Run run : List.of(usher(job + object, "", line), usher(job, object, line))) {
      assertThat(run.values("replicasThatFit")).containsExactly(String.valueOf(fitting));
      assertThat(run.status()).isEqualTo(fitting == 2 ? 0 : 1);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {kind: ClusterServingRuntime, metadata: {name: r}, spec: {containers: [{name: kserve-container, image: 'a:1-cuda13.0'}]}} | {kind: InferenceService, spec: {predictor: {model: {runtime: r, GPU}}}}
      {kind: ServingRuntime, spec: {supportedModelFormats: [{name: f, autoSelect: true}], containers: [{name: kserve-container, image: 'a:1-cuda13.0'}]}} | {kind: InferenceService, spec: {predictor: {model: {modelFormat: {name: f}, GPU}}}}
      {kind: ServingRuntime, metadata: {name: r}, spec: {nodeSelector: {pool: small}, containers: [{name: kserve-container, args: [--dtype]}]}} | {kind: InferenceService, spec: {predictor: {model: {runtime: r, args: [bfloat16], GPU}}}}
      {kind: ClusterTrainingRuntime, metadata: {name: r}, spec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {containers: [{name: node, image: 'a:1-cuda13.0'}]}}}}}]}}}} | {kind: TrainJob, spec: {runtimeRef: {name: r}, trainer: {resourcesPerNode: {limits: {nvidia.com/gpu: 1}}}}}
      {kind: ClusterTrainingRuntime, metadata: {name: r}, spec: {mlPolicy: {numNodes: 25}}} | {kind: TrainJob, spec: {runtimeRef: {name: r}, trainer: {resourcesPerNode: {limits: {nvidia.com/gpu: 1}}}}}
      """)
  void aRuntimeInAnotherFileOfTheFolderCounts(String runtime, String workload) throws IOException {
    String manifest = workload.replace("GPU", "resources: {limits: {nvidia.com/gpu: 1}}");
    assertThat(usher(manifest, "", "explain -f @work.yaml").status()).isZero();

    Files.writeString(folder.resolve("z-runtime.yml"), runtime);

    assertThat(usher(manifest, "", "explain -f @").status()).isOne();
    assertThat(usher(manifest, "", "explain --all -f @z-runtime.yml -f @work.yaml").out())
        .contains("(" + folder + "/work.yaml, line 1, spec.");
  }

  @Test
  void readsAnImageThatIsGivenInParts() throws IOException {
    String service =
        "kind: NIMService\nspec: {image: {repository: a.test/x, tag: 1.0-cuda13.0}, resources: {requests: {nvidia.com/gpu: 1}}}";
    Run run = usher(service, "", "explain -f @work.yaml");

    assertThat(run.status()).isOne();
    assertThat(run.out()).contains("DriverTooOld", "a.test/x:1.0-cuda13.0");
  }

  @ParameterizedTest
  @CsvSource({
    "nvidia.com/gpus, 2",
    "NVIDIA.com/GPU, 2",
    "nvida.com/gpu, 2",
    "nvidia/gpu, 2",
    "gpu, 2",
    "amd.com/gpu, 0",
    "nvidia.com/gpumem, 0",
    "nvidia.com/pgpu, 0"
  })
  void aMisspeltResourceIsBadInputAndAnotherMakersIsNot(String resource, int status)
      throws IOException {
    Run run =
        usher(
            "kind: Pod\nspec: {containers: [{resources: {limits: {" + resource + ": 1}}}]}",
            "",
            "explain -f @work.yaml");

    assertThat(run.status()).isEqualTo(status);
    assertThat(run.err())
        .contains("work.yaml: ", status == 0 ? "note" : "did you mean nvidia.com/gpu?");
  }

  @Test
  void aMissingRuntimeClassFails() throws IOException {
    Run run =
        usher(
            "kind: Pod\nspec: "
                + "{runtimeClassName: kata, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}",
            "",
            "explain -f @work.yaml");

    assertThat(run.status()).isOne();
    assertThat(run.out()).contains("cannot be created: there is no RuntimeClass \"kata\"");
  }

  @Test
  void doctorJudgesTheWorkloadsThatHaveNoPods() throws IOException {
    String small = BIG.replace("spec: {", "spec: {nodeSelector: {pool: small}, ");
    String workloads =
        """
        ---
        {kind: CronJob, metadata: {name: monthly}, spec: {jobTemplate: {spec: {template: %1$s}}}}
        ---
        {kind: Deployment, metadata: {name: idle}, spec: {replicas: 0, template: %1$s}}
        ---
        {kind: Job, metadata: {name: done}, spec: {template: %1$s}, status: {conditions: [{type: Complete, status: "True"}]}}
        ---
        {kind: Deployment, metadata: {name: live}, spec: {template: %1$s}}
        ---
        {kind: Pod, metadata: {name: p, ownerReferences: [{kind: ReplicaSet, name: live-5d}]}, spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}}
        ---
        {kind: StatefulSet, metadata: {name: typo}, spec: {template: %2$s}}
        ---
        {kind: CronJob, metadata: {name: new-cuda}, spec: {jobTemplate: {spec: {template: %3$s}}}}
        """
            .formatted(small, BIG.replace("bf16", "bf61"), BIG.replace("app", "'app:1-cuda12.4'"));
    Files.writeString(folder.resolve("audit.yaml"), "mode: audit");

    Run today = usher("", workloads, "doctor -o json --config @audit.yaml");
    Run later = usher("", workloads, "doctor -o json --what-if-driver 470");

    assertThat(subjects(today, "WorkloadFitsNowhere"))
        .containsExactly("CronJob default/monthly", "Deployment default/idle");
    assertThat(subjects(today, "AnnotationUnreadable")).containsExactly("StatefulSet default/typo");
    assertThat(subjects(later, "DriverWouldBreak")).contains("CronJob default/new-cuda");
  }

  @Test
  void doctorNamesThePodsThatReachGpusWithoutAsking() throws IOException {
    String pod = "---\n{kind: Pod, metadata: {name: %s}, spec: {nodeName: a, %s}}\n";
    String devices = "containers: [{env: [{name: NVIDIA_VISIBLE_DEVICES, value: %s}]}]";
    String pods =
        pod.formatted("head", "runtimeClassName: nvidia, containers: [{name: ray}]")
            + pod.formatted("media", devices.formatted("all"))
            + pod.formatted("hidden", "runtimeClassName: nvidia, " + devices.formatted("void"))
            + pod.formatted("sandboxed", "runtimeClassName: kata, containers: [{name: c}]")
            + pod.formatted(
                "exporter, ownerReferences: [{kind: DaemonSet}]", devices.formatted("all"))
            + pod.formatted("elsewhere", devices.formatted("all"))
                .replace("nodeName: a", "nodeName: cpu");

    assertThat(subjects(usher("", pods, "doctor -o json"), "GpusWithoutRequest"))
        .containsExactlyInAnyOrder("default/head", "default/media");
  }

  private static List<String> subjects(Run run, String code) {
    return Json.read(run.out()).get("findings").items().stream()
        .filter(it -> it.get("code").text().equals(code))
        .flatMap(it -> it.get("subjects").map(Field::text).stream())
        .toList();
  }
}
