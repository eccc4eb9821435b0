package io.gpuusher.app.config;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.http.Endpoint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One object of the configuration. A mistake is noted and the default returned, so that reading
 * goes on. Every key that nobody has asked for by the end is a mistake too.
 */
public final class Section {
  /** What all sections of one file share. */
  private record Reading(boolean serving, Set<String> mistakes, List<Section> sections) {}

  private final Field field;
  private final Reading reading;
  private final Set<String> asked = new LinkedHashSet<>();
  private final Map<String, Section> children = new HashMap<>();

  private Section(Field field, Reading reading) {
    this.field = field;
    this.reading = reading;
    reading.sections().add(this);
  }

  static Section root(Field document, boolean serving) {
    return new Section(document, new Reading(serving, new LinkedHashSet<>(), new ArrayList<>()));
  }

  /**
   * False when a command reads the file, perhaps far from the certificates and secrets it names.
   */
  public boolean isServing() {
    return reading.serving();
  }

  /**
   * {@code read} may throw {@link BadInput}, or {@link IllegalArgumentException} with the cause.
   */
  public <T extends @Nullable Object> T value(String key, T fallback, Function<Field, T> read) {
    asked.add(key);
    try {
      Field value = field.get(key);
      return value.isPresent() ? read.apply(value) : fallback;
    } catch (BadInput e) {
      reading.mistakes().add(String.valueOf(e.getMessage()));
    } catch (IllegalArgumentException e) {
      Field value = field.get(key);
      mistake(
          key,
          (value.node().isValueNode() ? Text.quote(value.text()) + ": " : "") + e.getMessage());
    }
    return fallback;
  }

  public boolean has(String key) {
    return field.node().hasNonNull(key);
  }

  public String text(String key, String fallback) {
    return value(key, fallback, Field::text);
  }

  public String requiredText(String key) {
    if (!has(key)) {
      mistake(key, "is missing");
    }
    return text(key, "");
  }

  public @Nullable Path path(String key) {
    return text(key, "").isEmpty()
        ? null
        : this.<@Nullable Path>value(key, null, value -> Path.of(value.text()));
  }

  public boolean bool(String key, boolean fallback) {
    return value(
        key,
        fallback,
        value ->
            switch (Text.fold(value.text())) {
              case "true", "yes", "on" -> true;
              case "false", "no", "off" -> false;
              default -> throw new IllegalArgumentException("expected true or false");
            });
  }

  public int integer(String key, int fallback, int least, int most) {
    return value(
        key,
        fallback,
        value -> {
          String text = value.text().strip();
          if (!text.matches("\\d{1,10}")
              || Long.parseLong(text) < least
              || Long.parseLong(text) > most) {
            throw new IllegalArgumentException(
                "expected a whole number from " + least + " to " + most);
          }
          return Integer.parseInt(text);
        });
  }

  public <E extends Enum<E>> E word(String key, E fallback) {
    return value(key, fallback, value -> Words.parse(fallback.getDeclaringClass(), value.text()));
  }

  public List<String> texts(String key, List<String> fallback) {
    return value(key, fallback, value -> value.map(item -> item.required().text()));
  }

  /** An open map. */
  public Map<String, String> textMap(String key) {
    return value(key, Map.of(), Field::textMap);
  }

  /** {@code address} and {@code port}. */
  public Endpoint endpoint(String address, int port) {
    return new Endpoint(text("address", address), integer("port", port, 0, 65535));
  }

  /** An absent one has all its defaults. */
  public Section section(String key) {
    asked.add(key);
    return children.computeIfAbsent(
        key, name -> new Section(field.node().isObject() ? field.get(name) : field, reading));
  }

  public List<Section> sections(String key) {
    return value(key, List.of(), list -> list.map(item -> new Section(item, reading)));
  }

  public void mistake(String key, String problem) {
    if (field.node().isObject() || !field.isPresent()) {
      reading.mistakes().add(String.valueOf(field.get(key).bad(problem).getMessage()));
    }
  }

  /** A mistake that names its own key. */
  public void mistake(String message) {
    reading.mistakes().add(message);
  }

  /** Every key that was asked for, in full, such as {@code images.rules[0].match}. */
  Stream<String> keysAsked() {
    return reading.sections().stream()
        .flatMap(
            section ->
                section.asked.stream()
                    .filter(key -> !section.children.containsKey(key))
                    .map(key -> section.field.get(key).path()));
  }

  /** Once everything has been read. */
  List<String> mistakes() {
    for (Section section : reading.sections()) {
      if (section.field.node().isObject()) {
        section.field.keys().stream()
            .filter(key -> !section.asked.contains(key))
            .forEach(
                key -> section.mistake(key, "unknown key" + Spelling.hint(key, section.asked)));
      }
    }
    return List.copyOf(reading.mistakes());
  }
}
