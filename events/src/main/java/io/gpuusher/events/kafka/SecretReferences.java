package io.gpuusher.events.kafka;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills in {@code ${env:NAME}} and {@code ${file:PATH}}, and keeps their values out of messages.
 */
final class SecretReferences {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{(env|file):([^}]*)}");

  private final Map<String, String> environment;
  private final Set<String> values = new HashSet<>();

  SecretReferences(Map<String, String> environment) {
    this.environment = environment;
  }

  /**
   * Replaces the references in a value. Files are read on each call, so a rotated secret is picked
   * up.
   *
   * @throws IllegalArgumentException if a reference cannot be read; the message names it
   */
  String fillIn(String text) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            found -> {
              String name = found.group(2);
              String value = found.group(1).equals("env") ? variable(name) : file(name);
              hide(value);
              return Matcher.quoteReplacement(value);
            });
  }

  void hide(String value) {
    if (!value.isBlank()) {
      values.add(value.strip());
    }
  }

  String scrub(String message) {
    String safe = message;
    for (String value :
        values.stream().sorted(Comparator.comparingInt(String::length).reversed()).toList()) {
      safe = safe.replace(value, "[hidden]");
    }
    return safe;
  }

  private String variable(String name) {
    String value = environment.get(name);
    if (value == null) {
      throw new IllegalArgumentException("the environment variable " + name + " is not set");
    }
    return value;
  }

  /**
   * Reads a secret from a file, without the final newline and the byte order mark that editors may
   * add.
   */
  private static String file(String path) {
    try {
      return TextFiles.decode(Files.readAllBytes(Path.of(path))).replaceFirst("[\\r\\n]+\\z", "");
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("the file " + path + " does not exist", e);
    } catch (IOException | BadInput e) {
      throw new IllegalArgumentException(
          "the file " + path + " cannot be read as text (" + e.getClass().getSimpleName() + ")", e);
    }
  }
}
