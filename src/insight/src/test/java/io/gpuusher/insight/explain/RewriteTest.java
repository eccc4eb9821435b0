package io.gpuusher.insight.explain;

import static io.gpuusher.insight.explain.Explaining.EXPLAINER;
import static io.gpuusher.insight.explain.Explaining.manifest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.Documents;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class RewriteTest {
  private static final Fleet FLEET = Fixtures.fleet(List.of(Fixtures.node("n").a100().build()));
  private static final String BF16 = "image: app, args: [--dtype=bfloat16]";
  private static final String GPU = "{limits: {nvidia.com/gpu: 1}}";
  private static final String CONTAINERS =
      "containers: [{name: c, %s, resources: %s}]".formatted(BF16, GPU);
  private static final String TRAIN_JOB =
      "kind: TrainJob\nspec:\n  trainer: {%s, resourcesPerNode: %s}\n".formatted(BF16, GPU);

  private static String rewrite(String text) {
    return EXPLAINER.rewrite(manifest(text).withoutAddedAffinity(), FLEET);
  }

  static Stream<Arguments> workloads() {
    return Stream.of(
        argumentSet(
            "a job after empty documents",
            "---\n---\nkind: Service\n---\nkind: Job\nspec: {template: {spec: {"
                + CONTAINERS
                + "}}}",
            1),
        argumentSet(
            "a list",
            "kind: List\nitems:\n- {kind: Pod, spec: {affinity: null, " + CONTAINERS + "}}",
            1),
        argumentSet(
            "an alias", "kind: PyTorchJob\nspec: {a: &t {spec: {" + CONTAINERS + "}}, b: *t}", 2),
        argumentSet(
            "a merge",
            "kind: PyTorchJob\nspec: {a: &t {spec: {" + CONTAINERS + "}}, b: {<<: *t}}",
            2),
        argumentSet(
            "JSON",
            Documents.parse("kind: Pod\nspec: {" + CONTAINERS + "}")
                .get(0)
                .root()
                .node()
                .toString(),
            1),
        argumentSet(
            "an inference service",
            "kind: InferenceService\nspec: {predictor: {model: {%s, resources: %s}}}"
                .formatted(BF16, GPU),
            1),
        argumentSet("a train job", TRAIN_JOB, 1),
        argumentSet("one of Trainer 2.0", TRAIN_JOB + "  podSpecOverrides: []", 1),
        argumentSet(
            "one of Trainer 2.1",
            TRAIN_JOB + "  podTemplateOverrides: [{targetJobs: [{name: x}]}]",
            1),
        argumentSet(
            "one with an override",
            TRAIN_JOB + "  podTemplateOverrides: [{targetJobs: [{name: node}], spec: {}}]",
            1));
  }

  @ParameterizedTest
  @MethodSource("workloads")
  void putsTheAffinityInEveryTemplateOnce(String text, int templates) {
    String rewritten = rewrite(text);

    assertThat(manifest(rewritten).workloads())
        .hasSize(templates)
        .allSatisfy(
            workload -> {
              NodeConstraints constraints = workload.pod().spec().constraints();
              assertThat(Fixtures.node("t4").t4().build().admits(constraints)).isFalse();
              assertThat(
                      Fixtures.node("a100")
                          .a100()
                          .taint("nvidia.com/gpu", "", "NoSchedule")
                          .build()
                          .admits(constraints))
                  .isTrue();
            });
    assertThat(rewrite(rewritten)).isEqualTo(rewritten);
  }

  @ParameterizedTest
  @MethodSource("workloads")
  void aSecondRunReplacesWhatTheFirstAdded(String text) {
    String edited = rewrite(text).replace("bfloat16", "float16");

    assertThat(terms(edited)).noneMatch(List::isEmpty);
    assertThat(terms(rewrite(edited))).isNotEmpty().allMatch(List::isEmpty);
  }

  private static List<List<SelectorTerm>> terms(String text) {
    return manifest(text).workloads().stream()
        .map(it -> it.pod().spec().constraints().terms())
        .toList();
  }

  @Test
  void theAuthorsRequirementsStayThoughTheyLookLikeOurs() {
    String pod =
        """
   kind: Pod
   metadata: {annotations: {gpu-usher.io/min-driver: "550"}}
   spec:
     affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
       {matchExpressions: [{key: nvidia.com/gpu.product, operator: NotIn, values: [Tesla-T4]}]}]}}}
     containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]
   """;
    String lower = pod.replace("\"550\"", "\"470\"");
    String rewritten = rewrite(pod);

    assertThat(terms(rewrite(rewritten.replace("driver: \"550\"", "driver: \"470\""))))
        .isEqualTo(terms(rewrite(lower)))
        .isNotEqualTo(terms(rewritten));
    String unneeded = rewrite(rewritten.replace("gpu-usher.io/min-driver", "was"));
    assertThat(terms(unneeded)).isEqualTo(terms(pod));
    assertThat(unneeded).doesNotContain("gpu-usher.io");
  }

  @Test
  void keepsTheQuotesOfScalarsAndAddsNothingElse() {
    String text =
        """
        kind: Pod
        spec:
          volumes:
            - secret: {defaultMode: 0644, optional: yes}
          containers:
            - args: ["on", '0644', 12.10]
              command:
                - |
                  one
                  two
              resources: {limits: {nvidia.com/gpu: 1}}
        """;

    assertThat(rewrite(text))
        .isEqualTo(
            text
                + """
                  tolerations:
                    - key: nvidia.com/gpu
                      operator: Equal
                      value: present
                      effect: NoSchedule
                    - key: nvidia.com/gpu
                      operator: Equal
                      value: "true"
                      effect: NoSchedule
                    - key: nvidia.com/gpu
                      operator: Equal
                      value: Exists
                      effect: NoSchedule
                    - key: nvidia.com/gpu
                      operator: Equal
                      value: "True"
                      effect: NoSchedule
                    - key: nvidia.com/gpu
                      operator: Equal
                      effect: NoSchedule
                    - key: sku
                      operator: Equal
                      value: gpu
                      effect: NoSchedule
                """);
  }

  @Test
  void leavesAloneWhatSharesAnAnchorWithATemplate() {
    String text =
        "kind: Job\nspec:\n  plain: {affinity: &a {nodeAffinity: {}}}\n  gpu: {spec: {affinity: *a, "
            + CONTAINERS
            + "}}";

    JsonNode spec = Documents.parse(rewrite(text)).get(0).root().node().get("spec");

    assertThat(spec.at("/plain/affinity/nodeAffinity")).isEmpty();
    assertThat(spec.at("/gpu/spec/affinity/nodeAffinity")).hasSize(1);
  }

  @Test
  void refusesAKindWithNoKnownPlace() {
    assertThatThrownBy(() -> rewrite("kind: Flow\nspec:\n  step: {resources: " + GPU + "}"))
        .isInstanceOf(BadInput.class)
        .hasMessage(
            "line 3: spec.step: this is not a pod template, so there is no known place for its affinity");
  }
}
