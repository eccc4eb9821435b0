package io.gpuusher.events;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * The base of the stream's tests: a {@link World} with two replicas, of which {@code a} runs and
 * publishes.
 */
abstract class InWorld {
  static final List<String> WHOLE = List.of("observed", "placed", "released");

  World world;
  Topic topic;
  Replica a;
  Replica b;

  @BeforeEach
  void begin(@TempDir Path folder) {
    world = new World(folder);
    topic = world.topic;
    a = world.replica("a").start();
    b = world.replica("b");
    world.run(2);
  }

  @AfterEach
  void end() {
    world.close();
  }

  /** Creates, binds and deletes a pod while the replicas watch, and returns its UID. */
  String shortLife(String name) {
    String uid = world.runPod(name);
    world.run(1);
    world.delete(uid);
    world.run(1);
    return uid;
  }
}
