package io.gpuusher.e2e.stage;

import static java.util.stream.Collectors.joining;

import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.ClassArchive;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Writes the {@link ClassArchive}s of the shipped jar and of the Kafka broker. Maven runs this
 * program before the end-to-end tests.
 */
public final class ClassArchives {
  private static final Duration LIMIT = Duration.ofMinutes(5);

  private ClassArchives() {}

  public static void main(String[] arguments) throws IOException {
    Stream.of(ClassArchive.values()).forEach(ClassArchive::startRecording);
    try (Sandbox sandbox = new Sandbox()) {
      exercise(sandbox);
    }
    var broker = CompletableFuture.runAsync(() -> ClassArchive.BROKER.write(jarsOfThisJvm()));
    ClassArchive.USHER.write(Usher.jar().toString());
    broker.join();
  }

  /** Makes the service, the commands and the broker load the classes that most tests need. */
  private static void exercise(Sandbox sandbox) throws IOException {
    // A broker with adapted properties is always a child process, and never a container.
    CompletableFuture<Kafka> kafka =
        CompletableFuture.supplyAsync(() -> sandbox.startKafka(properties -> {}));
    Stage stage = new Stage(sandbox, "");
    Usher usher = stage.usher();
    usher.configure(
        "events: {kafka: {bootstrap.servers: '%s'}}".formatted(kafka.join().bootstrapServers()));
    stage.startUsher();
    stage.addNodes(NodeJson.t4("t4", 1));
    stage.place(PodJson.of("placed", 1));
    PodJson refused = PodJson.of("refused", 1).needs("features", "bf16");
    stage.place(refused);
    Path manifest = sandbox.newFolder("manifest").resolve("pod.json");
    Files.writeString(manifest, refused.json().toString());

    List<ChildProcess> commands =
        Stream.of(
                usher.command("explain", "-f", manifest, "--no-lookups"),
                usher.command("doctor", "--no-lookups"),
                usher.command("events", "--config", usher.configFile(), "--no-follow"))
            .map(command -> sandbox.start("command", command))
            .toList();
    commands.forEach(command -> command.awaitExit(LIMIT));
  }

  private static String jarsOfThisJvm() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> entry.endsWith(".jar"))
        .collect(joining(File.pathSeparator));
  }
}
