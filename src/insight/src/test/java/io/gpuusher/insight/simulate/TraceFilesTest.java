package io.gpuusher.insight.simulate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.node.Resources;
import io.gpuusher.format.json.BadInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TraceFilesTest {
  private static final String NODES =
      "sn,cpu_milli,memory_mib,gpu,model\na,8000,1024,2,T4\nb,8000,1024,0,\n";
  private static final String PODS =
      "name,cpu_milli,memory_mib,num_gpu,gpu_spec\np,500,64,1,T4|V100\nq,500,64,0,\nr,250,32,2,\n";

  @TempDir Path folder;

  private Trace read(String nodes, String pods) throws IOException {
    return TraceFiles.read(
        Files.writeString(folder.resolve("nodes.csv"), nodes),
        Files.writeString(folder.resolve("pods.csv"), pods));
  }

  @Test
  void readsTheRowsThatHaveGpus() throws IOException {
    Trace trace = read(NODES + "c,8000,1024,1,A10\n", PODS);

    assertThat(trace.gpus()).isEqualTo(3);
    assertThat(trace.pods())
        .map(it -> Resources.of(it.pod().spec()))
        .containsExactly(
            new Resources(500, 64 << 20, Map.of(Fixtures.GPU, 1L)),
            new Resources(250, 32 << 20, Map.of(Fixtures.GPU, 2L)));
    assertThat(trace.nodes())
        .map(node -> node.admits(trace.pods().get(0).pod().spec().constraints()))
        .containsExactly(true, false);
  }

  static Stream<Arguments> spellings() {
    return Stream.of(
        argumentSet("Windows", "\ufeff" + PODS.replace("\n", "\r\n")),
        argumentSet("semicolons", PODS.replace(',', ';')),
        argumentSet("tabs", PODS.replace(',', '\t')),
        argumentSet("spaces", PODS.replace(",", " , ")),
        argumentSet("a title and empty rows", "Pods in May\n\n" + PODS + ",,,,\n\n"),
        argumentSet("other case", PODS.toUpperCase(Locale.ROOT)),
        argumentSet("quotes", PODS.replaceAll("[^,\n]+", "\"$0\"")),
        argumentSet("exponents", PODS.replace("250", "2.5000E+02")),
        argumentSet("decimals", PODS.replace("500", "500.0")),
        argumentSet("an empty cell spelled out", PODS.replace(",\n", ",NaN\n")));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void readsWhatSpreadsheetsSave(String pods) throws IOException {
    assertThat(read(NODES, pods)).isEqualTo(read(NODES, PODS));
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        argumentSet("swapped files", PODS, NODES, "nodes.csv: no header line with the columns"),
        argumentSet(
            "a renamed model",
            NODES.replace("model", "gpu_model"),
            PODS,
            "\"gpumodel\" would be ignored; name it model"),
        argumentSet(
            "a renamed spec", NODES, PODS.replace("gpu_spec", "GPU type"), "name it gpu_spec"),
        argumentSet(
            "no model",
            NODES.replace("model", "card"),
            PODS,
            "no node has, in a column named model"),
        argumentSet("a word", NODES, PODS.replace("250", "lots"), "line 4: cpu_milli is \"lots\""),
        argumentSet("thousands", NODES, PODS.replace("250", "2.000"), "in plain digits"),
        argumentSet("a fraction", NODES, PODS.replace("250", "2.55E1"), "a whole number"),
        argumentSet("totals", NODES, PODS + "Total,1250,160,3,", "line 5: a row of totals"),
        argumentSet("negative", NODES, PODS.replace("250", "-1"), "line 4"),
        argumentSet(
            "a cell too many", NODES, PODS.replace("250", "2,500") + "s,1,1,1,T4,x", "more cells"),
        argumentSet("an open quote", NODES, PODS + "\"s,1", "not CSV"),
        argumentSet("a node twice", NODES + "a,1,1,1,T4", PODS, "line 4: the node \"a\""),
        argumentSet("no GPUs", NODES.replace(",2,", ",0,"), PODS, "no row has a GPU"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void namesWhatIsWrong(String nodes, String pods, String cause) {
    assertThatThrownBy(() -> read(nodes, pods))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(cause);
  }
}
