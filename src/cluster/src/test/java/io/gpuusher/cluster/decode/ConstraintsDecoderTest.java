package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JsonParser;

class ConstraintsDecoderTest {
  /** Drops the fields that the watch drops. */
  private static Pod decode(String spec) {
    String json = Documents.parse("spec: {" + spec + "}").get(0).root().node().toString();
    try (JsonParser parser = Json.MAPPER.createParser(json)) {
      parser.nextToken();
      return Decoders.defaults().pods().decode(Field.root(PodDecoder.FIELDS.read(parser)));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          containers: [{resources: {requests: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1}}}] | false
          containers: [{resources: {requests: {gpu-usher.io/claims: 0}}}]                 | false
          containers: [{resources: {requests: {rdma/hca: 1}}}]                            | true
          containers: [{ports: [{containerPort: 80}]}]                                    | false
          containers: [{ports: [{containerPort: 80, hostPort: 80}]}]                      | true
          initContainers: [{ports: [{containerPort: 80, hostPort: 80}]}]                  | true
          volumes: [{name: a, emptyDir: {}}, {name: b, configMap: {name: b}}]             | false
          volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]                     | true
          volumes: [{name: a, ephemeral: {volumeClaimTemplate: {}}}]                      | true
          preemptionPolicy: Never                                                         | true
          """)
  void notesThePodsThatOnlyTheSchedulerCanPlace(String spec, boolean needsSearch) {
    assertThat(decode(spec).spec().constraints().needsSearch()).isEqualTo(needsSearch);
  }
}
