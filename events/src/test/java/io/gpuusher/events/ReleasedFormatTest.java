package io.gpuusher.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.events.model.EventType;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * Opens an outbox that the first release wrote. Every later release must be able to open that file,
 * so never regenerate it.
 */
class ReleasedFormatTest {
  @Test
  void itsWaitingEventsAreSentAndItsPodsReleased(@TempDir Path folder) throws IOException {
    var world = new World(folder);
    Replica replica = world.replica("a");
    Files.createDirectories(replica.dataDir);
    try (InputStream in = ReleasedFormatTest.class.getResourceAsStream("/format-1/outbox.db")) {
      Files.copy(in, replica.file());
    }
    world.version = 1000;
    world.pass(Duration.ofHours(1));

    replica.start();
    world.settle();
    world.close();

    Topic topic = world.topic;
    assertThat(topic.podEvents("uid-unsent")).containsExactly("observed", "placed", "released");
    assertThat(topic.podEvents("uid-running")).containsExactly("released*");
    JsonNode released = topic.data(EventType.POD_RELEASED).get(1);
    assertThat(
            Stream.of("/gpuSeconds", "/model", "/labels/team", "/workload/name")
                .map(field -> released.at(field).asString()))
        .containsExactly("120", "NVIDIA-A100-SXM4-80GB", "vision", "train");
    assertThat(topic.data(EventType.NODE_CHANGED)).isEmpty();
    assertThat(topic.gaps()).containsExactly("NotRunning");
  }
}
