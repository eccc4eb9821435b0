package io.gpuusher.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KubeletClientTest {
  private final Vertx vertx = Vertx.vertx();

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void followsTheKubeletThroughARestart(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("kubelet.sock");
    var kubelet = new KubeletClient(vertx, socket);
    assertThatThrownBy(kubelet::assignedDevices).hasMessageStartingWith(socket.toString());

    try (var server = new FakeKubelet(socket)) {
      assertThat(kubelet.assignedDevices()).isEmpty();
      server.allocate(
          Map.of(
              "ml/train",
              List.of("GPU-0", "GPU-1"),
              "web/cpu",
              List.of(),
              "ml/dra",
              List.of("gpu.nvidia.com gpu-2", "net.example gpu-3")));
      assertThat(kubelet.assignedDevices())
          .containsExactlyInAnyOrder(
              new AssignedDevice("ml/train", "GPU-0"),
              new AssignedDevice("ml/train", "GPU-1"),
              new AssignedDevice("ml/dra", "gpu-2", true));
    }
    assertThatThrownBy(kubelet::assignedDevices).isInstanceOf(IOException.class);

    try (var server = new FakeKubelet(socket)) {
      server.allocate(
          Map.of("ml/serve", IntStream.range(0, 5000).mapToObj(i -> "GPU-1::" + i).toList()));
      assertThat(kubelet.assignedDevices())
          .hasSize(5000)
          .contains(new AssignedDevice("ml/serve", "GPU-1::4999"));
    }
  }

  /** A race while connecting would fail only a few calls in a hundred, so the test makes many. */
  @Test
  void theFirstCallOnEveryNewConnectionIsAnswered(@TempDir Path folder) throws Exception {
    Path socket = folder.resolve("kubelet.sock");
    try (var server = new FakeKubelet(socket)) {
      server.allocate(Map.of("ml/train", List.of("GPU-0")));
      for (int connection = 0; connection < 300; connection++) {
        assertThat(new KubeletClient(vertx, socket).assignedDevices())
            .containsExactly(new AssignedDevice("ml/train", "GPU-0"));
      }
    }
  }
}
