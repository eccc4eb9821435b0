package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VolumeDecoderTest {
  private static Field yaml(String text) {
    return Documents.parse(text).get(0).root();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Bound   | ReadWriteOnce    | name: a                | disk
          Pending | ReadWriteOnce    | name: a                |
          Bound   | ReadWriteOncePod | name: a                |
          Bound   | ReadWriteOnce    | deletionTimestamp: now |
          """)
  void knowsTheVolumeOfAClaimThatAnyPodCanMount(
      String phase, String mode, String metadata, String volume) {
    Field claim =
        yaml(
            "{metadata: {%s}, spec: {volumeName: disk, accessModes: [%s]}, status: {phase: %s}}"
                .formatted(metadata, mode, phase));

    assertThat(VolumeDecoder.volumeOf(claim)).isEqualTo(volume);
  }

  @Test
  void aVolumeWithoutAnAffinityFitsEveryNodeUnlessALabelNamesItsZone() {
    assertThat(VolumeDecoder.affinityOf(yaml("spec: {}"))).isEmpty();
    assertThat(
            VolumeDecoder.affinityOf(yaml("metadata: {labels: {topology.kubernetes.io/zone: a}}")))
        .isNull();
  }
}
