package io.gpuusher.core.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KubernetesNamesTest {
  @ParameterizedTest
  @CsvSource({
    "team, true, true",
    "a, true, true",
    "gpu.example.com, true, true",
    "Cost_Centre, false, true",
    "topology.kubernetes.io/zone, false, true",
    "'', false, false",
    "team-, false, false",
    "_team, false, false",
    "Example.com/team, false, false",
    "example.com-/team, false, false",
    "a/b/c, false, false",
    "../pods, false, false",
    "two words, false, false"
  })
  void checksTheCharacters(String text, boolean objectName, boolean labelKey) {
    assertThat(KubernetesNames.isObjectName(text)).isEqualTo(objectName);
    assertThat(KubernetesNames.isLabelKey(text)).isEqualTo(labelKey);
  }

  @Test
  void checksTheLengths() {
    assertThat(KubernetesNames.isObjectName("a".repeat(253))).isTrue();
    assertThat(KubernetesNames.isObjectName("a".repeat(254))).isFalse();
    assertThat(KubernetesNames.isLabelKey("a".repeat(253) + "/" + "b".repeat(63))).isTrue();
    assertThat(KubernetesNames.isLabelKey("a".repeat(254) + "/b")).isFalse();
    assertThat(KubernetesNames.isLabelKey("b".repeat(64))).isFalse();
  }
}
