package io.gpuusher.app.cli;

import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Detects whether this process writes to a terminal, which decides on colours and progress lines.
 */
public final class Terminal {
  static final String CLEAR_LINE = "\r\033[K";

  private Terminal() {}

  /** Returns whether standard output should be coloured. See https://no-color.org. */
  public static boolean showsColour() {
    return System.getenv().getOrDefault("NO_COLOR", "").isEmpty() && isTerminal(1);
  }

  /** Returns whether standard error is a terminal, on which a progress line can be redrawn. */
  public static boolean showsProgress() {
    return isTerminal(2);
  }

  /**
   * Checks one file descriptor through /proc where that exists, because Java can only test standard
   * input and output together.
   */
  private static boolean isTerminal(int descriptor) {
    if ("dumb".equals(System.getenv("TERM"))) {
      return false;
    }
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
          .toString()
          .matches("/dev/(pts/|tty).*");
    } catch (IOException e) {
      return hasConsole();
    }
  }

  /**
   * Returns whether the JVM has a terminal. Java 22 to 24 return a Console even without one, and
   * offer {@code isTerminal} to find out.
   */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean hasConsole() {
    Console console = System.console();
    try {
      return console != null && (Boolean) Console.class.getMethod("isTerminal").invoke(console);
    } catch (ReflectiveOperationException beforeJava22) {
      return true;
    }
  }
}
