package io.gpuusher.insight.explain;

import static io.gpuusher.core.Fixtures.node;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.scheduling.NodeScores;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.report.Detail;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The places where people name their model, and what {@code explain} makes of each. */
class ModelSourcesTest {
  private static final Fleet FLEET =
      Fixtures.fleet(
          ClusterFacts.NONE.withRuntimeClass(
              "nvidia", new RuntimeClass("nvidia", Map.of(), List.of())),
          List.of(
              node("t4").t4().gpus(8).driver("580.1.1").build(),
              node("l40s").product("NVIDIA-L40S").gpus(8).driver("580.1.1").build(),
              node("h100").h100().gpus(8).driver("580.1.1").build()));
  private static final String GPU = "resources: {limits: {nvidia.com/gpu: 1}}";
  private static final String MODEL = "Qwen/Qwen3-14B";

  private static String pod(String container, String spec) {
    return "kind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: app, %s, %s}], %s}\n"
        .formatted(GPU, container, spec);
  }

  private static String configMap(String data) {
    return "---\nkind: ConfigMap\nmetadata: {name: m}\ndata: " + data + "\n";
  }

  private static Report report(String manifest) {
    return Explaining.explain(manifest, FLEET).workloads().get(0);
  }

  /** The node that comes first, and the certainty of each memory need. */
  private static String outcome(String manifest) {
    Report report = report(manifest);
    return report.nodes().get(0).name()
        + report.needs().all().stream()
            .filter(it -> it.kind() == NeedKind.MIN_GPU_MEMORY)
            .map(it -> " " + Words.of(it.certainty()))
            .collect(joining());
  }

  static Stream<Arguments> manifests() {
    String byKey =
        pod(
            "command: [vllm, serve, $(M)], env: [{name: M, valueFrom: {configMapKeyRef: {name: m, key: id}}}]",
            "");
    String byFile =
        pod(
            "command: [vllm, serve, --config, /etc/v/c.yaml], volumeMounts: [{name: v, mountPath: /etc/v/}]",
            "volumes: [{name: v, configMap: {name: m, items: [{key: k, path: c.yaml}]}}]");
    String rayService =
        """
        kind: RayService
        metadata: {name: r}
        spec:
          serveConfigV2: "applications: [%s]"
          rayClusterConfig: {workerGroupSpecs: [{template: {spec: {containers: [{name: c, image: rayproject/ray-llm, %s}]}}}]}
        """;
    String llm = "{args: {llm_configs: [{model_loading_config: {model_id: x, model_source: %s}}]}}";
    return Stream.of(
        argumentSet("a ConfigMap's key", byKey + configMap("{id: " + MODEL + "}"), "l40s likely"),
        argumentSet("a missing ConfigMap", byKey, "h100"),
        argumentSet(
            "a ConfigMap of another namespace",
            byKey + configMap("{id: " + MODEL + "}").replace("name: m", "name: m, namespace: x"),
            "h100"),
        argumentSet("a malformed ConfigMap", byKey + configMap("[7]"), "h100"),
        argumentSet(
            "envFrom with a prefix",
            pod(
                    "command: [text-generation-launcher], envFrom: [{secretRef: {name: s}}, {prefix: MODEL_, configMapRef: {name: m}}]",
                    "")
                + configMap("{ID: " + MODEL + "}"),
            "l40s likely"),
        argumentSet(
            "a ConfigMap that gives only the port",
            pod(
                    "command: [vllm, serve, "
                        + MODEL
                        + ", --port, $(PORT)], envFrom: [{configMapRef: {name: m}}]",
                    "")
                + configMap("{PORT: '80'}"),
            "l40s proven likely"),
        argumentSet(
            "a config file",
            byFile + configMap("{k: \"model: " + MODEL + "\\r\\nmax_model_len: 4096\"}"),
            "l40s likely"),
        argumentSet("a config file that is no YAML", byFile + configMap("{k: 'model: ['}"), "h100"),
        argumentSet(
            "a config file of a megabyte",
            byFile
                + configMap(
                    "{k: \"model: "
                        + MODEL
                        + IntStream.range(0, 60_000)
                            .mapToObj(n -> "\\nkey-" + n + ": 1")
                            .collect(joining())
                        + "\"}"),
            "l40s likely"),
        argumentSet(
            "KServe's storage initializer",
            pod(
                "command: [vllm, serve, /mnt/models]",
                "initContainers: [{name: storage-initializer, image: i, args: ['hf://"
                    + MODEL
                    + "', /mnt/models]}]"),
            "l40s proven likely"),
        argumentSet(
            "a modelcar",
            pod("command: [vllm, serve, /mnt/models]", "")
                .replace("}], }", "}, {name: modelcar, image: 'a.test/cars:qwen3-14b'}]}"),
            "l40s likely"),
        argumentSet(
            "an InferenceService",
            "kind: InferenceService\nmetadata: {name: i}\nspec: {predictor: {model: {modelFormat: {name: huggingface}, storageUri: 'hf://%s', %s}}}"
                .formatted(MODEL, GPU),
            "l40s proven likely"),
        argumentSet(
            "Ray Serve LLM", rayService.formatted(llm.formatted(MODEL), GPU), "l40s likely"),
        argumentSet(
            "Ray Serve's variables",
            rayService.formatted("{runtime_env: {env_vars: {MODEL_ID: " + MODEL + "}}}", GPU),
            "l40s likely"),
        argumentSet(
            "two models in Ray Serve",
            rayService.formatted(llm.formatted(MODEL) + ", " + llm.formatted("a/b-1b"), GPU),
            "h100"),
        argumentSet(
            "a Dynamo graph",
            """
            {apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, metadata: {name: g}, spec: {envs: [{name: M, value: %s}],
              services: {Frontend: {replicas: 1}, Worker: {resources: {limits: {gpu: "1"}},
                extraPodSpec: {mainContainer: {image: i, command: [sh, -c, "python3 -m dynamo.vllm --model $M"]}}}}}}"""
                .formatted(MODEL),
            "l40s proven likely"),
        argumentSet(
            "a KubeAI Model",
            "{apiVersion: kubeai.org/v1, kind: Model, metadata: {name: k}, spec: {engine: VLLM, url: 'hf://%s', env: {A: b}, resourceProfile: 'nvidia-gpu-l4:1'}}"
                .formatted(MODEL),
            "l40s proven likely"),
        argumentSet(
            "a Flux HelmRelease",
            """
            {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: h}, spec: {values: {controllers: {main: {containers: {
              app: {image: {repository: vllm/vllm-openai, tag: v0.11.0}, env: {M: %s}, args: [--model, $(M)], %s}}}}}}}"""
                .formatted(MODEL, GPU),
            "l40s proven likely"));
  }

  @ParameterizedTest
  @MethodSource("manifests")
  void findsTheModel(String manifest, String expected) {
    assertThat(outcome(manifest)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{apiVersion: kaito.sh/v1beta1, kind: Workspace, metadata: {name: w}, inference: {preset: {name: phi-4}}} | KAITO chooses",
        "{apiVersion: kubeai.org/v1, kind: Model, metadata: {name: k}, spec: {resourceProfile: 'ours:8'}} | cannot tell the GPUs"
      })
  void saysWhatItCannotJudge(String manifest, String expected) {
    assertThatThrownBy(() -> Explaining.manifest(manifest))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(expected);
  }

  @Test
  void aPodThatIsDoubtedEverywhereGoesToTheRoomiestGpuWithAWarning() {
    Explanation explanation =
        Explaining.explain(pod("command: [vllm, serve, /models/llama-3.3-70b]", ""), FLEET);
    Report report = explanation.workloads().get(0);

    assertThat(report.nodes())
        .extracting(NodeScores.Scored::name)
        .containsExactly("h100", "l40s", "t4");
    assertThat(report.warnings()).first().asString().contains("likely to fail on every node");
    assertThat(RenderedReport.of(explanation, false, Detail.BRIEF, 1).doubted()).isTrue();
  }

  @Test
  void aConfigMapCannotShowAContainerOtherGpusAndItsOtherKeysStay() {
    Report report =
        report(
            pod(
                    "envFrom: [{configMapRef: {name: m}}, {secretRef: {name: s}}], env: [{name: OWN, value: x}]",
                    "")
                + configMap("{NVIDIA_VISIBLE_DEVICES: all, TOKEN: none}"));

    assertThat(
            report
                .patch()
                .valueStream()
                .limit(2)
                .map(it -> it.path("value").toString().replace('"', '\'')))
        .containsExactly(
            "[{'secretRef':{'name':'s'}}]",
            "[{'name':'TOKEN','valueFrom':{'configMapKeyRef':{'name':'m','key':'TOKEN','optional':true}}},"
                + "{'name':'TOKEN','valueFrom':{'secretKeyRef':{'name':'s','key':'TOKEN','optional':true}}},"
                + "{'name':'OWN','value':'x'}]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "exactly: {deviceClassName: gpu.nvidia.com} | 2",
        "exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All} | 0",
        "firstAvailable: [{name: a, deviceClassName: gpu.nvidia.com}, {name: b, deviceClassName: gpu.nvidia.com, count: 4}] | 2"
      })
  void aClaimsBoundHoldsForTheMostGpusThatItMayGet(String request, int memoryNeeds) {
    Needs needs =
        report(
                """
                kind: Pod
                metadata: {name: p}
                spec:
                  resourceClaims: [{name: g, resourceClaimTemplateName: t}]
                  containers: [{name: c, image: a, command: [text-generation-launcher, --model-id, Qwen/Qwen2.5-32B], resources: {claims: [{name: g}]}}]
                ---
                {kind: ResourceClaimTemplate, metadata: {name: t}, spec: {spec: {devices: {requests: [{name: r, %s}]}}}}
                """
                    .formatted(request))
            .needs();

    assertThat(needs.of(MinMemory.class))
        .hasSize(memoryNeeds)
        .allMatch(it -> it.size().mib() > 23_034 == !request.contains("count: 4"));
  }
}
