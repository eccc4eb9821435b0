package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSelector;
import io.gpuusher.core.pod.Preferences;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.util.List;
import org.junit.jupiter.api.Test;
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
          volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]                     | false
          volumes: [{name: a, ephemeral: {volumeClaimTemplate: {}}}]                      | true
          preemptionPolicy: Never                                                         | true
          """)
  void notesThePodsThatOnlyTheSchedulerCanPlace(String spec, boolean preventsNomination) {
    assertThat(decode(spec).spec().constraints().preventsNomination())
        .isEqualTo(preventsNomination);
  }

  @Test
  void readsTheClaimsOfVolumes() {
    Pod pod =
        decode(
            "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}, {name: b, emptyDir: {}}]");

    assertThat(pod.spec().constraints().volumeClaims()).containsExactly("data");
  }

  @Test
  void readsAnAntiAffinityAndASpreadConstraint() {
    Pod pod =
        decode(
            """
            affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
              podAffinityTerm: {topologyKey: host, namespaces: [a], labelSelector: {}}}]}},
            topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway, topologyKey: zone,
              matchLabelKeys: [hash], labelSelector: {matchLabels: {app: web}}}]""");

    var web = List.of(new Requirement("app", "In", List.of("web")));
    assertThat(pod.spec().constraints().preferences().spreads())
        .containsExactly(
            new Preferences.Spread(
                "host", new PodSelector(List.of(), List.of("a"), false), List.of(), false),
            new Preferences.Spread(
                "zone", new PodSelector(web, List.of(), false), List.of("hash"), true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          labelSelector: {}
          labelSelector: {matchLabels: {app: web}}, nodeAffinityPolicy: Ignore
          labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Honor
          """)
  void leavesASpreadThatCountsByOtherRulesToTheScheduler(String fields) {
    Pod pod =
        decode(
            "topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway, %s}]"
                .formatted(fields));

    assertThat(pod.spec().constraints().preferences()).isEqualTo(Preferences.UNREAD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          podAffinity     | labelSelector: {}
          podAntiAffinity | labelSelector: {}, namespaceSelector: {}
          """)
  void leavesOtherPreferencesToTheScheduler(String kind, String term) {
    Pod pod =
        decode(
            "affinity: {%s: {%s: [{podAffinityTerm: {%s}}]}}"
                .formatted(kind, ConstraintsDecoder.PREFERRED, term));

    assertThat(pod.spec().constraints().preferences()).isEqualTo(Preferences.UNREAD);
  }

  @Test
  void keepsTheRequiredAntiAffinityOfABoundPodWithoutGpus() {
    Pod pod =
        decode(
            "nodeName: a, affinity: {podAntiAffinity: {%s: [{labelSelector: {}}]}}"
                .formatted(ConstraintsDecoder.REQUIRED));

    assertThat(pod.spec().constraints().repelled()).hasSize(1);
  }
}
