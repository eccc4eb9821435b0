package io.gpuusher.core.workload.command;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.workload.command.ControlFlow.Separator;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits the text of one shell script into simple commands, and hands each to the {@link Shell}. It
 * reads the text once from left to right, and understands quotes, variables and here-documents.
 */
final class ShellScript {
  private static final Pattern PARAMETER =
      Pattern.compile(
          "\\$(?:([@*\\d]|\\w{1,128})|\\{([@*]|\\w{1,128})(?::?([-=?])([^}]{0,256}))?})");
  private static final Pattern HERE_DOCUMENT =
      Pattern.compile("<<-?[ \\t]{0,16}['\"\\\\]?(\\w{1,64})['\"]?");

  private final Shell shell;
  private final String text;
  private final int depth;
  private final ControlFlow flow;
  private final Matcher parameter;
  private final Matcher hereDocument;
  private final StringBuilder word = new StringBuilder();

  /** The positional parameters from {@code $0} on, as far as they are known. */
  private List<String> positional;

  private List<String> words = new ArrayList<>();
  private String delimiter = "";
  private char quote;
  private int index;

  ShellScript(Shell shell, String text, List<String> positional, boolean certain, int depth) {
    this.shell = shell;
    this.text = text;
    this.positional = positional;
    this.depth = depth;
    this.flow = new ControlFlow(certain);
    this.parameter = PARAMETER.matcher(text);
    this.hereDocument = HERE_DOCUMENT.matcher(text);
  }

  void read() {
    while (index < text.length() && !flow.hasEnded()) {
      char c = text.charAt(index++);
      if (c == quote && quote != 0) {
        quote = 0;
      } else if (quote == '\'') {
        word.append(c);
      } else if (c == '\\' && index < text.length()) {
        escaped(text.charAt(index++));
      } else if (c == '$' || c == '`') {
        substitute(c);
      } else if (quote != 0) {
        word.append(c);
      } else {
        unquoted(c);
      }
    }
    endCommand(Separator.SEQUENCE);
  }

  /**
   * Appends an escaped character. A folded YAML scalar turns a backslash and line break into a
   * backslash and space, which is dropped between words as the author intended.
   */
  private void escaped(char c) {
    if (c != '\n' && !(c == ' ' && word.isEmpty())) {
      word.append(c);
    }
  }

  private void unquoted(char c) {
    if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '#' && word.isEmpty()) {
      index = endOfLine(index);
    } else if (c == '<'
        && hereDocument.region(index - 1, text.length()).lookingAt()
        && !follows('<')) {
      delimiter = hereDocument.group(1);
      index = hereDocument.end();
    } else if (c == '&' && (follows('>') || text.startsWith(">", index))) {
      word.append(c);
    } else if (c == '&' || c == '|') {
      boolean doubled = index < text.length() && text.charAt(index) == c;
      index += doubled ? 1 : 0;
      Separator operator = c == '&' ? Separator.AND : Separator.OR;
      endCommand(doubled ? operator : Separator.CONCURRENT);
    } else if (c == '(' || c == ')') {
      endCommand(c == '(' ? Separator.OPEN : Separator.CLOSE);
    } else if (c == ';' || c == '\n') {
      endCommand(Separator.SEQUENCE);
      if (c == '\n' && !delimiter.isEmpty()) {
        readHereDocument();
      }
    } else if (Character.isWhitespace(c)) {
      endWord();
    } else {
      word.append(c);
    }
  }

  /** Returns whether the character that was just read is preceded by {@code before}. */
  private boolean follows(char before) {
    return index > 1 && text.charAt(index - 2) == before;
  }

  /**
   * A here-document often writes a script that runs later, so its commands are read as ones that
   * may run.
   */
  private void readHereDocument() {
    int start = index;
    while (index < text.length()
        && !text.substring(index, endOfLine(index)).strip().equals(delimiter)) {
      index = Math.min(text.length(), endOfLine(index) + 1);
    }
    shell.addScript(text.substring(start, index), List.of(), false, depth);
    index = endOfLine(index);
    delimiter = "";
  }

  private int endOfLine(int from) {
    int end = text.indexOf('\n', from);
    return end < 0 ? text.length() : end;
  }

  private void substitute(char c) {
    if (c == '$' && parameter.region(index - 1, text.length()).lookingAt()) {
      index = parameter.end();
      expand(requireNonNullElse(parameter.group(1), parameter.group(2)));
      return;
    }
    if (c == '`') {
      skipPast('`');
    } else if (text.startsWith("(", index)) {
      skipPast(')');
    } else if (text.startsWith("{", index)) {
      skipPast('}');
    }
    word.append(Variables.UNKNOWN);
  }

  private void expand(String name) {
    if (name.equals("@") || name.equals("*")) {
      expandArguments();
    } else if (name.length() == 1 && Character.isDigit(name.charAt(0))) {
      int position = Integer.parseInt(name);
      String argument = position < positional.size() ? positional.get(position) : Variables.UNKNOWN;
      append(shell.variables().spend(argument.length()) ? argument : Variables.UNKNOWN);
    } else {
      boolean hasDefault = "-".equals(parameter.group(3)) || "=".equals(parameter.group(3));
      String fallback =
          hasDefault && parameter.group(4).indexOf('$') < 0 && !parameter.group(4).isEmpty()
              ? Variables.GUESSED + parameter.group(4).replace("\"", "").replace("'", "")
              : Variables.UNKNOWN;
      append(shell.variables().find(name).orElse(fallback));
    }
  }

  private void expandArguments() {
    if (positional.isEmpty()) {
      word.append(Variables.UNKNOWN);
      return;
    }
    for (String argument : positional.subList(1, positional.size())) {
      endWord();
      if (!shell.variables().spend(argument.length() + 1)) {
        word.append(Variables.UNKNOWN);
        return;
      }
      append(argument);
    }
  }

  /** Outside quotes, the shell splits a value into words. */
  private void append(String value) {
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (quote == 0 && Character.isWhitespace(c)) {
        endWord();
      } else {
        word.append(c);
      }
    }
  }

  private void skipPast(char end) {
    int found = text.indexOf(end, index);
    index = found < 0 ? text.length() : found + 1;
  }

  private void endWord() {
    if (!word.isEmpty()) {
      words.add(word.toString());
      word.setLength(0);
    }
  }

  private void endCommand(Separator separator) {
    endWord();
    List<String> command = flow.enter(words);
    if (command.indexOf("shift") == 0 || (command.indexOf("set") == 0 && command.contains("--"))) {
      positional = List.of();
    }
    shell.add(command, flow.isCertain(), depth);
    flow.leave(command, separator);
    words = new ArrayList<>();
  }
}
