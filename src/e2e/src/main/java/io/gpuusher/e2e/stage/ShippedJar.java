package io.gpuusher.e2e.stage;

import io.gpuusher.sandbox.ClassArchive;
import io.gpuusher.sandbox.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Starts the shipped jar with as little CPU time as possible, because the end-to-end tests start it
 * hundreds of times. Maven adds options of its own in the system property {@code usher.jarOptions},
 * and has {@link ClassArchives} prepare the jar's classes.
 */
public final class ShippedJar {
  private static final List<String> BUILD_OPTIONS =
      Pattern.compile("\\s+")
          .splitAsStream(System.getProperty("usher.jarOptions", ""))
          .filter(option -> !option.isEmpty())
          .toList();

  private ShippedJar() {}

  /** Returns {@code java -jar} for the jar, with further options for the JVM. */
  public static Command command(Object... jvmOptions) {
    return Command.java().withAll(quickStart()).with(jvmOptions).with("-jar", Usher.jar());
  }

  /** Returns the JVM options that favour a quick start over peak speed. */
  static List<String> quickStart() {
    List<String> options =
        new ArrayList<>(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    options.addAll(BUILD_OPTIONS);
    options.addAll(ClassArchive.USHER.options());
    return options;
  }
}
