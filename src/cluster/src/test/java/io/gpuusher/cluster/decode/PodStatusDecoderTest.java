package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class PodStatusDecoderTest {
  private static final String RUNNING = "{running: {}}";
  private static final String WAITING = "{waiting: {}}";
  private static final String UNKNOWN =
      "{terminated: {exitCode: 137, reason: ContainerStatusUnknown, finishedAt: null}}";

  static Stream<Arguments> ends() {
    return Stream.of(
        argumentSet(
            "all have stopped", List.of(exit(0, 10)), List.of(exit(0, 40), exit(1, 30)), 40),
        argumentSet("a sidecar stops last", List.of(exit(143, 45)), List.of(exit(0, 40)), 45),
        argumentSet(
            "an init container failed", List.of(exit(1, 10), WAITING), List.of(WAITING), 10),
        argumentSet("its node was lost", List.of(exit(0, 10)), List.of(RUNNING), null),
        argumentSet("an eviction lost it", List.of(exit(0, 10)), List.of(UNKNOWN), null),
        argumentSet("only one of two stopped", List.of(), List.of(exit(0, 10), UNKNOWN), null),
        argumentSet("a sidecar still runs", List.of(RUNNING), List.of(exit(0, 10)), null),
        argumentSet("it waited for a restart", List.of(exit(0, 10)), List.of(WAITING), null),
        argumentSet("only the init container is listed", List.of(exit(0, 10)), List.of(), null),
        argumentSet(
            "the runtime gave the epoch",
            List.of(exit(0, 10)),
            List.of("{terminated: {finishedAt: '1970-01-01T00:00:00Z'}}"),
            null));
  }

  @ParameterizedTest
  @MethodSource("ends")
  void aPodEndsOnlyWithItsLastContainer(List<String> inits, List<String> apps, Integer second) {
    assertThat(
            ended(
                "initContainerStatuses: "
                    + statuses(inits)
                    + ", containerStatuses: "
                    + statuses(apps)))
        .isEqualTo(second == null ? null : at(second));
  }

  @Test
  void aContainerBetweenRestartsHoldsItsGpusUntilTheDisruption() {
    assertThat(
            ended(
                "conditions: [{type: DisruptionTarget, lastTransitionTime: '%s'}], containerStatuses: %s"
                    .formatted(at(50), statuses(List.of(exit(1, 10))))))
        .isEqualTo(at(50));
  }

  @ParameterizedTest
  @CsvSource({"DeletionByPodGC,50", "TerminationByKubelet,50", "EvictionByEvictionAPI,"})
  void aLostContainerEndsWithTheDisruptionThatFailedItsPod(String reason, Integer second) {
    assertThat(
            ended(
                "conditions: [{type: DisruptionTarget, reason: %s, lastTransitionTime: '%s'}], containerStatuses: %s"
                    .formatted(reason, at(50), statuses(List.of(UNKNOWN)))))
        .isEqualTo(second == null ? null : at(second));
  }

  private static Instant ended(String status) {
    Field pod = Documents.parse("status: {phase: Failed, " + status + "}").get(0).root();
    return PodStatusDecoder.decode(
            pod.get("metadata"),
            pod.get("status"),
            PodSpec.of(List.of(), 0, 0, NodeConstraints.NONE))
        .ended();
  }

  private static List<String> statuses(List<String> states) {
    return states.stream().map(state -> "{state: " + state + "}").toList();
  }

  private static String exit(int code, int second) {
    return "{terminated: {exitCode: %d, finishedAt: '%s'}}".formatted(code, at(second));
  }

  private static Instant at(int second) {
    return Instant.parse("2030-01-01T00:00:00Z").plusSeconds(second);
  }
}
