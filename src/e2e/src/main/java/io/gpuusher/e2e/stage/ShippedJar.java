package io.gpuusher.e2e.stage;

import static java.util.Objects.requireNonNull;

import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Starts the shipped jar with as little CPU time as possible, because the end-to-end tests start it
 * hundreds of times.
 *
 * <p>Much of a start goes into loading and verifying classes. Before the tests, Maven therefore
 * runs {@link #main}, which writes a class-data sharing archive of the jar. A JVM ignores an
 * archive that is missing or that belongs to an older jar, and then only starts more slowly.
 */
public final class ShippedJar {
  private static final @Nullable String ARCHIVE = System.getProperty("usher.classArchive");
  private static final Duration LIMIT = Duration.ofMinutes(5);

  private ShippedJar() {}

  /** Returns {@code java -jar} for the jar, with further options for the JVM. */
  public static Command command(Object... jvmOptions) {
    return Command.java().withAll(quickStart()).with(jvmOptions).with("-jar", Usher.jar());
  }

  /** Returns the JVM options that favour a quick start over peak speed. */
  static List<String> quickStart() {
    List<String> options = new ArrayList<>(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    if (ARCHIVE != null) {
      // A JVM that ignores the archive would say so on standard output, which tests read.
      options.addAll(List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-Xlog:cds*=off"));
    }
    return options;
  }

  /** Writes the archive to the file that the system property {@code usher.classArchive} names. */
  public static void main(String[] arguments) throws IOException {
    Files.deleteIfExists(Path.of(requireNonNull(ARCHIVE, "usher.classArchive")));
    try (Sandbox sandbox = new Sandbox()) {
      Path lists = sandbox.newFolder("classes");
      listLoadedClasses(sandbox, lists);
      Set<String> classes = new LinkedHashSet<>();
      for (String run : List.of("serve", "explain", "doctor")) {
        classes.addAll(Files.readAllLines(lists.resolve(run)));
      }
      // Newer JVMs number the classes of each list, and the numbers of two lists would clash.
      List<String> lines = classes.stream().map(it -> it.replaceFirst(" id: \\d+$", "")).toList();
      Command.java("-XX:+UseSerialGC", "-Xshare:dump", "-XX:SharedArchiveFile=" + ARCHIVE)
          .with("-XX:SharedClassListFile=" + Files.write(lists.resolve("all"), lines))
          .with("-cp", Usher.jar())
          .run(LIMIT)
          .orThrow();
    }
  }

  /** Runs the service and two commands, each of which lists its classes in a file of its name. */
  private static void listLoadedClasses(Sandbox sandbox, Path lists) throws IOException {
    // The service loads Kafka's client and the outbox even when no broker answers.
    String noBroker = Loopback.HOST + ":" + Loopback.freePort();
    Stage stage = new Stage(sandbox, "events: {kafka: {bootstrap.servers: '" + noBroker + "'}}");
    Usher usher = stage.usher();
    listing(usher, lists.resolve("serve"));
    stage.startUsher();
    stage.addNodes(NodeJson.t4("t4", 1));
    stage.place(PodJson.of("placed", 1));
    PodJson refused = PodJson.of("refused", 1).needs("features", "bf16");
    stage.place(refused);
    Path manifest = Files.writeString(lists.resolve("pod.json"), refused.json().toString());

    listing(usher, lists.resolve("explain"))
        .command("explain", "-f", manifest, "--no-lookups")
        .run(LIMIT);
    listing(usher, lists.resolve("doctor")).command("doctor", "--no-lookups").run(LIMIT);
    usher.process().stop();
  }

  private static Usher listing(Usher usher, Path list) {
    return usher.jvmOptions(
        "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:DumpLoadedClassList=" + list);
  }
}
