package io.gpuusher.app.simulate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.app.Main;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulateCommandTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @TempDir Path folder;

  private int simulate(String options) throws IOException {
    Files.writeString(folder.resolve("nodes.csv"), "cpu_milli,memory_mib,gpu\n8000,1024,4\n");
    Files.writeString(folder.resolve("pods.csv"), "cpu_milli,memory_mib,num_gpu\n4000,1,1\n");
    return Main.run(
        new PrintWriter(out),
        new PrintWriter(err),
        Arrays.stream(("simulate --nodes @nodes.csv " + options).split(" "))
            .map(word -> word.replace("@", folder + "/"))
            .toArray(String[]::new));
  }

  @Test
  void printsOnlyTheResultAndDrawsAChart() throws IOException {
    assertThat(
            simulate("--pods @pods.csv --scenario fill --policy best-fit -o json --chart @c.svg"))
        .isZero();

    assertThat(Json.MAPPER.readTree(out.toString()).at("/results/0/allocatedPercent").asDouble())
        .isEqualTo(50);
    assertThat(err.toString()).contains("3 of 3");
    assertThat(folder.resolve("c.svg")).content().startsWith("<svg").contains("50.0%");
  }

  @ParameterizedTest
  @CsvSource({
    "--seeds 1, give both --nodes and --pods",
    "--pods @absent.csv, absent.csv",
    "--pods @pods.csv --seeds 0, --seeds",
    "--pods @pods.csv --policy fastest, --policy",
    "--pods @pods.csv --scenario fill --chart @absent/c.svg, no such folder"
  })
  void badInputIsOneMessageAndStatusTwo(String options, String cause) throws IOException {
    assertThat(simulate(options)).isEqualTo(2);
    assertThat(err.toString()).contains(cause).doesNotContain("\tat ");
  }
}
