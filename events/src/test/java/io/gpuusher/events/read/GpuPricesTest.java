package io.gpuusher.events.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.events.model.JsonTrees;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuPricesTest {
  private static final GpuPrices PRICES =
      parse(
          """
          NVIDIA A100: 3
          A100-MIG-1g.10gb: 0.4
          nvidia.com/gpu: "1.00"
          nvidia.com/mig-1g.10gb: 0.5
          H100 nvidia.com/mig-1g.10gb: 0.9
          T4 time-slicing: .1
          """);

  @ParameterizedTest
  @CsvSource({
    "NVIDIA-A100,nvidia.com/gpu,none,3",
    "T4,nvidia.com/gpu,none,1",
    "NVIDIA-A100,nvidia.com/mig-1g.10gb,mig,0.5",
    "H100,nvidia.com/mig-1g.10gb,mig,0.9",
    "A100-MIG-1g.10gb,nvidia.com/gpu,mig,0.4",
    "T4,nvidia.com/gpu,time-slicing,0.1",
    "NVIDIA-A100,nvidia.com/mig-2g.20gb,mig,",
    "NVIDIA-A100,nvidia.com/gpu,mps,"
  })
  void theMostSpecificNameCountsAndAPartIsNotPricedAsACard(
      String model, String resource, String sharing, String price) {
    assertThat(
            PRICES
                .of(new GpuKind(model, resource, sharing))
                .map(found -> found.stripTrailingZeros().toPlainString()))
        .isEqualTo(Optional.ofNullable(price));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "T4: 2,50|line 1: T4: expected a price such as 2.50",
        "T4: $2|no currency",
        "T4: -1|or sign",
        "T4: 0x10|expected a price",
        "T4:|expected a price",
        "T4,2.5|expected lines such as",
        "models: {T4: 1}|line 1: models: expected lines such as",
        "{T4: 1, t4: 2}|has a price already",
        "# none|it has no prices"
      })
  void aMistakeIsNamed(String file, String message) {
    assertThatThrownBy(() -> parse(file)).hasMessageContaining(message);
  }

  /** Each price file also gets a fallback price of 1. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NVIDIA H100: 36000                       | NVIDIA-H100-80GB-HBM3      | 36000
          h100 sxm: 4                              | NVIDIA H100 80GB HBM3      | 4
          T4: 010                                  | Tesla-T4                   | 10
          T4: 1_000.5                              | Tesla-T4                   | 1000.5
          4090: 2                                  | NVIDIA-GeForce-RTX-4090    | 2
          RTX4090: 2                               | NVIDIA-GeForce-RTX-4090    | 2
          A6000: 2                                 | NVIDIA-RTX-A6000           | 2
          A100: 2, A100 80 GB: 3                   | NVIDIA-A100-SXM4-80GB      | 3
          A100: 2, A100-80G: 3                     | NVIDIA-A100-SXM4-40GB      | 2
          Tesla-V100-PCIE-16GB: 2, Tesla-V100-SXM2-16GB: 3 | Tesla-V100-SXM2-16GB | 3
          A10: 2, L40: 2                           | NVIDIA-A100-SXM4-40GB      | 1
          L40: 2                                   | NVIDIA-L40S                | 1
          H100 PCIe: 2                             | NVIDIA-H100-80GB-HBM3      | 1
          A100 1g.5gb: 2, A100 time-slicing: 3     | NVIDIA-A100-SXM4-40GB      | 1
          Z900: 7                                  | NVIDIA-Z900                | 7
          A100 80GB: 3                             | A100                       |
          A10: 2                                   | NVIDIA-A10-4Q              |
          """)
  void aModelIsFoundByTheNameThatPeopleGiveIt(String file, String model, String price) {
    GpuPrices prices = parse("{nvidia.com/gpu: 1, " + file + "}");

    assertThat(prices.of(whole(model)).map(it -> it.stripTrailingZeros().toPlainString()))
        .isEqualTo(Optional.ofNullable(price));
    assertThatCode(prices::check).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource({
    "T4 time slicing,Tesla-T4-SHARED,nvidia.com/gpu,time-slicing",
    "A100 1g.5gb,NVIDIA-A100-SXM4-40GB-MIG-1g.5gb,nvidia.com/gpu,mig",
    "A100 MIG 1g.10gb,NVIDIA A100 80GB PCIe MIG 1g.10gb,mig.nvidia.com,mig",
    "H100 nvidia.com/mig-1g.10gb,NVIDIA-H100-PCIe,nvidia.com/mig-1g.10gb,mig",
    "H100 gpu.nvidia.com,NVIDIA H100 PCIe,gpu.nvidia.com,none"
  })
  void soIsAPartOfIt(String name, String model, String resource, String sharing) {
    GpuPrices prices = parse("{T4: 9, A100: 9, H100: 9, " + name + ": '2'}");

    assertThat(prices.of(new GpuKind(model, resource, sharing))).contains(new BigDecimal("2"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          H1000: 2                     | "H1000" is no GPU model or resource
          H100 turbo: 2                | "H100 turbo" is no GPU model or resource
          NVIDIA: 2                    | "NVIDIA" is no GPU model or resource
          nvidia.com/gpus: 2           | did you mean nvidia.com/gpu?
          Tesla-T4-SHARED: 2           | "Tesla-T4-SHARED" is no GPU model or resource
          A100: 2                      | "A100" is ambiguous: it matches "NVIDIA-A100-80GB-PCIe
          A100 80GB: 2, A100 PCIe: 3   | it has the prices of "A100 80GB" and "A100 PCIe"
          T4: 2, NVIDIA T4: 3          | it has the prices of "NVIDIA T4" and "T4"
          """)
  void aNameThatIsUnknownOrAmbiguousIsAnError(String file, String message) {
    GpuPrices prices = parse("{" + file + "}");
    Stream.of("NVIDIA-A100-80GB-PCIe", "NVIDIA-A100-SXM4-40GB", "Tesla-T4")
        .forEach(model -> prices.of(whole(model)));

    assertThatThrownBy(prices::check).hasMessageContaining(message);
  }

  @Test
  void aModelOutsideTheCatalogueIsKnownFromAnyEventOfTheTopic() {
    GpuPrices prices = parse("Z900: 7");

    prices.notice(
        new ReceivedEvent(
            JsonTrees.parse(
                """
                {"type": "io.gpuusher.node.changed.v1", "data": {"after": {"model": "NVIDIA-Z900"}}}""")));

    assertThatCode(prices::check).doesNotThrowAnyException();
  }

  private static GpuKind whole(String model) {
    return new GpuKind(model, GpuResources.WHOLE, "none");
  }

  private static GpuPrices parse(String text) {
    return new GpuPrices(
        PriceFile.parse(text.getBytes(UTF_8)), Catalogue.BUILT_IN, GpuResources.DEFAULT);
  }
}
