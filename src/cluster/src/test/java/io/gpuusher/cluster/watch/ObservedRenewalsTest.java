package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ObservedRenewalsTest {
  private Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private final ObservedRenewals renewals = new ObservedRenewals(() -> now);

  private Instant dated(Instant written) {
    return renewals
        .dated("a", Json.read("{\"spec\":{\"renewTime\":\"" + written + "\"}}"))
        .get("spec")
        .get("renewTime")
        .instant();
  }

  @ParameterizedTest
  @ValueSource(ints = {-3600, 3600})
  void aRenewalCountsFromWhenWeSawIt(int skewSeconds) {
    Instant first = now.plusSeconds(skewSeconds);
    assertThat(dated(first)).isEqualTo(skewSeconds < 0 ? first : now);

    Instant renewed = now.plusSeconds(2);
    now = renewed;
    assertThat(dated(first.plusSeconds(2))).isEqualTo(renewed);

    now = now.plusSeconds(100);
    assertThat(dated(first.plusSeconds(2))).as("listed again, unchanged").isEqualTo(renewed);
  }
}
