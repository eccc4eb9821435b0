package io.gpuusher.format.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.format.yaml.Documents;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantityTest {
  private static Field field(String yaml) {
    return Documents.parse("a: " + yaml).get(0).root().get("a");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {
        "~, 0, 0",
        "2, 2, 2000",
        "'2', 2, 2000",
        "1500m, 2, 1500",
        "0.1, 1, 100",
        "'.5', 1, 500",
        "'+5.', 5, 5000",
        "1n, 1, 1",
        "1500u, 1, 2",
        "1.5Ki, 1536, 1536000",
        "2k, 2000, 2000000",
        "'1e3', 1000, 1000000",
        "'1E-3', 1, 1",
        "010, 8, 8000",
        "'010', 10, 10000",
        "-1, 0, 0",
        "1E, 70368744177664, 70368744177664",
        "9Ei, 70368744177664, 70368744177664"
      })
  void isRoundedUp(String yaml, long units, long millis) {
    assertThat(field(yaml).units()).isEqualTo(units);
    assertThat(field(yaml).millis()).isEqualTo(millis);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "one",
        "Gi",
        "16GB",
        "16gi",
        "1K",
        "1 Gi",
        "1,5",
        "1.2.3",
        ".",
        "1e",
        "''",
        "yes",
        "1e999999999"
      })
  void anythingElseIsRefused(String yaml) {
    assertThatThrownBy(() -> field(yaml).units())
        .hasMessageStartingWith("line 1: a: expected a quantity");
  }

  @ParameterizedTest
  @ValueSource(strings = {"500m", "0.5", "1001m", "-1"})
  void aCountIsWhole(String yaml) {
    assertThat(field("2000m").count()).isEqualTo(2);
    assertThatThrownBy(() -> field(yaml).count()).hasMessageContaining("expected a whole number");
  }
}
