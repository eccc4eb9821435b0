package io.gpuusher.core.gpu.cuda;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.core.Corpus;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CudaArchsTest {
  @ParameterizedTest(name = "{0} runs on {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      8.0              | 8.0 8.6 8.9
      8.6              | 8.6 8.9
      8.0+PTX          | 8.0 8.6 8.9 9.0 10.0 10.3 12.0
      8.0 + ptx        | 8.0 8.6 8.9 9.0 10.0 10.3 12.0
      7.0              | 7.0 7.5
      7.5;9.0          | 7.5 9.0
      7.5, 9.0         | 7.5 9.0
      80               | 8.0 8.6 8.9 9.0 10.0 10.3 12.0
      80-real;90a      | 8.0 8.6 8.9 9.0
      90-virtual       | 9.0 10.0 10.3 12.0
      9.0a+PTX         | 9.0
      100f             | 10.0 10.3
      100a             | 10.0
      sm_90            | 9.0
      compute_100      | 10.0 10.3 12.0
      Ampere           | 8.0 8.6 8.9 9.0 10.0 10.3 12.0
      BLACKWELL        | 10.0 10.3 12.0
      5.0 6.0 7.0 8.0 9.0 | 7.0 7.5 8.0 8.6 8.9 9.0
      """)
  void runsOnExactlyTheseGpus(String list, String expected) {
    CudaArchs archs = CudaArchs.parse(list);

    assertThat(
            Stream.of("7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3", "12.0")
                .filter(gpu -> archs.runOn(Capability.parse(gpu).orElseThrow()))
                .collect(joining(" ")))
        .isEqualTo(expected);
    assertThat(CudaArchs.parse(archs.toString())).isEqualTo(archs);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ";", "8.0+", "8.10", "0.5", "sm_", "999", "8.0-imaginary"})
  void refusesWhatItCannotRead(String list) {
    assertThatThrownBy(() -> CudaArchs.parse(list))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("7.5;8.0;9.0+PTX");
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void agreesWithWhatEachKernelDidOnAnH200() {
    List<String> rows = Corpus.read("h200/kernel-images.txt").lines().toList();

    assertThat(rows)
        .hasSize(18)
        .allSatisfy(
            row ->
                assertThat(
                        CudaArchs.parse(row.substring(0, row.indexOf(':')))
                            .runOn(new Capability(9, 0)))
                    .as(row)
                    .isEqualTo(row.endsWith("no error")));
  }
}
