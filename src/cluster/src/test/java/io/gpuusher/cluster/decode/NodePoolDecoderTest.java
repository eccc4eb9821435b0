package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodePoolDecoderTest {
  private static final Decoders READERS = Decoders.defaults();

  private static Field yaml(String text) {
    return Documents.parse(text.replace("AWS/", "karpenter.k8s.aws/instance-")).get(0).root();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {key: AWS/family, operator: In, values: [g6e, p5]}    |                                  | 1 | min-gpu-memory: 70G |                                              | true
          {key: AWS/family, operator: In, values: [g6e]}        |                                  | 1 | min-gpu-memory: 70G |                                              | false
          {key: AWS/gpu-name, operator: In, values: [t4]}       |                                  | 1 | features: bf16      |                                              | false
          {key: AWS/gpu-name, operator: In, values: [a10g]}     |                                  | 8 | features: bf16      |                                              | true
          {key: AWS/size, operator: In, values: [xlarge]}       |                                  | 2 | features: bf16      |                                              | false
          {key: AWS/category, operator: In, values: [c, m]}     |                                  | 1 | features: bf16      |                                              | false
          {key: AWS/gpu-count, operator: DoesNotExist}          |                                  | 1 | features: bf16      |                                              | false
          {key: AWS/gpu-count, operator: Gte, values: ["8"]}    |                                  | 8 | min-cuda: "12.8"    |                                              | true
          {key: AWS/gpu-count, operator: Exists}                |                                  | 1 | min-cuda: "13.0"    |                                              | false
          {key: AWS/gpu-count, operator: Exists}                | limits: {cpu: 0}                 | 1 | features: bf16      |                                              | false
          {key: AWS/family, operator: In, values: [p4d]}        | limits: {nvidia.com/gpu: 4}      | 1 | features: bf16      |                                              | false
          {key: AWS/gpu-count, operator: Exists}                |                                  | 1 | features: bf16      | nodeSelector: {karpenter.sh/capacity-type: spot} | true
          {key: karpenter.sh/capacity-type, operator: In, values: [reserved, on-demand]} |         | 1 | features: bf16      | nodeSelector: {karpenter.sh/capacity-type: spot} | false
          {key: AWS/gpu-count, operator: Exists}                |                                  | 1 | features: bf16      | nodeSelector: {team: a}                      | false
          {key: team, operator: In, values: [a, b]}             |                                  | 1 | features: bf16      | nodeSelector: {team: a}                      | true
          {key: AWS/gpu-count, operator: Exists}                |                                  | 1 | features: bf16      | tolerations: []                              | false
          {key: karpenter.azure.com/sku-gpu-name, operator: In, values: [A100]} |                  | 4 | features: bf16      |                                              | true
          {key: karpenter.azure.com/sku-family, operator: In, values: [D]} |                       | 1 | features: bf16      |                                              | false
          {key: AWS/gpu-memory, operator: In, values: ["81920"]} |                                 | 8 | features: fp8       |                                              | true
          {key: AWS/gpu-memory, operator: In, values: ["23034"]} |                                 | 1 | features: bf16      |                                              | false
          {key: AWS/family, operator: In, values: [g5]}         |                                  | 1 | features: bf16      | nodeSelector: {AWS/gpu-memory: "22888"}      | true
          {key: AWS/family, operator: In, values: [g5]}         | limits: {aws.amazon.com/neuron: 0} | 1 | features: bf16    |                                              | true
          {key: AWS/family, operator: In, values: [g5]}         | limits: {memory: 0}              | 1 | features: bf16      |                                              | false
          {key: AWS/family, operator: In, values: [p4d]}        | limits: {cpu: 95}                | 1 | features: bf16      |                                              | false
          {key: AWS/family, operator: In, values: [p4d]}        | limits: {cpu: 96}                | 1 | features: bf16      |                                              | true
          {key: AWS/family, operator: In, values: [g6f, gr6f]}  |                                  | 1 | features: bf16      |                                              | false
          {key: AWS/cpu, operator: In, values: ["2"]}           |                                  | 1 | features: bf16      |                                              | false
          {key: karpenter.azure.com/sku-series, operator: In, values: [Ds_v5]} |                   | 1 | features: bf16      |                                              | false
          {key: karpenter.azure.com/sku-series, operator: In, values: [NCads_v4]} |                | 1 | features: bf16      |                                              | true
          """)
  void aPoolCountsIfItMayAddANodeThatFits(
      String requirement, String limits, int gpus, String need, String spec, boolean counts) {
    var assembler = new FleetAssembler(READERS, "");
    assembler.setNodePool(
        "gpu",
        yaml(
            """
            metadata: {name: gpu}
            spec:
              %s
              template:
                metadata: {labels: {nvidia.com/cuda.driver-version.major: "570"}}
                spec: {requirements: [%s], taints: [{key: gpus, effect: NoSchedule}]}
            """
                .formatted(limits == null ? "" : limits, requirement)));
    Fleet fleet = assembler.snapshot();
    String own = spec == null ? "" : spec;
    Field pod =
        yaml(
            """
            metadata: {name: p, annotations: {gpu-usher.io/%s}}
            spec:
              containers: [{name: c, resources: {limits: {nvidia.com/gpu: %d, cpu: 4}}}]
              %s
              %s
            """
                .formatted(
                    need,
                    gpus,
                    own,
                    own.startsWith("tolerations")
                        ? ""
                        : "tolerations: [{key: gpus, operator: Exists}]"));
    TrackedPod tracked = READERS.tracker().track(READERS.pods().decode(pod), fleet.cluster());

    assertThat(Diagnosis.of(tracked, fleet, new NodeFilter()).pools().contains("gpu"))
        .isEqualTo(counts);
  }
}
