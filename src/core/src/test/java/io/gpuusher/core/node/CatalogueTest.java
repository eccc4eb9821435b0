package io.gpuusher.core.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogueTest {
  private static final Catalogue CATALOGUE = Catalogue.BUILT_IN;

  @ParameterizedTest
  @CsvSource({
    "NVIDIA-H20, 9.0 97871 MiB",
    "NVIDIA-H20-3e, 9.0 143771 MiB",
    "NVIDIA-GB300, 10.3 256703 to 284208 MiB",
    "NVIDIA-A100-SXM-64GB, 8.0 65536 MiB",
    "A100 SXM4, 8.0 40960 to 81920 MiB",
    "NVIDIA-GeForce-RTX-5090-D, 12.0 32607 MiB",
    "NVIDIA-GeForce-RTX-5090-D-v2, 12.0 24455 MiB",
    "NVIDIA-RTX-PRO-4500-Blackwell-Server-Edition, 12.0 32623 MiB",
    "NVIDIA-RTX-PRO-5000-Blackwell-Generation-Laptop-GPU, 12.0 null"
  })
  void tellsVariantsApart(String product, String facts) {
    StatedFacts found = CATALOGUE.match(product).facts();

    assertThat(found.capability() + " " + found.memory()).isEqualTo(facts);
  }

  @Test
  void hasEveryItemThatTheMakersList() throws IOException {
    assumeTrue(Corpus.present());
    String values =
        Files.readString(Path.of(System.getProperty("usher.root"), "charts/gpu-usher/values.yaml"));

    assertThat(Corpus.read("catalogue.tsv").lines().skip(1).map(row -> row.split("\t", -1)))
        .allSatisfy(
            row -> {
              String item = row[1].replaceFirst(" \\(.*", "");
              switch (row[0]) {
                case "memory MiB", "capability", "product name" ->
                    assertThat(CATALOGUE.match(item).exact()).as(item).isTrue();
                case "driver branch" ->
                    assertThat(Version.driver(item).flatMap(DriverBranches::cudaOf))
                        .isEqualTo(Version.cuda(row[2]));
                case "MIG profile" ->
                    assertThat(List.of(values.split("[\\s,\\[\\]]+", -1))).contains(item);
                default ->
                    assertThat(CATALOGUE.factsByLabel().keySet())
                        .as(item)
                        .anyMatch(label -> label.value().equalsIgnoreCase(item));
              }
            });
  }
}
