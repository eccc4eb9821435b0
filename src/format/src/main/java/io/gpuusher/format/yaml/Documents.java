package io.gpuusher.format.yaml;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * Reads the documents of a YAML or JSON file as kubectl would, and skips empty documents. A mistake
 * throws {@link BadInput} with its line, and the caller adds the file's name.
 */
public final class Documents {
  /**
   * How much of the text is tried as JSON. Text that starts with a bracket may be either JSON or
   * YAML in flow style.
   */
  private static final int SAMPLE_CHARS = 1 << 16;

  private Documents() {}

  public static List<Document> parse(String text) {
    List<Document> documents = new ArrayList<>();
    read(new BufferedReader(new StringReader(text)), (root, item) -> false, documents::add);
    return documents;
  }

  /**
   * Passes each document to {@code each}. A large list, such as all pods of a cluster, can be
   * consumed item by item so that it never has to fit in memory. Throws {@link
   * UncheckedIOException} if reading fails.
   *
   * @param take receives the document so far and each finished item, if the document is an array or
   *     has {@code items}. If it returns true, the item is replaced by null in the document.
   */
  public static void read(
      BufferedReader text, BiPredicate<Field, Field> take, Consumer<Document> each) {
    String sample = sample(text);
    String start = sample.stripLeading();
    var tree = new TreeBuilder(take, each);
    if (start.startsWith("//") || start.startsWith("/*")) {
      long line = sample.substring(0, sample.indexOf('/') + 1).lines().count();
      throw new BadInput("line " + line + ": JSON has no comments, and those of YAML start with #");
    }
    boolean bracketed = start.startsWith("{") || start.startsWith("[");
    BadInput notJson =
        bracketed ? JsonReader.mistakeIn(sample, sample.length() == SAMPLE_CHARS) : null;
    if (bracketed && notJson == null) {
      JsonReader.read(text, tree);
      return;
    }
    var source = new YamlSource(text);
    try {
      new YamlReader(source.parser(), tree).read();
    } catch (MarkedYAMLException e) {
      throw notJson != null
          ? notJson
          : new BadInput(
              "line %d: invalid YAML: %s%s"
                  .formatted(
                      e.getProblemMark().getLine() + 1,
                      Text.plain(e.getProblem(), 200),
                      source.hint()));
    }
  }

  private static String sample(BufferedReader text) {
    try {
      text.mark(SAMPLE_CHARS + 1);
      char[] chars = new char[SAMPLE_CHARS];
      String sample = new String(chars, 0, IOUtils.read(text, chars));
      text.reset();
      return sample;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
