package io.gpuusher.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The class-data sharing archive of a Java program that the tests start many times. About half of
 * such a start goes into loading and verifying classes, and an archive holds them ready.
 *
 * <p>The archives are in the folder that the system property {@code usher.classArchives} names. The
 * build first runs each program between {@link #startRecording} and {@link #write}. Without the
 * property, or with an archive of an older jar, a program only starts more slowly.
 */
public enum ClassArchive {
  USHER,
  BROKER;

  private static final Optional<Path> FOLDER =
      Optional.ofNullable(System.getProperty("usher.classArchives")).map(Path::of);
  private static final Duration LIMIT = Duration.ofMinutes(5);

  /** Returns the JVM options that make the program record its classes or use its archive. */
  public List<String> options() {
    return FOLDER.isPresent() && Files.exists(file("options"))
        ? List.of("@" + file("options"))
        : List.of();
  }

  /** Deletes the archive, and makes every JVM that starts from now on list the classes it loads. */
  public void startRecording() {
    Disk.deleteTree(folder());
    Disk.directory(file("lists"));
    // The JVM replaces %p with its process id.
    writeOptions("-XX:DumpLoadedClassList=" + file("lists").resolve("%p"));
  }

  /**
   * Archives the recorded classes. An archive is valid only for the class path that it was made
   * from, so {@link #options} sets that class path from now on. It must consist of jars.
   */
  public void write(String classPath) {
    List<String> classes =
        Stream.of(file("lists").toFile().listFiles())
            .flatMap(list -> Disk.read(list.toPath()).lines())
            // Newer JVMs number the classes of each list, and the numbers of two lists would clash.
            .map(line -> line.replaceFirst(" id: \\d+$", ""))
            .distinct()
            .toList();
    // A JVM that ignores the archive would say so on standard output, which tests read.
    writeOptions(
        "-cp", classPath, "-XX:SharedArchiveFile=" + file("classes.jsa"), "-Xlog:cds*=off");
    Command.java("-XX:+UseSerialGC", "-Xshare:dump")
        .withAll(options())
        .with("-XX:SharedClassListFile=" + Disk.write(file("classes"), String.join("\n", classes)))
        .run(LIMIT)
        .orThrow();
  }

  /** Writes an argument file for {@code java}, with quotes because a path may contain spaces. */
  private void writeOptions(String... options) {
    Disk.write(file("options"), "\"" + String.join("\"\n\"", options) + "\"\n");
  }

  private Path folder() {
    return FOLDER.orElseThrow().resolve(name().toLowerCase(Locale.ROOT));
  }

  private Path file(String name) {
    return folder().resolve(name);
  }
}
