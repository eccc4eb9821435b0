package io.gpuusher.events.transition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.pod.PodStatus;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PodEndTest {
  private static final Instant T = Instant.parse("2026-03-01T12:00:00Z");
  private static final Observation LIVE = Observation.live(at(100).plusMillis(400));
  private static final Observation LATE = new Observation(at(900), at(50), true);

  static Stream<Arguments> cases() {
    return Stream.of(
        argumentSet(
            "its containers' end counts",
            status("Succeeded", 90, null, null),
            LIVE,
            new PodEnd(at(90), "succeeded", false)),
        argumentSet(
            "also when found late",
            status("Failed", 90, null, null),
            LATE,
            new PodEnd(at(90), "failed", false)),
        argumentSet(
            "without one, when it was seen",
            status("Failed", null, null, null),
            LIVE,
            new PodEnd(at(100), "failed", false)),
        argumentSet(
            "or the write that a watch delivered",
            failedBy(60),
            new Observation(at(100), at(50), false),
            new PodEnd(at(60), "failed", false)),
        argumentSet(
            "but not one that a list shows",
            failedBy(60),
            LATE,
            new PodEnd(at(50), "failed", true)),
        argumentSet(
            "nor a later deletion that a list shows",
            status("Failed", null, 800, 800),
            LATE,
            new PodEnd(at(50), "deleted", true)),
        argumentSet(
            "or last seen",
            status("Failed", null, null, null),
            LATE,
            new PodEnd(at(50), "failed", true)),
        argumentSet(
            "stopped by its kubelet for a deletion",
            status("Failed", 85, 80, 110),
            LIVE,
            new PodEnd(at(85), "deleted", false)),
        argumentSet(
            "finished before the deletion",
            status("Succeeded", 70, 80, 80),
            LIVE,
            new PodEnd(at(70), "succeeded", false)),
        argumentSet(
            "deleted at once",
            status("Running", null, 99, 99),
            LIVE,
            new PodEnd(at(99), "deleted", false)),
        argumentSet(
            "gone within its grace period",
            status("Running", null, 95, 125),
            LIVE,
            new PodEnd(at(100), "deleted", false)),
        argumentSet(
            "stuck terminating",
            status("Running", null, 0, 30),
            LIVE,
            new PodEnd(at(100), "deleted", false)));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void takesTheBestTimeThatThePodHas(PodStatus status, Observation observation, PodEnd expected) {
    assertThat(PodEnd.of(Fixtures.pod("p").status(status).build(), observation))
        .isEqualTo(expected);
  }

  private static PodStatus status(String phase, Integer ended, Integer deletion, Integer deadline) {
    return new PodStatus(phase, "", null, T, T, at(ended), at(deletion), at(deadline));
  }

  private static PodStatus failedBy(int written) {
    return new PodStatus(
        "Failed", "", null, T, T, null, null, null, at(written), GpuContainers.NONE);
  }

  private static Instant at(Integer seconds) {
    return seconds == null ? null : T.plusSeconds(seconds);
  }
}
