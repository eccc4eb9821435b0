package io.gpuusher.e2e.chart;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A page of the manual that a test follows as a reader would. The test takes the page's shell
 * commands one by one, so it fails when the page gains, loses or reorders a command.
 */
final class Walkthrough {
  private static final Pattern SHELL_BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");

  /** A word of a command. The pages use no shell syntax other than single quotes. */
  private static final Pattern WORD = Pattern.compile("'([^']*)'|\\S+");

  private final String text;
  private final Deque<String> commands = new ArrayDeque<>();
  private final Map<String, String> replacements = new HashMap<>();

  Walkthrough(String page) {
    text = Chart.read(Chart.ROOT.resolve("docs").resolve(page));
    SHELL_BLOCK
        .matcher(text)
        .results()
        .forEach(it -> commands.addAll(it.group(1).lines().toList()));
  }

  String text() {
    return text;
  }

  /** Returns the YAML block that begins with a comment giving this file name. */
  String file(String name) {
    assertThat(text).contains("# " + name + "\n");
    int start = text.indexOf("# " + name + "\n");
    return text.substring(start, text.indexOf("```", start));
  }

  /** Saves a file of the page, and makes the page's commands refer to the saved copy. */
  Path save(String name, Path folder) {
    Path file = Chart.write(folder.resolve(name), file(name));
    replace(name, file.toString());
    return file;
  }

  /** Replaces a word that the page gives only as an example, such as the name of a pod. */
  void replace(String word, String actual) {
    replacements.put(word, actual);
  }

  /**
   * Returns the arguments of the page's next command, without the program's name.
   *
   * @param start how the test expects that command to begin
   */
  List<String> next(String start) {
    String command = commands.poll();
    assertThat(command).as("the page's next command").startsWith(start);
    return WORD.matcher(command.replace("-n gpu-usher", "-n " + Chart.NAMESPACE))
        .results()
        .skip(1)
        .map(word -> requireNonNullElse(word.group(1), word.group()))
        .map(word -> replacements.getOrDefault(word, word))
        .toList();
  }

  void assertFinished() {
    assertThat(commands).as("the page's commands that were not run").isEmpty();
  }
}
