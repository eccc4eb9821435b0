package io.gpuusher.format.yaml;

import io.gpuusher.format.json.BadInput;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.scanner.ScannerImpl;

/**
 * Replaces SnakeYAML's {@link StreamReader}, which takes quadratic time on a long value and, unlike
 * kubectl, rejects a tab between tokens.
 *
 * <p>This class depends on how SnakeYAML's scanner calls its reader, and it changes the scanner's
 * global table of escapes to accept two more that kubectl accepts. Any upgrade of SnakeYAML can
 * break it, which {@code KubectlIT} would show.
 */
public final class YamlSource extends StreamReader {
  /**
   * Stands in the window for a tab that follows the line's indentation. The scanner sees a space,
   * and values get the tab back.
   */
  private static final char INNER_TAB = 0xFFFF;

  /**
   * Stands in the window for a space that follows an indenting tab. The scanner sees a tab, because
   * it skips only tabs there, and values get the space back.
   */
  private static final char SPACE_AFTER_TAB = 0xFFFE;

  private static final char BYTE_ORDER_MARK = 0xFEFF;
  private static final char NO_BREAK_SPACE = 0xA0;
  private static final int[] NO_SNIPPET = {};

  static {
    ScannerImpl.ESCAPE_REPLACEMENTS.put('\'', "'");
    ScannerImpl.ESCAPE_REPLACEMENTS.put('\t', "\t");
  }

  private final Reader text;
  private final char[] chunk = new char[8192];
  private final StringBuilder window = new StringBuilder();
  private int at;
  private int index;
  private int line;
  private int column;

  // This field and those below describe the input so far, which runs ahead of the scanner's
  // position.
  private int linesRead;
  private char last = '\n';
  private boolean indenting = true;
  private boolean tabbed;
  private String hint = "";

  public YamlSource(Reader text) {
    super(text);
    this.text = text;
  }

  public Parser parser() {
    return new ParserImpl(this, new LoaderOptions());
  }

  /**
   * Returns a likely cause to append to a syntax error, such as an unrendered Helm template, or
   * empty text.
   */
  String hint() {
    return hint;
  }

  private boolean holds(int ahead) {
    try {
      while (at + ahead >= window.length()) {
        int read = text.read(chunk);
        if (read < 0) {
          return false;
        }
        window.delete(0, at);
        at = 0;
        for (int i = 0; i < read; i++) {
          append(chunk[i]);
        }
      }
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void append(char c) {
    if (!isPrintable(c) && !Character.isSurrogate(c)) {
      throw new BadInput(
          "line %d: invalid YAML: the character U+%04X is not allowed%s"
              .formatted(linesRead + 1, (int) c, c == 0 ? "; save the file as UTF-8" : ""));
    }
    if (c == BYTE_ORDER_MARK && last == '\n') {
      return;
    }
    if (hint.isEmpty() && c == NO_BREAK_SPACE && (indenting || last == ':' || last == '-')) {
      hint = "; line " + (linesRead + 1) + " has a no-break space for a space";
    } else if (hint.isEmpty() && c == '{' && last == '{') {
      hint = "; if this is a Helm template, render it first";
    }
    tabbed = indenting && (c == '\t' || (tabbed && c == ' '));
    window.append(
        c == '\t' && !indenting && last != '\\'
            ? INNER_TAB
            : c == ' ' && tabbed ? SPACE_AFTER_TAB : c);
    indenting = isBreak(c) || c == '\r' || (indenting && (c == ' ' || c == '\t'));
    linesRead += c == '\n' ? 1 : 0;
    last = c;
  }

  private static boolean isBreak(char c) {
    return c == '\n' || c == 0x85 || c == 0x2028 || c == 0x2029;
  }

  @Override
  public int peek() {
    return peek(0);
  }

  @Override
  public int peek(int ahead) {
    char c = holds(ahead) ? window.charAt(at + ahead) : 0;
    return c == INNER_TAB ? ' ' : c == SPACE_AFTER_TAB ? '\t' : c;
  }

  @Override
  public String prefix(int length) {
    holds(length);
    return window
        .substring(at, Math.min(at + length, window.length()))
        .replace(INNER_TAB, '\t')
        .replace(SPACE_AFTER_TAB, ' ');
  }

  @Override
  public void forward(int length) {
    for (int i = 0; i < length && holds(0); i++) {
      char c = window.charAt(at++);
      boolean ends = isBreak(c) || (c == '\r' && peek() != '\n');
      line += ends ? 1 : 0;
      column = ends ? 0 : column + 1;
      index++;
    }
  }

  @Override
  public String prefixForward(int length) {
    String prefix = prefix(length);
    forward(length);
    return prefix;
  }

  @Override
  public Mark getMark() {
    return new Mark("", index, line, column, NO_SNIPPET, 0);
  }

  @Override
  public int getIndex() {
    return index;
  }

  @Override
  public int getLine() {
    return line;
  }

  @Override
  public int getColumn() {
    return column;
  }
}
