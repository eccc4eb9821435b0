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
 * Reads the keys of one object in the settings file. For an invalid value, a getter records a
 * mistake and returns the default, so that all mistakes can be reported together. A key that no
 * getter has asked for by the end is reported as unknown.
 */
public final class Section {
  /** The state that all sections of one file share. */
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
   * Returns whether {@code usher serve} is reading the file. Other commands may run on a machine
   * that lacks the certificates and Secrets that the file names.
   */
  public boolean isServing() {
    return reading.serving();
  }

  /**
   * Returns the key's value as {@code read} converts it, or the fallback if the key is absent or
   * invalid. The function rejects a value by throwing {@link BadInput}, or an {@link
   * IllegalArgumentException} whose message says what is wrong.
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

  /** Reads a map whose keys the user chooses, so none of them is reported as unknown. */
  public Map<String, String> textMap(String key) {
    return value(key, Map.of(), Field::textMap);
  }

  /** Reads the keys {@code address} and {@code port}, with the given defaults. */
  public Endpoint endpoint(String address, int port) {
    return new Endpoint(text("address", address), integer("port", port, 0, 65535));
  }

  /**
   * Returns a nested section. If the key is absent, every getter of that section returns its
   * default.
   */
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

  /** Records a mistake whose message already names the key. */
  public void mistake(String message) {
    reading.mistakes().add(message);
  }

  /**
   * Returns the full path of every key that was asked for, such as {@code images.rules[0].match}.
   */
  Stream<String> keysAsked() {
    return reading.sections().stream()
        .flatMap(
            section ->
                section.asked.stream()
                    .filter(key -> !section.children.containsKey(key))
                    .map(key -> section.field.get(key).path()));
  }

  /**
   * Returns all mistakes, unknown keys included. Call this only after every setting has been read.
   */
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
