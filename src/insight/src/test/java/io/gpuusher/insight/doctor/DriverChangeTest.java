package io.gpuusher.insight.doctor;

import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.insight.doctor.Examining.CUDA_12_4;
import static io.gpuusher.insight.doctor.Examining.fleet;
import static io.gpuusher.insight.doctor.Examining.sound;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.cuda.Version;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DriverChangeTest {
  private static final Fleet FLEET =
      fleet(
          List.of(
              sound("a").label("pool", "x"), sound("v100").capability("7.0").label("pool", "y")),
          pod("fine").image(CUDA_12_4).on("a"),
          pod("ahead").image("nvidia/cuda:12.8.0-runtime").on("a"),
          pod("plain").on("v100"),
          pod("stuck").needs("min-driver", "570"),
          pod("queued").needs("min-driver", "550"));

  static Stream<Arguments> changes() {
    String freesAhead = "NOTE DriverWouldFree [default/ahead]";
    String freesStuck = "NOTE DriverWouldFree [default/stuck]";
    return Stream.of(
        argumentSet("the same driver", "550.54.15", Map.of(), List.of()),
        argumentSet("the last for Volta", "580", Map.of(), List.of(freesAhead, freesStuck)),
        argumentSet(
            "an older one",
            "535",
            Map.of(),
            List.of(
                "ERROR DriverWouldBreak [default/fine]",
                "ERROR DriverWouldBreak [default/queued]")),
        argumentSet("an older one on one pool", "535", Map.of("pool", "y"), List.of()),
        argumentSet(
            "one that drops Volta",
            "590",
            Map.of(),
            List.of(
                "ERROR DriverLacksGpu [v100]",
                "ERROR DriverWouldBreak [default/plain]",
                freesAhead,
                freesStuck)));
  }

  @ParameterizedTest
  @MethodSource("changes")
  void listsWhatWouldBreakOrComeFree(
      String driver, Map<String, String> selector, List<String> findings) {
    DriverChange change = new DriverChange(Version.driver(driver).orElseThrow(), selector);

    assertThat(Examining.outline(Examining.DOCTOR.whatIf(FLEET, change))).isEqualTo(findings);
  }
}
