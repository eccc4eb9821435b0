package io.gpuusher.insight.manifest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.BadInput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnknownFieldsTest {
  private static final String GPU = "name: c, image: app, resources: {limits: {nvidia.com/gpu: 1}}";

  /** Parses an object in which {@code @} stands for a container's fields. */
  private static Manifest parse(String object) {
    return Manifest.parse("\n{" + object.replace("@", GPU) + "}", GpuResources.DEFAULT, "default");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          kind: Pod, spec: {nodeselector: {a: b}, containers: [{@}]}                                   | did you mean nodeSelector?
          kind: Pod, spec: {node_selector: {a: b}, containers: [{@}]}                                  | did you mean nodeSelector?
          kind: Pod, spec: {toleration: [], containers: [{@}]}                                         | did you mean tolerations?
          kind: Pod, spec: {tolerations: [{key: a, efect: NoSchedule}], containers: [{@}]}             | did you mean effect?
          kind: Pod, spec: {affinity: {nodeAfinity: {}}, containers: [{@}]}                            | did you mean nodeAffinity?
          kind: Pod, spec: {containers: [{@, arg: [x]}]}                                               | did you mean args?
          kind: Pod, metadata: {annotation: {}}, spec: {containers: [{@}]}                             | did you mean annotations?
          kind: Pod, spec: {containers: [{@, nodeSelector: {a: b}}]}                                   | belongs in the pod's spec
          kind: Pod, spec: {nodeAffinity: {}, containers: [{@}]}                                       | belongs under affinity
          kind: Deployment, spec: {replica: 3, template: {spec: {containers: [{@}]}}}                  | did you mean replicas?
          kind: Job, spec: {template: {nodeSelector: {a: b}, spec: {containers: [{@}]}}}               | belongs in the pod's spec
          kind: RayCluster, spec: {head: {template: {spec: {nodeselector: {}, containers: [{@}]}}}}    | did you mean nodeSelector?
          """)
  void aFieldThatWouldChangeTheVerdictIsAnError(String object, String expected) {
    assertThatThrownBy(() -> parse(object))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("line 2", expected);
  }

  @Test
  void anyOtherUnknownFieldGetsANote() {
    assertThat(
            parse("kind: Pod, spec: {ofALaterRelease: 1, dnspolicy: a, containers: [{@}]}").notes())
        .containsExactly(
            "line 2: \"ofALaterRelease\" is ignored: Kubernetes has no such field",
            "line 2: \"dnspolicy\" is ignored: Kubernetes has no such field; did you mean dnsPolicy?");
  }

  @Test
  void aCustomResourceKeepsItsOwnFields() {
    String volcano =
        "apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: {schedulerName: volcano, tasks: [{template: {spec: {containers: [{@}]}}}]}";

    assertThat(parse(volcano).notes()).isEmpty();
    assertThat(parse("kind: Server, spec: {minReplicas: 1, containers: [{@}]}").notes()).isEmpty();
    assertThat(parse("kind: Server, spec: {nodeselector: {}, containers: [{@}]}").notes())
        .singleElement()
        .asString()
        .endsWith("did you mean nodeSelector?");
  }
}
