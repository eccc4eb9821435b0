package io.gpuusher.app.cli;

import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A writer that adds ANSI colours to the lines of a report that match known patterns, so that the
 * code of the reports can produce plain text.
 */
public final class Colours extends Writer {
  private static final int BOLD = 1;
  private static final int DIM = 2;
  private static final int RED = 31;
  private static final int GREEN = 32;
  private static final int YELLOW = 33;
  private static final int CYAN = 36;

  /** Colours the pattern's first group. No pattern matches a line of JSON, YAML or CSV. */
  private record Rule(Pattern line, int colour) {
    Rule(String line, int colour) {
      this(Pattern.compile("^" + line), colour);
    }
  }

  private static final List<Rule> RULES =
      List.of(
          new Rule("(ERROR \\w+):", RED),
          new Rule("(WARNING \\w+):", YELLOW),
          new Rule("(NOTE \\w+):", CYAN),
          new Rule("(No findings\\.)", GREEN),
          new Rule("[A-Z]\\w* \\S+/\\S+ (fits nowhere now|waits)", YELLOW),
          new Rule("[A-Z]\\w* \\S+/\\S+ (fits nowhere|does not fit)", RED),
          new Rule("[A-Z]\\w* \\S+/\\S+ (fits)", GREEN),
          new Rule("(Fleet:|[A-Z][a-z]+(?:,? [a-z]+){0,5}$)", BOLD),
          new Rule(" +(fix:) ", CYAN),
          new Rule(" *([A-Z]+  [A-Z ]+)$", DIM));

  private final Writer out;
  private final StringBuilder line = new StringBuilder();

  public Colours(Writer out) {
    this.out = out;
  }

  @Override
  public void write(char[] text, int start, int length) throws IOException {
    for (int at = start; at < start + length; at++) {
      line.append(text[at]);
      if (text[at] == '\n') {
        writeLine();
      }
    }
  }

  private void writeLine() throws IOException {
    for (Rule rule : RULES) {
      Matcher match = rule.line().matcher(line);
      if (match.find()) {
        line.insert(match.end(1), "\033[0m").insert(match.start(1), "\033[" + rule.colour() + "m");
        break;
      }
    }
    out.append(line);
    line.setLength(0);
  }

  @Override
  public void flush() throws IOException {
    writeLine();
    out.flush();
  }

  @Override
  public void close() throws IOException {
    flush();
  }
}
