package io.gpuusher.core.workload.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the simple commands in a container's command line, looking through wrappers such as {@code
 * env} and through {@code sh -c}. It takes time linear in the length of the line.
 */
final class Shell {
  /**
   * One simple command.
   *
   * @param words the words, starting with the program's file name or, for {@code python -m}, the
   *     module
   * @param certain whether the command is sure to run, which it is not in a branch or a
   *     here-document
   */
  record Command(List<String> words, boolean certain) {}

  private static final int MAX_DEPTH = 3;
  private static final Set<String> SHELLS = Set.of("sh", "bash", "dash", "ash", "zsh");
  private static final Set<String> WRAPPERS =
      Set.of("exec", "env", "nohup", "time", "sudo", "export", "tini", "dumb-init", "--");

  /**
   * With the verb {@code run}, each of these tools starts a program in a project's virtual
   * environment.
   */
  private static final Set<String> PROJECT_RUNNERS =
      Set.of("uv", "poetry", "pixi", "pipenv", "pdm");

  private static final Pattern OWN_ENVIRONMENT =
      Pattern.compile(
          "(?:source|\\.) \\S*bin/activate|(?:uv (?:sync|venv|tool)|uvx|venv|virtualenv|(?:conda|mamba|micromamba) (?:activate|run))(?: .*)?");
  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w{0,127}=");
  private static final Pattern SCRIPT_OPTION = Pattern.compile("-[a-z]{0,6}c[a-z]{0,6}");
  private static final Pattern PYTHON = Pattern.compile("python[\\d.]*");

  private final Variables variables;
  private final List<Command> commands = new ArrayList<>();
  private boolean ownEnvironment;

  Shell(List<String> line, Variables variables) {
    this.variables = variables;
    add(line, true, 0);
  }

  List<Command> commands() {
    return commands;
  }

  /**
   * Returns whether the line runs Python from a virtual environment, whose packages Usher cannot
   * see.
   */
  boolean usesOwnEnvironment() {
    return ownEnvironment;
  }

  Variables variables() {
    return variables;
  }

  void addScript(String text, List<String> positional, boolean certain, int depth) {
    if (depth < MAX_DEPTH) {
      new ShellScript(this, text, positional, certain, depth + 1).read();
    }
  }

  void add(List<String> words, boolean certain, int depth) {
    int start = skipWrappers(words, certain);
    if (start == words.size()) {
      return;
    }
    ownEnvironment |= words.get(start).contains("venv/bin/");
    String program = fileName(words.get(start));
    int operand = start + 1;
    while (operand < words.size()
        && (words.get(operand).startsWith("-") || words.get(operand).equals("pipefail"))) {
      operand++;
    }
    boolean hasOperand = operand < words.size();
    boolean isShell = SHELLS.contains(program);
    if (hasOperand
        && isShell
        && words.subList(start + 1, operand).stream().anyMatch(SCRIPT_OPTION.asMatchPredicate())) {
      addScript(words.get(operand), words.subList(operand + 1, words.size()), certain, depth);
      return;
    }
    int first = hasOperand && (isShell || PYTHON.matcher(program).matches()) ? operand : start;
    List<String> command = new ArrayList<>(words.subList(first, words.size()));
    // Arguments to an image's entrypoint may start with a flag, whose value can hold a slash.
    if (!command.get(0).startsWith("-")) {
      command.set(0, fileName(command.get(0)));
    }
    String head = String.join(" ", command.subList(0, Math.min(2, command.size())));
    ownEnvironment |= OWN_ENVIRONMENT.matcher(head).matches();
    commands.add(new Command(command, certain));
  }

  /** Sets the variables that are assigned before the program, and returns the program's index. */
  private int skipWrappers(List<String> words, boolean certain) {
    int index = 0;
    for (; index < words.size(); index++) {
      String word = words.get(index);
      String next = index + 1 < words.size() ? words.get(index + 1) : "";
      Matcher assignment = ASSIGNMENT.matcher(word);
      if (assignment.lookingAt()) {
        String value = word.substring(assignment.end());
        ownEnvironment |= word.startsWith("PATH=") && value.contains("venv/bin");
        variables.set(
            word.substring(0, assignment.end() - 1), certain ? value : Variables.GUESSED + value);
      } else if (PROJECT_RUNNERS.contains(fileName(word)) && next.equals("run")) {
        ownEnvironment = true;
        index++;
      } else if (!WRAPPERS.contains(fileName(word)) && !(word.equals("uv") && next.equals("pip"))) {
        break;
      }
    }
    return index;
  }

  private static String fileName(String path) {
    return Variables.unmarked(path.substring(path.lastIndexOf('/') + 1));
  }
}
