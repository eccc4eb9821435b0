package io.gpuusher.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.e2e.stage.Api;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** Checks that the soak test's audit detects the billing errors that it exists to find. */
class AuditTest {
  private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
  private static final SoakPods.Life LIFE =
      new SoakPods.Life("u", 2, NOON, NOON.plusMillis(10_100), NOON.plusMillis(10_200));
  private static final JsonNode PLACED = event("pod.placed", "pod: {uid: u}");

  static Stream<Arguments> cases() {
    return Stream.of(
        argumentSet("exact", List.of(PLACED, released(10)), ""),
        argumentSet("no release, though in a gap", List.of(PLACED, gap(0, 20)), "never released"),
        argumentSet("a second too many", List.of(PLACED, released(11), gap(0, 20)), "did not hold"),
        argumentSet(
            "short within two gaps", List.of(PLACED, released(4), gap(4, 7), gap(6, 12)), ""),
        argumentSet(
            "short before a later gap", List.of(PLACED, released(4), gap(5, 20)), "no gap tells"),
        argumentSet("missing within a gap", List.of(gap(0, 11)), ""),
        argumentSet("missing past a gap", List.of(gap(0, 9)), "no gap tells"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void findsEachBrokenPromise(List<JsonNode> events, String violation) {
    assertThat(new Audit(events.stream(), List.of(LIFE)).violations())
        .hasSize(violation.isEmpty() ? 0 : 1)
        .allMatch(found -> found.contains(violation));
  }

  private static JsonNode released(int second) {
    return event(
        "pod.released",
        "pod: {uid: u}, releasedAt: '%s', gpuSeconds: %d"
            .formatted(NOON.plusSeconds(second), 2 * second));
  }

  private static JsonNode gap(int from, int to) {
    return event(
        "stream.gap",
        "from: '%s', to: '%s'".formatted(NOON.plusSeconds(from), NOON.plusSeconds(to)));
  }

  private static JsonNode event(String type, String data) {
    return Api.yaml("{type: io.gpuusher.%s.v1, data: {%s}}".formatted(type, data))
        .put("id", type + data);
  }
}
