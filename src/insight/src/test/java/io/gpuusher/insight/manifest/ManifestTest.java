package io.gpuusher.insight.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.format.yaml.TextFiles;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestTest {
  private static final String CONTAINERS =
      "containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: 2}}}]";
  private static final String TEMPLATE = "{spec: {" + CONTAINERS + "}}";
  private static final String JOB =
      """
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: train
      spec:
        template:
          metadata:
            annotations:
              gpu-usher.io/min-cuda: "12.10"
          spec:
            containers:
              - name: main
                image: app
                resources:
                  limits:
                    nvidia.com/gpu: "1"
      """;

  private static Manifest parse(String text) {
    return Manifest.parse(text, GpuResources.DEFAULT, "home");
  }

  private static String object(String kind, String spec) {
    return "{kind: %s, metadata: {name: w}, spec: {%s}}\n"
        .formatted(kind, spec.replace("@", TEMPLATE));
  }

  static Stream<Arguments> kinds() {
    return Stream.of(
        argumentSet("a pod", object("Pod", CONTAINERS), List.of("")),
        argumentSet("a deployment", object("Deployment", "template: @"), List.of("spec.template")),
        argumentSet(
            "a cron job",
            object("CronJob", "jobTemplate: {spec: {template: @}}"),
            List.of("spec.jobTemplate.spec.template")),
        argumentSet(
            "each replica type",
            object(
                "PyTorchJob",
                "pytorchReplicaSpecs: {Master: {template: @}, Worker: {template: @}}"),
            List.of(
                "spec.pytorchReplicaSpecs.Master.template",
                "spec.pytorchReplicaSpecs.Worker.template")),
        argumentSet(
            "not the head that has no GPU",
            object(
                "RayCluster",
                "headGroupSpec: {template: {spec: {containers: [{name: c}]}}}, workerGroupSpecs: [{template: @}]"),
            List.of("spec.workerGroupSpecs[0].template")),
        argumentSet(
            "a bare pod spec",
            object("LLMInferenceService", "template: {" + CONTAINERS + "}"),
            List.of("spec.template")),
        argumentSet(
            "a lone container",
            object(
                "Workflow",
                "templates: [{script: {image: app, resources: {limits: {nvidia.com/gpu: 2}}}}]"),
            List.of("spec.templates[0].script")),
        argumentSet(
            "an item of a list",
            "{kind: List, items: [" + object("Job", "template: @") + "]}",
            List.of("spec.template")),
        argumentSet(
            "an item without its kind",
            "{kind: PodList, items: [{metadata: {name: w}, spec: {" + CONTAINERS + "}}]}",
            List.of("")),
        argumentSet("no quota", object("ResourceQuota", "hard: {nvidia.com/gpu: 2}"), List.of()),
        argumentSet("nothing in a status", "{kind: Job, status: " + TEMPLATE + "}", List.of()),
        argumentSet(
            "nothing unreadable without GPUs",
            object("Pod", "containers: [{resources: {limits: {memory: $SIZE}}}]"),
            List.of()));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void findsTemplatesByTheirShape(String text, List<String> paths) {
    List<Workload> workloads = parse(text).workloads();

    assertThat(workloads.stream().map(it -> it.place().replace("line 1, ", ""))).isEqualTo(paths);
    assertThat(workloads)
        .extracting(it -> it.pod().key(), it -> it.pod().demand().total())
        .isEqualTo(Collections.nCopies(paths.size(), tuple("home/w", 2L)));
  }

  @Test
  void assemblesThePodOfAnInferenceService() {
    Pod pod =
        parse(
                """
                apiVersion: serving.kserve.io/v1beta1
                kind: InferenceService
                metadata:
                  name: chat
                  annotations: {gpu-usher.io/min-cuda: "12.0", serving.kserve.io/gke-accelerator: nvidia-l4}
                spec:
                  predictor:
                    annotations: {gpu-usher.io/min-cuda: "12.4"}
                    nodeSelector: {pool: a}
                    containers: [{name: proxy, image: envoy}]
                    model:
                      args: [--dtype, bfloat16]
                      resources: {limits: {nvidia.com/gpu: 1}}
                  transformer:
                    containers: [{name: words, image: tokens}]
                """)
            .workloads()
            .get(0)
            .pod();

    assertThat(pod.annotations()).isEqualTo(Map.of("gpu-usher.io/min-cuda", "12.4"));
    assertThat(pod.spec().constraints().selector())
        .isEqualTo(Map.of("pool", "a", "cloud.google.com/gke-accelerator", "nvidia-l4"));
    assertThat(pod.spec().containers())
        .extracting(
            Container::name,
            Container::gpuCount,
            it -> it.launch().flags().getOrDefault(Flag.DTYPE, ""))
        .containsExactly(tuple("main", 1L, "bfloat16"), tuple("proxy", 0L, ""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "podSpecOverrides: [{targetJobs: [{name: node}], nodeSelector: {pool: a}}]",
        "podTemplateOverrides: [{targetJobs: [{name: node}], spec: {nodeSelector: {pool: a}}},"
            + " {targetJobs: [{name: dataset-initializer}], spec: {nodeSelector: {pool: b}}}]",
        "runtimePatches: [{trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node,"
            + " template: {spec: {template: {spec: {nodeSelector: {pool: a}}}}}}]}}}}]"
      })
  void appliesTheOverridesOfATrainJob(String overrides) {
    Pod pod =
        parse(
                object(
                    "TrainJob",
                    "trainer: {image: app, resourcesPerNode: {limits: {nvidia.com/gpu: 4}}}, "
                        + overrides))
            .workloads()
            .get(0)
            .pod();

    assertThat(pod.demand().total()).isEqualTo(4);
    assertThat(pod.spec().containers().get(0).image()).isEqualTo("app");
    assertThat(pod.spec().constraints().selector()).isEqualTo(Map.of("pool", "a"));
  }

  @ParameterizedTest
  @CsvSource({"SparkApplication, %s", "ScheduledSparkApplication, template: {%s}"})
  void readsTheGpuFieldOfSpark(String kind, String around) {
    String spec =
        "image: app, nodeSelector: {pool: a}, driver: {cores: 1}, executor: {cores: 4, coreRequest: 500m,"
            + " memory: 4g, gpu: {name: nvidia.com/gpu, quantity: 2}}";

    assertThat(parse(object(kind, around.formatted(spec))).workloads())
        .singleElement()
        .extracting(Workload::pod)
        .satisfies(
            pod -> {
              assertThat(pod.demand().total()).isEqualTo(2);
              assertThat(pod.spec().containers().get(0).image()).isEqualTo("app");
              assertThat(pod.spec().constraints().selector()).isEqualTo(Map.of("pool", "a"));
              assertThat(pod.spec().cpuMilli()).isEqualTo(500);
              assertThat(pod.spec().memoryBytes()).isEqualTo(4L << 30);
            });
  }

  static Stream<Arguments> savings() {
    String json = Documents.parse(JOB).get(0).root().node().toPrettyString();
    return Stream.of(
        argumentSet("CRLF", JOB.replace("\n", "\r\n").getBytes(UTF_8)),
        argumentSet("a byte order mark", ("\uFEFF" + JOB).getBytes(UTF_8)),
        argumentSet("UTF-16", ("\uFEFF" + JOB).getBytes(StandardCharsets.UTF_16LE)),
        argumentSet("comments", ("# top\n" + JOB.replace("\n", " # note\n")).getBytes(UTF_8)),
        argumentSet(
            "empty documents", ("---\n---\n# x\n---\n" + JOB + "---\n{}\n").getBytes(UTF_8)),
        argumentSet("unquoted numbers", JOB.replace("\"", "").getBytes(UTF_8)),
        argumentSet("JSON", json.getBytes(UTF_8)),
        argumentSet("JSON with a number", json.replace("\"12.10\"", "12.10").getBytes(UTF_8)),
        argumentSet(
            "a JSON array with tabs", ("[" + json.replace("  ", "\t") + "]").getBytes(UTF_8)));
  }

  @ParameterizedTest
  @MethodSource("savings")
  void readsAFileHoweverItWasSaved(byte[] saved) {
    assertThat(parse(TextFiles.decode(saved)).workloads())
        .extracting(Workload::pod)
        .containsExactly(parse(JOB).workloads().get(0).pod())
        .extracting(Pod::annotations)
        .containsExactly(Map.of("gpu-usher.io/min-cuda", "12.10"));
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        argumentSet(
            "a kind in capitals",
            "kind: TRAINJOB",
            "line 1: kind: \"TRAINJOB\" is no kind; did you mean TrainJob?"),
        argumentSet(
            "a kind with a period",
            "kind: Node.",
            "line 1: kind: expected a kind in ASCII letters"),
        argumentSet("nothing", "# empty\n", "holds no Kubernetes object"),
        argumentSet("words", "hello", "expected a Kubernetes object, found \"hello\""),
        argumentSet("a chart's values", "\nreplicas: 2\n", "line 2: the object has no kind"),
        argumentSet(
            "a bad amount",
            JOB.replace("\"1\"", "one"),
            "line 16: spec.template.spec.containers[0].resources.limits.nvidia.com/gpu: expected a quantity"),
        argumentSet(
            "half a GPU",
            JOB.replace("\"1\"", "500m"),
            "line 16: spec.template.spec.containers[0].resources.limits.nvidia.com/gpu: expected a whole number"),
        argumentSet(
            "a lost dash",
            JOB.replace("- name", "  name"),
            "line 11: spec.template.spec.containers: expected a list"),
        argumentSet(
            "a bad amount outside a template",
            "kind: TrainJob\nspec:\n  trainer: {resourcesPerNode: {limits: {nvidia.com/gpu: x}}}",
            "line 3: spec.trainer: read as a pod, "));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void namesTheLineAndTheCause(String text, String message) {
    assertThatThrownBy(() -> parse(text))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(message);
  }

  static Stream<Arguments> oversights() {
    return Stream.of(
        argumentSet(
            "a number as an annotation",
            JOB.replace("\"12.10\"", "12.10"),
            "line 9: write \"12.10\" in quotes: Kubernetes takes only text in annotations"),
        argumentSet(
            "a word that YAML reads as true",
            object(
                "Pod",
                "containers: [{env: [{name: A, value: on}], resources: {limits: {nvidia.com/gpu: 1}}}]"),
            "line 1: write \"on\" in quotes: Kubernetes takes only text in env"),
        argumentSet(
            "no GPU after all",
            JOB.replaceFirst("nvidia.com/gpu: .*", "nvidia.com/gpu: 0"),
            "line 6: Job train has no GPU above zero under resources.limits or resources.requests"),
        argumentSet(
            "another maker's resource",
            JOB.replace("nvidia.com/gpu", "amd.com/gpu"),
            "line 6: Job train asks for \"amd.com/gpu\", which the setting resources lacks"),
        argumentSet(
            "a lost separator", "kind: Service\n" + JOB, "line 3: \"kind\" is already on line 1"));
  }

  @ParameterizedTest
  @MethodSource("oversights")
  void notesWhatWasProbablyMeantOtherwise(String text, String note) {
    assertThat(parse(text).notes()).containsExactly(note);
  }

  @Test
  void warnsOfNeedsThatNoPodWillCarry() {
    String text =
        JOB.replace("  name: train", "  name: train\n  annotations: {gpu-usher.io/features: bf16}")
            .replace("      annotations:", "      labels:");

    assertThat(parse(text).workloads().get(0).warnings())
        .containsExactly(
            "gpu-usher.io/features is on the Job, and its pods do not inherit it: make it an annotation of the pod template",
            "gpu-usher.io/min-cuda is a label, which Usher ignores: make it an annotation of the pod template");
  }

  @ParameterizedTest
  @CsvSource({
    "gpuusher.io/min-cuda, 1",
    "gpu-ushr.io/features, 1",
    "gpu-usher.com/mode, 1",
    "min-cuda, 1",
    "gpu-usher.io.min-driver, 1",
    "example.com/mode, 0",
    "gpu-usher.io/mode, 0"
  })
  void warnsOfOurAnnotationUnderAnotherPrefix(String key, int warnings) {
    assertThat(parse(JOB.replace("gpu-usher.io/min-cuda", key)).workloads().get(0).warnings())
        .hasSize(warnings)
        .allMatch(
            warning -> warning.endsWith(key + "\" is ignored: ours start with gpu-usher.io/"));
  }
}
