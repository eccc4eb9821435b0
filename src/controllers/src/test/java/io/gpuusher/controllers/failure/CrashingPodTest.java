package io.gpuusher.controllers.failure;

import static io.gpuusher.controllers.failure.PodYaml.pod;
import static io.gpuusher.controllers.failure.PodYaml.terminated;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests what reports say of a pod that does not run, from its status and the stored lessons. */
class CrashingPodTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final String KERNEL = "CUDA error: no kernel image is available";
  private static final String BACK_OFF = "{waiting: {reason: CrashLoopBackOff}}";

  private final FleetAssembler cluster = new FleetAssembler(Decoders.defaults(), "");

  @BeforeEach
  void addNodes() {
    cluster.putNode(Fixtures.node("t4").t4().gpus(4).object());
    cluster.putNode(Fixtures.node("h100").h100().object());
  }

  private static String main(String state, String lastState) {
    return "phase: Running, containerStatuses: [{name: main, restartCount: 3, state: %s, lastState: %s}]"
        .formatted(state, lastState);
  }

  private static String runningFor(int seconds) {
    return "{running: {startedAt: '%s'}}".formatted(NOW.minusSeconds(seconds));
  }

  static Stream<Arguments> statuses() {
    String error = terminated(1, "Error", NOW, "");
    return Stream.of(
        argumentSet("running", main(runningFor(5), "{}"), ""),
        argumentSet("starting", main("{waiting: {reason: ContainerCreating}}", "{}"), ""),
        argumentSet(
            "a GPU error",
            main(BACK_OFF, terminated(1, "Error", NOW, KERNEL)),
            "crashes no-kernel-image gpu"),
        argumentSet("another error", main(BACK_OFF, error), "crashes Error unknown"),
        argumentSet("just exited", main(error, "{}"), "crashes Error unknown"),
        argumentSet("between two crashes", main(runningFor(15), error), "crashes Error unknown"),
        argumentSet("recovered", main(runningFor(16), error), ""),
        argumentSet(
            "a loop of clean exits",
            main(BACK_OFF, terminated(0, "Completed", NOW, "")),
            "crashes Completed unknown"),
        argumentSet(
            "the host's memory",
            main(BACK_OFF, terminated(137, "OOMKilled", NOW, "")),
            "crashes OOMKilled pod"),
        argumentSet(
            "no image",
            main("{waiting: {reason: ImagePullBackOff}}", "{}"),
            "cannot start ImagePullBackOff pod"),
        argumentSet(
            "an init container",
            "initContainerStatuses: [{name: fetch, state: %s, lastState: %s}]"
                .formatted(BACK_OFF, error),
            "crashes Error unknown"),
        argumentSet(
            "failed for good",
            main(error, "{}").replace("Running", "Failed"),
            "has failed Error unknown"));
  }

  @ParameterizedTest
  @MethodSource("statuses")
  void namesTheStateTheCauseAndTheBlame(String status, String expected) {
    assertThat(describe(pod("p").on("t4").status(status))).isEqualTo(expected);
  }

  @Test
  void takesTheCauseOfALoggedErrorFromTheLessonOfTheSameContainerOnTheSameGpu() {
    learnFrom(pod("first").on("t4").crashed(NOW, KERNEL));

    assertThat(describe(pod("first").on("t4").crashed(NOW, ""))).contains("no-kernel-image");
    assertThat(describe(pod("twin").on("t4").crashed(NOW, ""))).contains("no-kernel-image");
    assertThat(describe(pod("twin").on("h100").crashed(NOW, ""))).endsWith("unknown");
    assertThat(describe(pod("other").image("b").on("t4").crashed(NOW, ""))).endsWith("unknown");
  }

  @Test
  void aNodeThatALessonClosesHasNoFreeGpu() {
    learnFrom(
        pod("p")
            .on("t4")
            .failedToStart(NOW, "nvidia-container-cli: initialization error: not loaded"));

    assertThat(new GpuCounter(cluster.snapshot(), List.of()).total())
        .isEqualTo(new GpuCounts(0, 1, 4, 0));
  }

  private void learnFrom(PodYaml failed) {
    Pod pod = failed.read();
    cluster.setLessons(
        List.of(
            AttributedFailure.of(
                    pod, pod.status().gpuContainers().failure(), cluster.snapshot(), NOW)
                .orElseThrow()
                .lesson()));
  }

  private String describe(PodYaml pod) {
    return CrashingPod.of(pod.read(), cluster.snapshot(), NOW)
        .map(it -> it.state() + " " + it.cause() + " " + it.blame())
        .orElse("");
  }
}
